use std::path::Path;

use tfprobe_config::syntax::Source;
use tfprobe_model::Value;

use super::*;
use crate::scenario::language::{Names, parse_file};

/// Reads declarations from `body`, in which a semicolon stands for a line end.
fn declare(body: &str) -> Result<Arc<Declarations>> {
    let text = format!("resource_type \"stub_a\" {{;{body};}}").replace(';', "\n");
    let source = Source::new("it.probe.hcl", text);
    let matrix = Value::object([("kind", "set".into()), ("on", true.into())]);
    let names = Names::new(Path::new("."), "").for_case(&matrix, "");
    let reader = Reader { names: &names, body: &parse_file(&source)?, span: &source.span(0..0) };
    let mut declarations = Arc::default();
    read(&reader, &mut declarations, &mut Used::default()).map(|_| declarations)
}

fn attribute(keys: &str) -> String {
    format!("attribute \"a\" {{;{keys};}}")
}

#[test]
fn the_matrix_can_choose_a_type() {
    for (written, ty) in [
        ("map(object({ b = number }))", "map(object({b = number}))"),
        ("\"${matrix.kind}(bool)\"", "set(bool)"),
        ("matrix.on ? any : number", "any"),
        ("matrix.on ? null : number", "string"),
    ] {
        let declared = declare(&attribute(&format!("optional = true;type = {written}"))).unwrap();
        assert_eq!(declared.types["stub_a"].fields[0].ty().to_string(), ty);
    }
}

#[test]
fn each_bad_declaration_is_refused_at_its_line() {
    let secret = "attribute \"b\" {;optional = true;write_only = true;}";
    let in_attribute = [
        ("type = string", 2, "Invalid Attribute Definition"),
        ("required = true;computed = true", 2, "Invalid Attribute Definition"),
        ("optional = true;default = 1", 4, "Default For Non-Computed Attribute"),
        ("computed = true;default = []", 4, "the default must be string"),
        ("computed = true;type = object({ b = bool });default = { c = 1 }", 5, "no attribute \"c\""),
        ("computed = true;write_only = true", 4, "both write-only and computed"),
        ("optional = true;type = set(bool);write_only = true", 5, "is a set"),
        (&format!("optional = true;nested = \"set\";{secret}"), 4, "is a set, so nothing"),
        (&format!("computed = true;nested = \"map\";{secret}"), 3, "is computed, so nothing"),
        (
            "optional = true;write_only = true;nested = \"single\";attribute \"b\" { optional = true }",
            4,
            "every attribute in it must be",
        ),
        ("optional = true;type = list(any)", 4, "`any` inside"),
        ("optional = true;type = object({ b = optional(bool) })", 4, "no optional attributes"),
        ("optional = true;type = strng", 4, "not a type"),
        (&format!("optional = true;{secret}"), 2, "`nested` is missing"),
        ("optional = true;plan_modifiers = [\"require_replace\"]", 4, "`requires_replace`?"),
        ("optional = true;returns = 1", 4, "would never be used"),
        ("computed = true;returns = self.b", 4, "b"),
        ("computed = true;returns = provider.region", 4, "region"),
        ("computed = true;returns = [serial]", 4, "the result must be string"),
        ("optional = true;normalise = lower(valeu)", 4, "`valeu` is not defined"),
        ("optional = true;normalise = value == \"\" ? lowr(value) : value", 4, "`lower`?"),
    ]
    .map(|(keys, line, message)| (attribute(keys), line, message));
    let id = "attribute \"id\" { computed = true }";
    let in_type = [
        ("attribute \"count\" { optional = true }", 2, "Reserved Root Attribute/Block Name"),
        ("attribute \"Name\" { optional = true }", 2, "Invalid Attribute/Block Name"),
        ("block \"b\" { nested = \"map\" }", 2, "not a nesting"),
        (&format!("{id};{id}"), 3, "has this name too"),
        (&format!("{id};id_attribute = \"di\""), 3, "not a string or a number"),
        ("version = 0.5", 2, "a whole number"),
        ("version = 1;state_upgrader \"1\" {}", 3, "below the type's own"),
        (&format!("{id};state_mover \"b\" {{ set = {{ ids = prior.id }} }}"), 3, "`id`?"),
    ]
    .map(|(body, line, message)| (body.to_owned(), line, message));
    for (body, line, message) in in_attribute.into_iter().chain(in_type) {
        let error = declare(&body).expect_err(&body);
        let shown = error.render(false);
        assert!(error.with_help().contains(message), "{body}: {shown}");
        assert!(shown.contains(&format!("it.probe.hcl:{line}:")), "{body}: {shown}");
    }
}
