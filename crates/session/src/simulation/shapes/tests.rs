use tfprobe_config::load::ModuleFiles;
use tfprobe_model::{EngineName, EngineVersion};
use tfprobe_simulator::invent_variable;

use super::*;

/// Returns what is invented for `var.it`, with each string as `_`.
fn invented(main: &str, child: &str) -> String {
    let engine = EngineVersion::newest(EngineName::Tofu);
    let texts = [("main.tf", main), ("m/main.tf", child)]
        .map(|(name, text)| (name.to_owned(), text.to_owned()));
    let root =
        Definitions::of_files(&ModuleFiles::local_only("absent".as_ref()), &texts.into(), &engine);
    let ty = |_, _: &str| {
        Some(Type::object([("ids", Type::list(Type::String)), ("size", Type::Number)]))
    };
    let (indexes, environment) =
        (Indexes { keys: ["blue".to_owned()].into(), length: 0 }, Environment::new(engine));
    let value = invent_variable(
        "it",
        &Shapes::of(&root, &ty, &indexes, &environment).of_root_variable("it"),
    );
    let pieces = Vec::from_iter(
        value
            .to_string()
            .split("sim")
            .map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_hexdigit()).to_owned()),
    );
    pieces.join("_").replace(['"', '\\'], "")
}

#[test]
fn a_use_is_followed_through_locals_loops_modules_and_decoding() {
    let child =
        "variable \"all\" {}\nresource \"t\" \"a\" {\n for_each = var.all\n size = each.value.n\n}";
    for (main, expected) in [
        (
            "locals { a = jsondecode(var.it) }\noutput \"o\" { value = local.a.team.lead }",
            "{team:{lead:_}}",
        ),
        ("output \"o\" { value = [for x in var.it : x.on if x.on] }", "[{on:true}]"),
        ("module \"m\" {\n source = \"./m\"\n all = var.it.disks\n}", "{disks:{sample:{n:1}}}"),
        ("output \"o\" { value = var.it[var.colour][*].a }", "{blue:[{a:_}]}"),
        ("output \"o\" { value = [split(\":\", var.it)[1], try(var.it.x, 1)] }", "_:_"),
        (
            "variable \"it\" { type = object({ a = set(bool), b = optional(string) }) }",
            "{a:[true]}",
        ),
    ] {
        assert_eq!(invented(main, child), expected, "{main}");
    }
}
