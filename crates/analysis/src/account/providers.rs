//! The edits to `provider` blocks. With another account, a provider finds none of its objects.

use std::collections::BTreeSet;
use std::rc::Rc;

use tfprobe_config::tree::{BlockName, Definition};
use tfprobe_model::{Address, AttributePath, PathStep, names_a_secret};

use super::OpenQuestion;
use super::walk::{Walk, argument_of};
use crate::provenance::ModuleInstance;

/// The settings that have no say in which account or place a provider reaches.
const HARMLESS_SETTINGS: [&str; 8] = [
    "alias",
    "default_labels",
    "default_tags",
    "features",
    "ignore_tags",
    "max_retries",
    "retry_mode",
    "version",
];

/// Whether a setting may decide which account the provider reaches. A secret does not count,
/// because credentials are routinely renewed for the same account.
fn may_choose_the_account(path: &AttributePath) -> bool {
    let setting = argument_of(path);
    !HARMLESS_SETTINGS.contains(&setting)
        && !setting.starts_with("skip_")
        && !path.0.iter().any(|step| matches!(step, PathStep::Key(key) if names_a_secret(key)))
}

impl Walk<'_> {
    pub(super) fn providers(&mut self, old: &Rc<ModuleInstance>, new: &Rc<ModuleInstance>) {
        let names = old.module.blocks.keys().chain(new.module.blocks.keys());
        let empty = Definition::default();
        for name in BTreeSet::from_iter(names) {
            let BlockName::Provider { alias, .. } = name else { continue };
            let blocks = [old, new].map(|instance| instance.module.blocks.get(name));
            // An alias that comes or goes has no object on one side.
            if alias.is_some() && blocks.iter().any(Option::is_none) {
                continue;
            }
            let blocks = blocks.map(|block| block.unwrap_or(&empty));
            let owner = new.path.block(name.clone());
            self.edits.mark_block(&owner);
            let paths = self.compare_any_instance(blocks, [old, new]);
            if let Some(setting) =
                paths.iter().find(|path| may_choose_the_account(path)).map(argument_of)
            {
                let place = self.edits.place_behind(&owner, blocks[1], setting);
                let address = Address::from_names(["provider", name.label()]);
                self.note(&address, place, OpenQuestion::Provider(setting.to_owned()));
            }
        }
    }
}
