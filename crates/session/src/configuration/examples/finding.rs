//! Finds a module's examples, and the edited modules that no example calls.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tfprobe_config::load::{Module, TwinRule};
use tfprobe_system::error::Result;
use tfprobe_system::files::join_lexically;

use super::{EXAMPLES, blocks_of, module_at};
use crate::configuration::repository::{Repository, Side};
use crate::configuration::snapshot::Configuration;
use crate::configuration::sources::is_source_file;
use crate::configuration::tree::{Tree, relative_path};

const SUBMODULES: &str = "modules";

impl Repository {
    /// Returns the outermost folders in `examples` that hold a configuration, by their path from
    /// the module.
    pub fn examples(&self, side: Side) -> Vec<String> {
        let tree = self.tree(side);
        let all = self.root.join(EXAMPLES);
        let sources =
            tree.below(&all).map(|(place, _)| place).filter(|place| is_source_file(place));
        let folders = BTreeSet::from_iter(sources.filter_map(|place| place.parent()));
        // Files directly in `examples` are an example of their own, beside those in its folders.
        let is_inner = |folder: &Path| {
            folder.ancestors().skip(1).any(|above| above != all && folders.contains(above))
        };
        let outermost = folders.iter().filter(|folder| !is_inner(folder));
        outermost.map(|folder| relative_path(&self.root, folder).display().to_string()).collect()
    }

    /// Whether the folder configures a provider, as only a root module does.
    pub fn is_a_root_module(&self) -> Result<bool> {
        Ok(blocks_of(&module_at(&self.old, &self.root)?, "provider").next().is_some())
    }

    /// Returns the edited modules that none of these configurations calls, by their path from the
    /// module: the module itself, and those in its `modules` folder.
    pub fn edited_modules_without_caller(&self, callers: &[Configuration]) -> Vec<String> {
        let submodules = self.root.join(SUBMODULES);
        let sources = self
            .old
            .below(&submodules)
            .map(|(place, _)| place)
            .filter(|place| is_source_file(place));
        let folders = sources.filter_map(|place| place.parent()).filter(|folder| {
            !relative_path(&self.root, folder)
                .iter()
                .any(|name| name == EXAMPLES || name == "tests")
        });
        let own_files = |tree: &Tree, folder: &Path| {
            let below = tree.below(folder).filter(|(place, _)| {
                *folder != self.root || place.parent() == Some(folder) && is_source_file(place)
            });
            let files = below
                .filter(|(place, _)| place.extension().is_none_or(|extension| extension != "md"));
            Vec::from_iter(files.map(|(place, entry)| (place.clone(), entry.clone())))
        };
        let is_edited = |folder: &Path| {
            let (old, new) = (own_files(&self.old, folder), own_files(&self.new, folder));
            old.len() != new.len()
                || old
                    .iter()
                    .zip(&new)
                    .any(|(old, new)| old.0 != new.0 || !old.1.is_same_as(&new.1))
        };
        let own = self.old.has_module_in(&self.root).then_some(&*self.root);
        let uncalled = BTreeSet::from_iter(folders.chain(own))
            .into_iter()
            .filter(|folder| !callers.iter().any(|caller| caller.has_module(folder)));
        uncalled
            .filter(|folder| is_edited(folder))
            .map(|folder| relative_path(&self.root, folder).display().to_string())
            .collect()
    }

    /// Returns the place of the module at this path from the checked one.
    pub fn place_of_module(&self, path: &str) -> PathBuf {
        join_lexically(&self.root, path.as_ref()).unwrap_or_default()
    }

    pub fn module_at_commit(&self, place: &Path) -> Result<Module> {
        Ok(module_at(&self.old, place)?.written.merged(TwinRule::ALL[0]))
    }
}
