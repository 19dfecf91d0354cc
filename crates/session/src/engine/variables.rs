//! The values that an engine finds by itself for the root module's variables.

use tfprobe_config::VariableFile;
use tfprobe_config::eval::{Environment, TypeConstraint};
use tfprobe_config::load::read_source_text;
use tfprobe_model::Value;

use super::workspace::Workspace;

impl Workspace {
    /// Every value that an automatic file or the environment gives, even one that another
    /// overrides. What cannot be read is left out, and is the engine's to report.
    pub fn automatic_variables(&self) -> Vec<(String, Value)> {
        let mut found = Vec::new();
        for (name, path) in VariableFile::automatic_in(&self.root()) {
            let Ok(text) = read_source_text(&path) else { continue };
            let Ok(file) = VariableFile::parse(&name, &text) else { continue };
            found.extend(file.values().map(|(name, value)| (name.clone(), value.clone())));
        }
        let environment = Environment::new(self.engine.id.release());
        for (name, text) in &self.environment {
            let name = name.to_str().and_then(|name| name.strip_prefix("TF_VAR_"));
            let Some((name, text)) = name.zip(text.to_str()) else { continue };
            // The variable's type decides whether the text is a string or an expression.
            for declared in [None, Some(&TypeConstraint::Any)] {
                let value = TypeConstraint::read_argument(declared, text, &environment);
                found.extend(value.map(|value| (name.to_owned(), value)));
            }
        }
        found
    }
}
