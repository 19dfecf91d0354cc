//! What the secrets that are found in source code take out of other text.

use tfprobe_analysis::secrets::{SensitiveArguments, SourceSecrets};
use tfprobe_config::tree::ModuleTree;
use tfprobe_model::Value;
use tfprobe_results::{Redactor, Secrets};

fn find(root: &str) -> SourceSecrets {
    let files = [("main.tf", root), ("m/main.tf", "variable \"secret\" { sensitive = true }")];
    let tree = ModuleTree::of(&files.map(|(name, text)| (name.into(), text.into())).into());
    SourceSecrets::find(&tree, &SensitiveArguments::default())
}

fn redacted(secrets: &Secrets, text: &str) -> String {
    let mut text = text.to_owned();
    Redactor::new(secrets, Vec::new()).text(&mut text);
    text
}

#[test]
fn only_the_secret_part_of_a_variable_is_noted() {
    let found = find("module \"m\" {\n source = \"./m\"\n secret = var.db.word\n}");
    let mut secrets = Secrets::default();
    let value = Value::parse_json(r#"{"word": "hush", "host": "open"}"#).unwrap();
    found.note_variable(&mut secrets, "db", &value);
    assert_eq!(redacted(&secrets, "word hush host open"), "word (sensitive) host open");
}

#[test]
fn the_keys_of_a_secret_map_are_hidden_and_the_attributes_of_a_secret_object_are_not() {
    let found = find(
        "variable \"v\" {\n sensitive = true\n type = map(object({ user = string, port = any }))\n}",
    );
    let mut secrets = Secrets::default();
    found.note_literals(&mut secrets);
    let value = Value::parse_json(r#"{"alice": {"user": "hush", "port": null}}"#).unwrap();
    found.note_variable(&mut secrets, "v", &value);
    assert_eq!(redacted(&secrets, r#"a.user["alice"].port"#), r#"a.user["(sensitive)"].port"#);
}

#[test]
fn the_separators_and_names_in_a_secret_template_stay_in_other_text() {
    let mut secrets = Secrets::default();
    find("resource \"a\" \"main\" { b = sensitive(join(\":\", [\"main\", \"hush-hush\"])) }")
        .note_literals(&mut secrets);
    assert_eq!(redacted(&secrets, "a.main : hush-hush"), "a.main : (sensitive)");
}
