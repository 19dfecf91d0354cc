use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use tfprobe_model::{EngineName, EngineVersion};

use super::*;
use crate::syntax::tests::outline;
use crate::syntax::{Body, Item};

fn tofu() -> EngineVersion {
    EngineVersion::newest(EngineName::Tofu)
}

fn load(engine: &EngineVersion, files: &[(&str, &str)]) -> Result<Module, LoadError> {
    let texts = files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
    Module::from_texts(Path::new(""), &texts, engine)
}

fn merged(files: &[(&str, &str)]) -> String {
    let blocks = load(&tofu(), files).unwrap().blocks;
    outline(&Body { items: blocks.into_iter().map(Item::Block).collect() })
}

fn file_names(module: &Module) -> Vec<&str> {
    module.files.iter().map(|file| file.name()).collect()
}

#[test]
fn each_engine_reads_its_own_twin_and_override_files_come_last() {
    let files = [
        ("a_override.tf", ""),
        ("b.tf", ""),
        ("b.tofu", ""),
        ("b.tf.json", "{}"),
        ("c.tofu.json", "{}"),
        (".d.tf", "?"),
        ("e.tf~", "?"),
        ("f.json", "?"),
    ];
    let by_tofu = load(&tofu(), &files).unwrap();
    assert_eq!(file_names(&by_tofu), ["b.tf.json", "b.tofu", "c.tofu.json", "a_override.tf"]);
    let by_terraform = load(&EngineVersion::newest(EngineName::Terraform), &files).unwrap();
    assert_eq!(file_names(&by_terraform), ["b.tf", "b.tf.json", "a_override.tf"]);
}

#[test]
fn an_override_replaces_arguments_and_whole_kinds_of_block() {
    let base = "resource t a {\nx = 1\ny = 1\np {}\ndynamic p {}\nq { n = 1 }\nr {}\n}\n\
                locals {\nl = 1\nm = 1\n}";
    let native = "resource t a {\ny = 2\np { n = 2 }\n}\nlocals { l = 2 }\nprovider p {}";
    let json = r#"{"resource": {"t": {"a": {"y": 3, "q": {}}}}}"#;
    assert_eq!(
        merged(&[("main.tf", base), ("a_override.tf", native), ("override.tf.json", json)]),
        "resource t a {x = 1; r {}; p {n = 2}; y = 3; q = {}}; locals {l = 2; m = 1}; provider p {}"
    );
}

#[test]
fn lifecycle_is_merged_argument_by_argument() {
    let with = |base: &str, overriding: &str| {
        let resource = |settings| format!("resource t a {{\nlifecycle {{\n{settings}\n}}\n}}");
        let all = merged(&[("a.tf", &resource(base)), ("override.tf", &resource(overriding))]);
        all["resource t a {lifecycle {".len()..all.len() - 2].to_owned()
    };
    let (one, other) = ("ignore_changes = [a]", "prevent_destroy = true");
    assert_eq!(with(one, other), format!("{one}; {other}"));
    assert_eq!(with(one, "ignore_changes = [b]"), "ignore_changes = [b]");
    assert_eq!(with(one, "ignore_changes = []"), one);
    assert_eq!(with("ignore_changes = all", one), "ignore_changes = all");
    assert_eq!(with(one, "replace_triggered_by = [t.b]"), one);
}

#[test]
fn required_providers_are_overridden_one_by_one() {
    let settings = |inner| format!("terraform {{\nrequired_providers {{\n{inner}\n}}\n}}");
    let files = [("a.tf", &*settings("p = 1\nq = 1")), ("override.tf", &*settings("p = 2"))];
    let module = load(&tofu(), &files).unwrap();
    let entries: Vec<_> = module.required_providers().map(|it| it.span.text()).collect();
    assert_eq!(entries, ["q = 1", "p = 2"]);
}

#[test]
fn files_that_make_no_module_are_refused() {
    let base = "output o {}\nlocals { l = 1 }\nprovider p {}";
    for (name, text, expected) in [
        ("b.tf", "output o {}", "b.tf:1:1: output \"o\" is already declared at a.tf:1:1"),
        ("b.tf", "locals { l = 2 }", "b.tf:1:10: local.l is already declared at a.tf:2:10"),
        ("b.tf", "resource t {}", "two labels"),
        ("b.tf", "x = 1", "not a block"),
        ("b.tf", "x {", "cannot parse b.tf:1:1"),
        ("override.tf", "output p {}", "no output \"p\" for this to override"),
        ("override.tf", "locals { m = 1 }", "no local.m"),
        ("override.tf", "provider p { alias = \"a\" }", "no provider \"p\" \"a\""),
        ("override.tf", "output o { depends_on = [a.b] }", "cannot set `depends_on`"),
        ("override.tf", "moved {}", "cannot hold"),
    ] {
        let error = load(&tofu(), &[("a.tf", base), (name, text)]).err().expect(text).to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn blocks_are_dropped_from_a_text_without_moving_a_line() {
    let without_backend = |name, text| {
        let file = ModuleFile::parse(Path::new(""), name, text).unwrap();
        file.text_without(Some("terraform"), |kind| kind == "backend")
    };
    let native = without_backend("a.tf", "terraform {\r\nbackend s {\r\n}\r\n}");
    assert_eq!(native, "terraform {\r\n           \r\n \r\n}");
    let json =
        without_backend("a.tf.json", "[{\"terraform\": [{\"backend\": {\"s\":\n{}}, \"x\": 1}]}]");
    assert_eq!(json.replace(' ', ""), "[{\"terraform\":[{\"//\":null\n,\"x\":1}]}]");
}

#[test]
fn a_folder_gives_local_and_installed_modules_and_never_hides_a_damaged_manifest() {
    let root = tempfile::tempdir().unwrap();
    let installed = root.path().join(".terraform/modules/m");
    fs::create_dir_all(installed.join("folder.tf")).unwrap();
    fs::write(installed.join("main.tf"), b"# caf\xe9\nlocals {}").unwrap();
    fs::write(installed.join("ours.tf"), "?").unwrap();
    assert!(ModuleFiles::in_folder(root.path()).unwrap().called_from_the_root().next().is_none());

    let manifest = installed.with_file_name("modules.json");
    fs::write(&manifest, r#"{"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]}"#).unwrap();
    let files = ModuleFiles::in_folder(root.path()).unwrap().without_file("ours.tf");
    let folder = files.folder_of("m", None, "a/b/c").unwrap();
    assert_eq!(
        file_names(&files.load("m", &folder, &tofu()).unwrap()),
        [".terraform/modules/m/main.tf"]
    );
    assert_eq!(files.folder_of("n", Some(Path::new("a")), "../../b/.").unwrap(), Path::new("../b"));
    assert_eq!(files.folder_of("n", Some(Path::new("")), "a/b/c"), None);
    let empty = files.load("", Path::new(""), &tofu());
    assert!(matches!(empty, Err(LoadError::NoConfiguration { .. })));

    for damaged in ["", "{}", "{\"Modules\": [{"] {
        fs::write(&manifest, damaged).unwrap();
        let files = ModuleFiles::in_folder(root.path());
        assert!(matches!(files, Err(LoadError::DamagedManifest { .. })), "{damaged}");
    }
}

#[test]
fn a_saved_plan_gives_its_modules_with_their_line_ends() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("tfconfig/modules.json", r#"[{"Key": "", "Dir": "."}, {"Key": "m", "Dir": "./lib"}]"#),
        ("tfconfig/m-/main.tf", "module m {}"),
        ("tfconfig/m-m/a.tf", "locals {\r\na = <<E\r\nx\r\nE\r\n}"),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let bytes = zip.finish().unwrap().into_inner();
    let files = ModuleFiles::in_saved_plan(&PlanArchive::unpack(&bytes).unwrap()).unwrap();
    assert_eq!(file_names(&files.load("", Path::new(""), &tofu()).unwrap()), ["main.tf"]);
    let module = files.load("m", &files.folder_of("m", None, "./lib").unwrap(), &tofu()).unwrap();
    let local = module.locals().next().unwrap();
    assert_eq!(local.span.to_string(), "lib/a.tf:2:1");
    assert_eq!(local.value.as_literal().unwrap().as_str(), Some("x\r\n"));
    assert!(matches!(PlanArchive::unpack(&bytes[..60]), Err(LoadError::DamagedArchive(_))));
}
