//! What a step does before it plans, for reports.

use std::collections::BTreeSet;

use tfprobe_model::Value;
use tfprobe_results::HIDDEN;

#[derive(Clone, Debug, Default)]
pub struct Doings(Vec<Doing>);

#[derive(Clone, Debug)]
enum Doing {
    SetsVariable(String, Value),
    Other(String),
}

impl Doings {
    pub fn push(&mut self, words: String) {
        self.0.push(Doing::Other(words));
    }

    pub fn set_variable(&mut self, name: String, value: Value) {
        self.0.push(Doing::SetsVariable(name, value));
    }

    pub fn sets_a_variable(&self) -> bool {
        self.0.iter().any(|doing| matches!(doing, Doing::SetsVariable(..)))
    }

    /// Returns a line for each, without the values of the variables in `secret`.
    pub fn lines(&self, secret: &BTreeSet<String>) -> Vec<String> {
        let line = |doing: &Doing| match doing {
            Doing::SetsVariable(name, _) if secret.contains(name) => {
                format!("set {name} to {HIDDEN}")
            }
            Doing::SetsVariable(name, value) => format!("set {name} to {value}"),
            Doing::Other(words) => words.clone(),
        };
        self.0.iter().map(line).collect()
    }
}

impl Extend<String> for Doings {
    fn extend<Lines: IntoIterator<Item = String>>(&mut self, lines: Lines) {
        self.0.extend(lines.into_iter().map(Doing::Other));
    }
}
