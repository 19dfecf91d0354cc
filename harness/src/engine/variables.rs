//! The values that an engine finds for the root module's variables.

use std::path::Path;

use tfprobe_config::eval::{EmptyScope, Environment, evaluate};
use tfprobe_config::load::{module_file_paths, read_source_text};
use tfprobe_config::syntax::{Expression, Source, parse_body, parse_expression};
use tfprobe_model::{EngineName, EngineVersion, Value};

use super::workspace::Workspace;
use crate::configuration::is_loaded_unasked;

impl Workspace {
    /// Every value that some file or the environment gives, even one that another overrides. What
    /// cannot be read is left out, and is the engine's to report.
    pub fn given_variables(&self) -> Vec<(String, Value)> {
        let automatic = module_file_paths(&self.root(), is_loaded_unasked).unwrap_or_default();
        let files = automatic.into_values().chain([self.variables_path()]);
        let mut given = Vec::from_iter(files.filter_map(|path| read_file(&path)).flatten());
        for (name, text) in &self.environment {
            let name = name.to_str().and_then(|name| name.strip_prefix("TF_VAR_"));
            let Some((name, text)) = name.zip(text.to_str()) else { continue };
            // The variable's type decides whether the text is a string or an expression.
            let parsed = parse_expression(&Source::new("", text)).ok().and_then(|it| constant(&it));
            given.extend(parsed.into_iter().chain([text.into()]).map(|it| (name.to_owned(), it)));
        }
        given
    }
}

fn read_file(path: &Path) -> Option<Vec<(String, Value)>> {
    let text = read_source_text(path).ok()?;
    let text = text.trim_start_matches('\u{feff}');
    if path.extension().is_some_and(|it| it == "json") {
        return Some(Value::parse_json(text).ok()?.entries()?.clone().into_iter().collect());
    }
    let body = parse_body(&Source::new("", text)).ok()?;
    Some(body.attributes().filter_map(|it| Some((it.name.clone(), constant(&it.value)?))).collect())
}

fn constant(expression: &Expression) -> Option<Value> {
    let environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
    evaluate(expression, &EmptyScope, &environment).ok()
}
