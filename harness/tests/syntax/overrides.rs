//! Generated modules with twins and override files in both syntaxes: an engine plans what the module
//! that we load says that it will.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value as Json, json};
use tfprobe_config::eval::{Environment, evaluate};
use tfprobe_config::load::{Module, ModuleFiles, PlanArchive};
use tfprobe_config::syntax::{Block, Body, ExpressionKind};
use tfprobe_model::Value;

use crate::engine::Engine;
use crate::generator::Generator;

const RESOURCES: usize = 40;
/// Every resource's input has `var.round` in it, which changes between the apply and the plan.
const COMMON: &str = "variable \"round\" {}\n\
                      resource \"terraform_data\" \"trigger\" { input = var.round }\n";
const BASE_FILES: [&str; 4] = ["a.tf", "a.tofu", "b.tf.json", "b.tofu.json"];
const OVERRIDE_FILES: [&str; 5] =
    ["_override.tf", "m_override.tf.json", "override.tf", "override.tofu", "z_override.tofu.json"];

/// Writes the resource, local value and variable of this name, as `file` declares or overrides
/// them.
fn declarations(generator: &mut Generator, file: &str, name: &str) -> String {
    let is_base = BASE_FILES.contains(&file);
    let mut lifecycle = Vec::new();
    for (setting, choices) in [
        ("create_before_destroy", &[("true", "true"), ("false", "false")][..]),
        ("ignore_changes", &[("[]", "[]"), ("[input]", r#"["input"]"#), ("all", r#""all""#)]),
        ("replace_triggered_by", &[("[terraform_data.trigger]", r#"["terraform_data.trigger"]"#)]),
    ] {
        let (native, json) = choices[rand::Rng::random_range(&mut generator.0, 0..choices.len())];
        if generator.one_in(3) {
            lifecycle.push((format!("{setting} = {native}\n"), format!("\"{setting}\": {json}")));
        }
    }
    let input = format!("{file} ${{var.round}} ${{local.{name}}} ${{var.{name}}}");
    let [has_input, has_local, has_default] = [(); 3].map(|()| is_base || generator.one_in(2));
    let has_provisioner = generator.one_in(3);
    let when = |is_so, text: String| if is_so { text } else { String::new() };
    let (native, json): (String, Vec<_>) = lifecycle.into_iter().unzip();
    if file.ends_with(".json") {
        format!(
            r#"{{"resource": {{"terraform_data": {{"{name}": {{{}{}"lifecycle": {{{}}}}}}}}},
                 "locals": {{{}}}, "variable": {{"{name}": {{{}}}}}}}"#,
            when(has_input, format!(r#""input": "{input}", "#)),
            when(
                has_provisioner,
                format!(
                    r#""provisioner": [{{"local-exec": {{"when": "destroy", "command": ": {file}"}}}}], "#
                )
            ),
            json.join(", "),
            when(has_local, format!(r#""{name}": "{file}""#)),
            when(has_default, format!(r#""default": "${{{file}}}""#)),
        )
    } else {
        format!(
            "resource \"terraform_data\" \"{name}\" {{\n{}{}lifecycle {{\n{native}}}\n}}\n\
             locals {{{}}}\nvariable \"{name}\" {{{}}}\n",
            when(has_input, format!("input = \"{input}\"\n")),
            when(
                has_provisioner,
                format!(
                    "provisioner \"local-exec\" {{\nwhen = destroy\ncommand = \": {file}\"\n}}\n"
                )
            ),
            when(has_local, format!("{name} = \"{file}\"")),
            when(has_default, format!("default = \"{file}\"")),
        )
    }
}

fn write_module(generator: &mut Generator, folder: &Path) {
    fs::write(folder.join("common.tf"), COMMON).unwrap();
    for file in BASE_FILES.into_iter().chain(OVERRIDE_FILES) {
        let mut parts = Vec::new();
        for at in 0..RESOURCES {
            let is_declared_here = file.starts_with(["a.", "b."][at % 2]);
            if is_declared_here || OVERRIDE_FILES.contains(&file) && generator.one_in(2) {
                parts.push(declarations(generator, file, &format!("r{at}")));
            }
        }
        let text = if file.ends_with(".json") {
            format!("[{}]", parts.join(",\n"))
        } else {
            parts.concat()
        };
        fs::write(folder.join(file), text).unwrap();
    }
}

/// Predicts each resource's actions in the second round, its input before that, and its
/// provisioners.
fn predicted(engine: &Engine, module: &Module) -> BTreeMap<String, Json> {
    let environment = Environment::new(engine.release.clone());
    let value = |body: &Body, name, scope: &BTreeMap<String, Value>| {
        body.attribute(name)
            .map(|attribute| evaluate(&attribute.value, scope, &environment).unwrap())
    };
    let constant = |body: &Body, name| value(body, name, &BTreeMap::new());
    let default = |variable: &Block| {
        (variable.label(0).to_owned(), constant(&variable.body, "default").unwrap_or("1".into()))
    };
    let locals =
        module.locals().map(|local| (&local.name, local.value.as_literal().unwrap().clone()));
    let scope = BTreeMap::from([
        ("var".to_owned(), Value::object(module.blocks_of("variable").map(default))),
        ("local".to_owned(), Value::object(locals)),
    ]);
    let prediction = |resource: &Block| {
        let lifecycle = &resource.body.blocks_of("lifecycle").next()?.body;
        let ignores_input = lifecycle.attribute("ignore_changes").is_some_and(
            |attribute| !matches!(&attribute.value.kind, ExpressionKind::Tuple(names) if names.is_empty()),
        );
        let creates_first = constant(lifecycle, "create_before_destroy") == Some(true.into());
        let actions = match lifecycle.attribute("replace_triggered_by") {
            Some(_) if creates_first => json!(["create", "delete"]),
            Some(_) => json!(["delete", "create"]),
            None => json!([if ignores_input { "no-op" } else { "update" }]),
        };
        let command =
            |provisioner: &Block| constant(&provisioner.body, "command").unwrap().to_json();
        let commands: Vec<_> = resource.body.blocks_of("provisioner").map(command).collect();
        let input = value(&resource.body, "input", &scope)?.to_json();
        Some((resource.label(1).to_owned(), json!([actions, input, commands])))
    };
    module.blocks_of("resource").filter_map(prediction).collect()
}

fn planned(plan: &Json) -> BTreeMap<String, Json> {
    let configured = plan["configuration"]["root_module"]["resources"].as_array().unwrap();
    let changes = plan["resource_changes"].as_array().unwrap().iter();
    let entry = |change: &Json| {
        let block = configured.iter().find(|block| block["name"] == change["name"]).unwrap();
        let provisioners = block["provisioners"].as_array().into_iter().flatten();
        let commands: Vec<_> = provisioners
            .map(|provisioner| &provisioner["expressions"]["command"]["constant_value"])
            .collect();
        let facts =
            json!([change["change"]["actions"], change["change"]["before"]["input"], commands]);
        (change["name"].as_str().unwrap().to_owned(), facts)
    };
    changes.filter(|change| change["name"] != "trigger").map(entry).collect()
}

#[test]
fn twins_and_overrides_merge_as_in_the_engines_from_a_folder_and_from_a_saved_plan() {
    for (seed, engine) in crate::seeds().flat_map(|seed| Engine::all().map(|engine| (seed, engine)))
    {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        write_module(&mut Generator::new(seed), folder);
        engine.run(folder, "apply -auto-approve -no-color -var round=1", "").exits(0);
        engine.run(folder, "plan -out plan -no-color -var round=2", "").exits(0);
        let planned = planned(&engine.json(folder, "show -json plan"));
        assert_eq!(planned.len(), RESOURCES);

        let archive = PlanArchive::unpack(&fs::read(folder.join("plan")).unwrap()).unwrap();
        for files in [ModuleFiles::in_folder(folder), ModuleFiles::in_saved_plan(&archive)] {
            let module = files.unwrap().load("", Path::new(""), &engine.release).unwrap();
            let predicted = predicted(&engine, &module);
            for (name, facts) in &planned {
                assert_eq!(&predicted[name], facts, "{name}, seed {seed}, {}", engine.label());
            }
        }
    }
}
