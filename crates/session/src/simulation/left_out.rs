//! Takes the provisioners and imports out of a working copy. They would act on objects that do not exist.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tfprobe_config::load::{ModuleFile, is_module_file, module_file_paths, read_source_text};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;

const PROVISIONER: &str = "provisioner";
/// The blocks that can hold a provisioner, each with the number of its labels.
const HOLDERS: [(&str, usize); 2] = [("resource", 2), ("removed", 0)];

/// `edit` is given the name and the text of each file of the module, and returns another text for it or `None`.
fn edit_module(folder: &Path, mut edit: impl FnMut(&str, &str) -> Option<String>) -> Result<()> {
    for (name, path) in module_file_paths(folder, is_module_file).map_err(Error::new)? {
        let text = read_source_text(&path).map_err(Error::new)?;
        edit(&name, &text).map_or(Ok(()), |edited| files::write(&path, edited))?;
    }
    Ok(())
}

/// Edits the modules in these folders. Returns the blocks that had a provisioner.
pub fn leave_out_provisioners(folders: &[PathBuf]) -> Result<BTreeSet<String>> {
    let mut holders = BTreeSet::new();
    for folder in folders {
        edit_module(folder, |name, text| without_provisioners(name, text, &mut holders))?;
    }
    Ok(holders)
}

/// Edits the root module, which alone can have an `import` block.
pub fn leave_out_imports(root: &Path) -> Result<()> {
    edit_module(root, |name, text| {
        let file =
            ModuleFile::parse("".as_ref(), name, text.trim_start_matches('\u{feff}')).ok()?;
        file.body.blocks_of("import").next()?;
        Some(file.text_without(None, |kind| kind == "import"))
    })
}

/// Returns the file's text without its provisioners, or `None` if it has none or does not parse.
fn without_provisioners(name: &str, text: &str, holders: &mut BTreeSet<String>) -> Option<String> {
    let parse = |text: &str| ModuleFile::parse("".as_ref(), name, text).ok();
    let text = text.trim_start_matches('\u{feff}');
    let file = parse(Some(text).filter(|text| text.contains(PROVISIONER))?)?;
    let mut found =
        file.body.blocks().filter(|block| block.body.blocks_of(PROVISIONER).count() > 0).peekable();
    found.peek()?;
    holders.extend(found.map(|block| match block.labels.is_empty() {
        true => format!("a `{}` block", block.kind),
        false => format!("{}.{}", block.label(0), block.label(1)),
    }));
    if file.is_json() {
        let mut json: Json = serde_json::from_str(text).ok()?;
        HOLDERS.iter().for_each(|(kind, labels)| {
            json.get_mut(kind).into_iter().for_each(|blocks| remove(blocks, *labels))
        });
        return Some(format!("{json:#}\n"));
    }
    let without = |text: String, (kind, _)| {
        Some(parse(&text)?.text_without(Some(kind), |inner| inner == PROVISIONER))
    };
    HOLDERS.into_iter().try_fold(text.to_owned(), without)
}

/// Removes the provisioners from blocks with this many labels. In JSON each label is one more level
/// of objects, and any level may be a list.
fn remove(json: &mut Json, labels: usize) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| remove(item, labels)),
        Json::Object(body) if labels == 0 => drop(body.remove(PROVISIONER)),
        Json::Object(named) => named.values_mut().for_each(|inner| remove(inner, labels - 1)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_provisioners_go_and_each_line_stays_in_its_place() {
        let mut holders = BTreeSet::new();
        let text = "resource \"t\" \"a\" {\n provisioner \"file\" {\n }\n n = \"provisioner\"\n}\n";
        let edited = without_provisioners("a.tf", text, &mut holders).unwrap();
        let lines = Vec::from_iter(edited.lines().map(str::trim));
        assert_eq!(lines, ["resource \"t\" \"a\" {", "", "", "n = \"provisioner\"", "}"]);
        assert_eq!(without_provisioners("a.tf", &edited, &mut holders), None);

        let text =
            r#"{"resource": [{"t": {"provisioner": {"n": 1, "provisioner": [{"file": {}}]}}}]}"#;
        let edited = without_provisioners("a.tf.json", text, &mut holders).unwrap();
        let expected = serde_json::json!({"resource": [{"t": {"provisioner": {"n": 1}}}]});
        assert_eq!(serde_json::from_str::<Json>(&edited).unwrap(), expected);
        assert_eq!(holders, ["t.a".to_owned(), "t.provisioner".to_owned()].into());
    }
}
