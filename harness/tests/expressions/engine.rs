//! Asks an engine for the values of many expressions at once.
//!
//! They stand one to a line in tuples, so that one plan reports each that fails by its line. Those
//! are taken out, and the plan of the rest shows values, types, unknowns and sensitivity.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde::Deserialize;
use serde_json::Value as Json;
use tfprobe_model::{EngineVersion, Type, Value};

/// An engine reads a whole file again for each error in it, so files are kept short.
const LINES_IN_A_FILE: usize = 40;
const LINES_BEFORE: usize = 2;

pub struct Engine {
    pub version: EngineVersion,
    pub program: PathBuf,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Value(Box<Planned>),
    Failure(String),
    /// The engine crashed, or could not write the value into its plan.
    Unobservable,
}

#[derive(Clone, Debug)]
pub struct Planned {
    /// The value, with null for each unknown.
    pub content: Value,
    pub ty: Type,
    /// A tree of flags that is true at each unknown part.
    pub unknown: Value,
    /// A tree of flags that is true at each sensitive part. An engine without `terraform_data` does
    /// not show that.
    pub sensitive: Option<Value>,
}

#[derive(Deserialize)]
struct Plan {
    planned_values: Json,
    output_changes: BTreeMap<String, Change>,
    #[serde(default)]
    resource_changes: Vec<ResourceChange>,
}

#[derive(Deserialize)]
struct ResourceChange {
    name: String,
    change: Change,
}

#[derive(Deserialize)]
struct Change {
    #[serde(default)]
    after: Value,
    after_unknown: Value,
    after_sensitive: Value,
}

/// Returns what a tree of flags says about an item. A flag that is set holds for all below it.
pub fn flag_at(flags: &Value, step: &tfprobe_model::PathStep) -> Value {
    let whole = flags.as_bool().unwrap_or(false).into();
    flags.child(step).cloned().unwrap_or(whole)
}

impl Engine {
    pub fn run(&self, folder: &Path, arguments: &[&str]) -> Output {
        let mut command = Command::new(&self.program);
        command.current_dir(folder).args(arguments).env_clear();
        command.env("CHECKPOINT_DISABLE", "1").env("HOME", folder).output().unwrap()
    }

    pub fn name(&self) -> String {
        format!("{}@{}", self.version.name, self.version.version)
    }

    /// Terraform 1.4 added `terraform_data` and `metadata functions`.
    pub fn is_from_1_4(&self) -> bool {
        self.version.version.minor >= 4
    }

    /// Has the engine evaluate the expressions. `folder` holds what the expressions refer to, and
    /// `flags` go to `plan`.
    pub fn ask(&self, folder: &Path, flags: &[&str], expressions: &[&str]) -> Vec<Answer> {
        let mut answers = vec![None; expressions.len()];
        let mut groups = vec![Vec::from_iter(0..expressions.len())];
        while let Some(mut open) = groups.pop() {
            let files = self.write(folder, &Vec::from_iter(open.iter().map(|at| expressions[*at])));
            let planned = self.run(folder, &[&["plan", "-json", "-out=plan"], flags].concat());
            let failures = failures(&planned);
            let values = planned.status.success().then(|| self.values(folder, files.len()));
            files.iter().for_each(|file| fs::remove_file(file).unwrap());
            if let Some(values) = values.flatten() {
                assert_eq!(values.len(), open.len());
                open.iter().zip(values).for_each(|(at, value)| answers[*at] = Some(value));
            } else if !failures.is_empty() {
                for (position, message) in failures {
                    answers[open[position]].get_or_insert(Answer::Failure(message));
                }
                open.retain(|at| answers[*at].is_none());
                groups.extend((!open.is_empty()).then_some(open));
            } else if let [only] = open[..] {
                answers[only] = Some(Answer::Unobservable);
            } else {
                groups.extend(open.chunks(open.len().div_ceil(2)).map(<[usize]>::to_vec));
            }
        }
        answers.into_iter().map(Option::unwrap).collect()
    }

    fn write(&self, folder: &Path, expressions: &[&str]) -> Vec<PathBuf> {
        let write = |(number, lines): (usize, &[&str])| {
            let (name, lines) = (format!("batch{number}"), lines.join(",\n"));
            // A null of each value's type is known, and the plan has the types of known outputs.
            let mut text = format!(
                "locals {{\n{name} = [\n{lines},\n]\n}}\n\
                 output \"{name}\" {{\nsensitive = true\nvalue = local.{name}\n}}\n\
                 output \"{name}_types\" {{\nsensitive = true\n\
                 value = [for it in local.{name} : false ? [it] : null]\n}}\n"
            );
            if self.is_from_1_4() {
                text += &format!(
                    "resource \"terraform_data\" \"{name}\" {{ triggers_replace = local.{name} }}\n"
                );
            }
            let file = folder.join(format!("{name}.tf"));
            fs::write(&file, text).unwrap();
            file
        };
        expressions.chunks(LINES_IN_A_FILE).enumerate().map(write).collect()
    }

    fn values(&self, folder: &Path, files: usize) -> Option<Vec<Answer>> {
        let shown = self.run(folder, &["show", "-json", "plan"]);
        shown.status.success().then_some(())?;
        let plan: Plan = serde_json::from_slice(&shown.stdout).unwrap();
        let mut answers = Vec::new();
        for name in (0..files).map(|number| format!("batch{number}")) {
            let change = &plan.output_changes[&name];
            let types = &plan.planned_values["outputs"][format!("{name}_types")]["type"];
            let types = Type::from_json(types).unwrap();
            let resource = plan.resource_changes.iter().find(|resource| resource.name == name);
            assert_eq!(resource.is_some(), self.is_from_1_4());
            let sensitive = resource
                .map(|resource| resource.change.after_sensitive.get("triggers_replace").unwrap());
            answers.extend(change.after.children().zip(types.parts()).map(
                |((step, content), ty)| {
                    Answer::Value(Box::new(Planned {
                        content: content.clone(),
                        ty: ty.parts()[0].clone(),
                        unknown: flag_at(&change.after_unknown, &step),
                        sensitive: sensitive.map(|flags| flag_at(flags, &step)),
                    }))
                },
            ));
        }
        Some(answers)
    }
}

/// Returns the position and the message of each expression that failed.
fn failures(planned: &Output) -> Vec<(usize, String)> {
    let messages = planned.stdout.split(|byte| *byte == b'\n');
    let messages = messages.filter_map(|line| serde_json::from_slice::<Json>(line).ok());
    let errors = messages.filter(|message| message["diagnostic"]["severity"] == "error");
    let place = |message: Json| {
        let error = &message["diagnostic"];
        let file = error["range"]["filename"].as_str()?;
        let number = file.strip_prefix("batch").and_then(|rest| rest.strip_suffix(".tf"));
        let number: usize = number.unwrap_or_else(|| panic!("{error}")).parse().unwrap();
        let line = error["range"]["start"]["line"].as_u64()? as usize - LINES_BEFORE - 1;
        assert!(line < LINES_IN_A_FILE, "{error}");
        let detail = error["detail"].as_str()?.lines().next().unwrap_or_default();
        Some((number * LINES_IN_A_FILE + line, format!("{}: {detail}", error["summary"])))
    };
    errors.filter_map(place).collect()
}
