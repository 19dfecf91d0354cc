//! Edits to a block that has no instance.

use tfprobe_config::load::ModuleFiles;

use super::Sketch;
use crate::{Account, MadeUpValues, PlannedSide, Sources, account};

/// Accounts for an edit to an argument that refers to `terraform_data.off`. Neither block has an
/// instance.
fn account_for(old: &str, new: &str) -> Account {
    let written = [old, new].map(|input| {
        let source = format!(
            r#"resource "terraform_data" "off" {{ count = 0 }}
               resource "terraform_data" "user" {{
                 count = 0
                 input = {input}
               }}"#
        );
        Sketch::new(&source).write()
    });
    let files = written.each_ref().map(|(folder, _)| ModuleFiles::local_only(folder.path()));
    let sources =
        [0, 1].map(|side| Sources { folder: written[side].0.path(), modules: &files[side] });
    let [old, new] =
        [0, 1].map(|side| PlannedSide { plan: &written[side].1, sources: &sources[side] });
    account(old, new, MadeUpValues::NONE)
}

#[test]
fn reading_something_else_from_a_missing_instance_is_an_edit_to_try() {
    let items = "terraform_data.off[0].output";
    let pairs = [
        ["terraform_data.off[0].id".to_owned(), items.to_owned()],
        [format!("{items}[*].id"), format!("{items}[*].arn")],
        [format!("[for x in {items} : x.id]"), format!("[for x in {items} : x.arn]")],
        [format!("[for k in {items} : k]"), format!("[for k, v in {items} : k]")],
    ];
    for [old, new] in pairs {
        let account = account_for(&old, &new);
        let blocks = Vec::from_iter(account.switched_off.iter().map(|off| off.block.to_string()));
        assert_eq!(blocks, ["terraform_data.user"], "{new}");
        assert_eq!(account.tried + account.inert, 1, "{new}");
    }
}

#[test]
fn renaming_a_loop_variable_leaves_nothing_to_try() {
    let account = account_for(
        "[for x in terraform_data.off[0].output : x.id]",
        "[for _, item in terraform_data.off[0].output : item.id]",
    );
    assert!(account.switched_off.is_empty() && account.open.is_empty());
}
