//! Leaves the large folders that a root module has nothing to do with out of its working copy.
//!
//! Each is noted as an omission, so a plan that reads from one after all is not trusted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::load::normalized;
use tfprobe_config::tree::ModuleTree;
use tfprobe_model::Value;

use super::mentions::Mentions;
use super::repository::{Omission, Repository};
use super::snapshot::Configuration;
use super::tree::{Entry, Tree};

/// A folder with fewer entries costs too little to copy to be worth any risk.
const MANY_ENTRIES: usize = 1_000;

/// Returns how each path that the configuration could name starts, up to its first computed part.
fn starts_of_paths(configuration: &Configuration, values: &[Value]) -> Vec<String> {
    let (root, mut mentions) = (configuration.root(), Mentions::default());
    values.iter().for_each(|value| mentions.add_value(value));
    configuration
        .variable_files()
        .flat_map(|file| file.contents.values())
        .for_each(|(_, value)| mentions.add_value(value));
    ModuleTree::of(&configuration.sources())
        .blocks()
        .for_each(|(_, block)| mentions.add_block(block));
    let may_start_anywhere = configuration.may_call_file_functions();
    let mut starts = Vec::new();
    for pattern in
        mentions.patterns.iter().filter(|pattern| may_start_anywhere || !pattern.starts_with('*'))
    {
        let start = pattern.split('*').next().unwrap_or_default();
        let folders = configuration.modules.iter().map(PathBuf::as_path).chain([root]);
        starts.extend(
            folders
                .filter(|_| !start.starts_with('/'))
                .map(|folder| normalized(&folder.join(start)).display().to_string()),
        );
    }
    starts
}

impl Repository {
    /// Returns the repository without the large folders that neither side names. `values` are the
    /// further values that the variables get.
    pub fn narrowed_to(mut self, both: &[Configuration; 2], values: &[Value]) -> Self {
        let runs_programs = |side: &Configuration| {
            side.requirements.types.contains("external") || side.requirements.has_provisioners
        };
        if self.new.0.len() < MANY_ENTRIES
            || both.iter().any(|side| runs_programs(side) || side.reach.climbs_from_anywhere())
        {
            return self;
        }
        let mut sizes = BTreeMap::<&Path, usize>::new();
        for folder in self.new.0.keys().filter_map(|place| place.parent()) {
            *sizes.entry(folder).or_default() += 1;
        }
        for (folder, size) in sizes.clone() {
            folder.ancestors().skip(1).for_each(|above| *sizes.entry(above).or_default() += size);
        }
        let mut starts = Vec::from_iter(both.iter().flat_map(|side| starts_of_paths(side, values)));
        let links = [&self.old, &self.new].into_iter().flat_map(|tree| tree.0.values());
        starts.extend(links.filter_map(|entry| {
            if let Entry::Link(target) = entry { Some(target.display().to_string()) } else { None }
        }));
        let is_related = |folder: &Path| {
            let text = folder.display().to_string();
            both.iter().any(|side| side.loads_from(folder))
                || starts
                    .iter()
                    .any(|start| text.starts_with(start) || Path::new(start).starts_with(folder))
        };
        let mut left_out = Vec::<PathBuf>::new();
        for (folder, _) in sizes.into_iter().filter(|(_, size)| *size >= MANY_ENTRIES) {
            if !left_out.last().is_some_and(|outer| folder.starts_with(outer))
                && !is_related(folder)
            {
                left_out.push(folder.to_owned());
            }
        }
        let without = |tree: &Tree| {
            let kept = tree
                .0
                .iter()
                .filter(|(place, _)| !left_out.iter().any(|folder| place.starts_with(folder)));
            Arc::new(Tree(kept.map(|(place, entry)| (place.clone(), entry.clone())).collect()))
        };
        (self.old, self.new) = (without(&self.old), without(&self.new));
        self.omissions.extend(left_out.into_iter().map(|folder| (Omission::Unrelated, folder)));
        self
    }
}
