//! Variable files, such as `terraform.tfvars`, read by the engines' rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_model::{EngineName, EngineVersion, Value};

use crate::eval::{Environment, EvalError, evaluate_constant};
use crate::load::module_file_paths;
use crate::syntax::{Attribute, Source, SyntaxError, parse_body, parse_json_variables};

#[derive(Clone)]
pub struct VariableFile {
    pub source: Arc<Source>,
    pub is_json: bool,
    /// What the file gives each variable, by the variable's name.
    pub assignments: BTreeMap<String, Assignment>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub written: Attribute,
    /// The value before it is converted to the variable's type.
    pub value: Value,
}

/// A message names a line and never quotes it, because variable files hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum VariableFileError {
    #[error("line {} has a syntax error", .0.span.line())]
    Syntax(SyntaxError),
    #[error("line {line} starts a block, and a variable file holds only values")]
    Block { line: usize },
    #[error(
        "the value on line {line} is not a constant: a string needs quotes, and a variable file \
         can use no function or reference"
    )]
    NotConstant { line: usize, cause: EvalError },
}

/// Only the name is shown, since the values may be secrets.
impl std::fmt::Debug for VariableFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("VariableFile").field(&self.source.name()).finish()
    }
}

impl VariableFile {
    /// The file is in the JSON syntax if its name ends in `.json`. Where the name tells nothing, as
    /// that of a pipe does, a brace at the start tells.
    pub fn parse(name: &str, text: &str) -> Result<Self, VariableFileError> {
        Self::parse_for(name, text, &Environment::new(EngineVersion::newest(EngineName::Tofu)))
    }

    /// Reads the file as the engine of this environment does, and within its limits.
    pub(crate) fn parse_for(
        name: &str,
        text: &str,
        environment: &Environment,
    ) -> Result<Self, VariableFileError> {
        let source = Source::new(name, text.strip_prefix('\u{feff}').unwrap_or(text));
        let is_json = name.ends_with(".json")
            || !name.ends_with(".tfvars") && source.text().trim_start().starts_with('{');
        let parse = if is_json { parse_json_variables } else { parse_body };
        let body = parse(&source).map_err(VariableFileError::Syntax)?;
        if let Some(block) = body.blocks().next() {
            return Err(VariableFileError::Block { line: block.kind_span.line() });
        }
        let environment = environment.with_engine_rules();
        let mut assignments = BTreeMap::new();
        for written in body.attributes() {
            let value = evaluate_constant(&written.value, &environment).map_err(|cause| {
                let line = cause.span.as_ref().unwrap_or(&written.span).line();
                VariableFileError::NotConstant { line, cause }
            })?;
            assignments
                .insert(written.name.clone(), Assignment { written: written.clone(), value });
        }
        Ok(Self { source, is_json, assignments })
    }

    pub fn values(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.assignments.iter().map(|(name, assignment)| (name, &assignment.value))
    }

    pub fn sets(&self, variable: &str) -> bool {
        self.assignments.contains_key(variable)
    }

    /// Whether this is the name of a variable file, going by the usual endings.
    pub fn is_usual_name(name: &str) -> bool {
        name.strip_suffix(".json").unwrap_or(name).ends_with(".tfvars")
    }

    /// Whether the engines load a file of this name from the root module's folder without a flag.
    pub fn is_automatic(name: &str) -> bool {
        let name = name.strip_suffix(".json").unwrap_or(name);
        name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
    }

    /// Sorts the names of automatic files into the order of loading, in which a later file wins.
    pub fn loading_order(name: &str) -> (bool, String) {
        (!matches!(name, "terraform.tfvars" | "terraform.tfvars.json"), name.to_owned())
    }

    /// The names and paths of the automatic files in a folder, in the order of loading.
    pub fn automatic_in(folder: &Path) -> Vec<(String, PathBuf)> {
        let mut files =
            Vec::from_iter(module_file_paths(folder, Self::is_automatic).unwrap_or_default());
        files.sort_by_cached_key(|(name, _)| Self::loading_order(name));
        files
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(name: &str, text: &str) -> String {
        let file = VariableFile::parse(name, text).unwrap();
        Value::object(file.values().map(|(name, value)| (name, value.clone()))).to_string()
    }

    #[test]
    fn a_loop_visits_keys_in_the_engines_order() {
        let text = "\u{feff}zones = [for name, size in { west = 1, east = 2 } : name]\r\n";
        assert_eq!(values("a.tfvars", text), r#"{"zones":["east","west"]}"#);
    }

    #[test]
    fn json_has_no_templates_and_no_blocks() {
        let text = r#"{"//": "a comment", "data": {"a": "${b}"}, "module": 1}"#;
        assert_eq!(values("a.tfvars.json", text), r#"{"data":{"a":"${b}"},"module":1}"#);
    }

    #[test]
    fn an_error_names_the_line_and_quotes_nothing() {
        for (name, text) in [
            ("a.tfvars", "a = 1\nb = hunter2"),
            ("a.tfvars", "a = 1\nb = upper(\"hunter2\")"),
            ("a.tfvars", "a = 1\nb = \"x\" hunter2"),
            ("a.tfvars", "a = 1\nhunter2 {}"),
            ("a.tfvars", "hunter2 = 1\nhunter2 = 2"),
            ("a.tfvars.json", "{\n\"b\": hunter2}"),
        ] {
            let message = VariableFile::parse(name, text).unwrap_err().to_string();
            assert!(message.contains("line 2") && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn terraform_tfvars_is_loaded_before_the_others() {
        let mut names =
            ["z.auto.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "terraform.tfvars"];
        names.sort_by_key(|name| VariableFile::loading_order(name));
        assert_eq!(
            names,
            ["terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "z.auto.tfvars"]
        );
    }
}
