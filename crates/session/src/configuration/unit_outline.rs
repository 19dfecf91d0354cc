//! What a Terragrunt unit could read, by the strings in its files. That only decides whether Terragrunt
//! is asked about the unit, which takes too long to do for all of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::load::{is_module_file, normalized};
use tfprobe_config::syntax::{Body, Source, parse_body};
use tfprobe_model::glob_matches;

use super::mentions::{Mentions, names, pattern_of};
use super::repository::Side;
use super::state_links::OutputsRead;
use super::survey::Survey;

pub const UNIT_FILE: &str = "terragrunt.hcl";
pub const STACK_FILE: &str = "terragrunt.stack.hcl";

#[derive(Default)]
pub struct UnitOutline {
    /// The unit's own file, and those that it may include or read as Terragrunt's language.
    files: BTreeSet<PathBuf>,
    patterns: BTreeSet<String>,
    pub(crate) runs_programs: bool,
    /// The local modules that may be its source.
    pub modules: BTreeSet<PathBuf>,
    /// The outputs that it reads of each unit whose path is written out.
    pub dependencies: BTreeMap<PathBuf, OutputsRead>,
    /// What it reads of the units whose paths are computed, if there are any.
    pub computed_dependencies: Option<OutputsRead>,
}

/// One file in Terragrunt's language.
struct TerragruntFile {
    body: Body,
    mentions: Mentions,
}

impl TerragruntFile {
    /// Reads each version of a file as a part of one. One that does not parse is Terragrunt's to report.
    fn parse(versions: &[String]) -> Self {
        let items = versions
            .iter()
            .flat_map(|text| parse_body(&Source::new("", text)).unwrap_or_default().items);
        let (body, text) = (Body { items: items.collect() }, versions.concat());
        let (mut mentions, mut bodies) = (Mentions::default(), vec![(&body, "")]);
        while let Some((body, kind)) = bodies.pop() {
            let inner = body
                .blocks()
                .filter(|block| !["dependency", "dependencies"].contains(&block.kind.as_str()));
            bodies.extend(inner.map(|block| (&block.body, block.kind.as_str())));
            let settings = body
                .attributes()
                .filter(|setting| (kind, setting.name.as_str()) != ("terraform", "source"));
            settings.for_each(|setting| mentions.add(&setting.value));
        }
        let is_looked_for =
            |pattern: &str| text.contains(&format!("find_in_parent_folders(\"{pattern}\""));
        // A plain word, such as the name of an environment, would name half of the repository.
        mentions.patterns.retain(|pattern| pattern.contains(['/', '.']) || is_looked_for(pattern));
        mentions
            .patterns
            .extend(text.contains("find_in_parent_folders()").then(|| UNIT_FILE.to_owned()));
        Self { body, mentions }
    }
}

/// Whether a path in one of a unit's files may lead to `file`. It can start in any folder above the unit.
fn may_name(pattern: &str, unit: &Path, file: &Path) -> bool {
    let mut rest = pattern;
    while let Some(shorter) =
        ["*/", "../", "./", "/"].iter().find_map(|start| rest.strip_prefix(start))
    {
        rest = shorter;
    }
    // What is left of `${get_repo_root()}/${local.name}` would name everything.
    rest.contains(char::is_alphanumeric) && unit.ancestors().any(|start| names(rest, start, file))
}

impl Survey {
    pub(super) fn outline_units(
        &self,
        folders: BTreeSet<PathBuf>,
    ) -> BTreeMap<PathBuf, UnitOutline> {
        let versions = |path: &Path| {
            let old = self.changed.contains(path).then(|| self.text(Side::Commit, path)).flatten();
            Vec::from_iter(self.text(Side::WorkingTree, path).into_iter().chain(old))
        };
        let all = self.hcl_files().filter(|_| !folders.is_empty());
        let parsed = BTreeMap::from_iter(
            all.map(|path| (path.as_path(), TerragruntFile::parse(&versions(path)))),
        );
        let mut units = BTreeMap::from_iter(
            folders.into_iter().map(|folder| (folder.clone(), self.outline_unit(&folder, &parsed))),
        );
        let included = units.iter().flat_map(|(folder, unit)| {
            let above = folder.ancestors().skip(1);
            above.filter(|above| unit.files.contains(&above.join(UNIT_FILE))).map(Path::to_owned)
        });
        let included = BTreeSet::from_iter(included);
        units.retain(|folder, _| !included.contains(folder) || self.modules.contains_key(folder));
        units
    }

    fn outline_unit(&self, folder: &Path, parsed: &BTreeMap<&Path, TerragruntFile>) -> UnitOutline {
        let mut unit = UnitOutline::default();
        let mut pending = vec![folder.join(UNIT_FILE)];
        while let Some(path) = pending.pop() {
            let Some(file) = parsed.get(path.as_path()).filter(|_| unit.files.insert(path.clone()))
            else {
                continue;
            };
            unit.runs_programs |= file.mentions.functions.contains("run_cmd");
            let holder = path.parent().unwrap_or(folder);
            for pattern in &file.mentions.patterns {
                unit.patterns.insert(pattern.clone());
                let name = pattern.rsplit('/').next().filter(|name| name.ends_with(".hcl"));
                let alike = parsed.keys().filter(|other| {
                    name.zip(other.file_name().and_then(|own| own.to_str()))
                        .is_some_and(|(name, own)| glob_matches(name, own))
                });
                let near = Vec::from_iter(alike.clone().filter(|other| {
                    may_name(pattern, folder, other) || may_name(pattern, holder, other)
                }));
                // A computed folder may be anywhere.
                let is_anywhere =
                    near.is_empty() && pattern.starts_with('*') && !pattern.ends_with(UNIT_FILE);
                pending.extend(
                    near.into_iter().chain(alike.filter(|_| is_anywhere)).map(PathBuf::from),
                );
            }
        }
        let bodies = Vec::from_iter(unit.files.iter().map(|path| &parsed[path.as_path()].body));
        let sources = bodies
            .iter()
            .flat_map(|body| body.blocks_of("terraform"))
            .filter_map(|block| block.body.attribute("source"));
        unit.modules = sources
            .flat_map(|source| self.modules_like(&pattern_of(&source.value), folder))
            .collect();
        unit.modules.extend(self.modules.contains_key(folder).then(|| folder.to_owned()));
        for block in bodies.iter().flat_map(|body| body.blocks_of("dependency")) {
            let Some(path) =
                block.body.attribute("config_path").map(|path| pattern_of(&path.value))
            else {
                continue;
            };
            let read = OutputsRead::of(&["dependency", block.label(0)], bodies.iter().copied());
            // Another file may get at them through `read_terragrunt_config` or an exposed include.
            let read = if read == OutputsRead::Named(BTreeSet::new())
                && block.body.attribute("skip_outputs").is_none()
            {
                OutputsRead::Any
            } else {
                read
            };
            let known = match path.contains('*') {
                true => unit.computed_dependencies.get_or_insert_with(|| read.clone()),
                false => unit
                    .dependencies
                    .entry(normalized(&folder.join(path.trim_end_matches(UNIT_FILE))))
                    .or_insert_with(|| read.clone()),
            };
            known.add(read);
        }
        unit
    }

    /// Returns the local modules that a unit's `source` could be.
    fn modules_like(&self, source: &str, unit: &Path) -> Vec<PathBuf> {
        if source.contains("?ref=") || source.contains("://") {
            return Vec::new();
        }
        if !source.contains('*') {
            return Vec::from_iter(self.called(unit, source));
        }
        let last = source.trim_end_matches(['/', '.']).rsplit('/').next().unwrap_or(source);
        let is_alike = |folder: &&PathBuf| {
            glob_matches(last, &folder.file_name().unwrap_or_default().to_string_lossy())
        };
        self.modules.keys().filter(is_alike).cloned().collect()
    }

    /// Returns the changed files that can reach this unit.
    pub fn edits_reaching_unit(&self, folder: &Path) -> BTreeSet<&Path> {
        let unit = &self.units[folder];
        let holders = BTreeSet::from_iter(unit.files.iter().filter_map(|file| file.parent()));
        let reaches = |file: &&PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let holder = file.parent().unwrap_or(file);
            let is_within_reach =
                holders.iter().any(|top| holder.starts_with(top)) && folder.starts_with(holder);
            let is_named =
                |pattern: &String| holders.iter().any(|start| may_name(pattern, start, file));
            unit.files.contains(*file)
                || !name.ends_with(".md")
                    && (self.belongs_to(file, folder) || unit.runs_programs && is_within_reach)
                || !is_module_file(&name) && name != UNIT_FILE && unit.patterns.iter().any(is_named)
        };
        let mut found =
            BTreeSet::from_iter(self.changed.iter().filter(reaches).map(PathBuf::as_path));
        found.extend(
            unit.modules.iter().flat_map(|module| self.edits_reaching(module, &BTreeMap::new())),
        );
        found
    }
}
