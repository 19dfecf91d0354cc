//! The secrets of one configuration's source, and how they are taken out of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use tfprobe_config::eval::{Environment, Scope, evaluate};
use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::ModuleTree;
use tfprobe_model::{EngineName, EngineVersion, Value};

use super::arguments::SensitiveArguments;
use super::credentials::mark_credentials;
use super::flow::{Flow, Relation, Selector, SelectorStep, scalar_text};
use super::origins;

/// The text that stands in the place of a secret.
pub const HIDDEN: &str = "(sensitive)";

/// Keeps the secrets that are found, so that their copies can be hidden in other text.
pub trait SecretStore {
    fn note(&mut self, value: &Value, relation: Relation);

    /// Notes the words that the source uses openly, as the names of blocks and attributes.
    fn note_names(&mut self, names: &BTreeSet<String>);
}

#[derive(Default)]
pub struct SourceSecrets {
    literals: Vec<(Value, Relation)>,
    /// The words that name a block, an argument or an attribute.
    names: BTreeSet<String>,
    /// Where secrets are written, by the path of each file.
    spans: BTreeMap<String, Vec<Range<usize>>>,
    /// The secret parts of each root variable.
    variables: BTreeMap<String, BTreeSet<(Selector, Relation)>>,
    /// Calls that read a secret from a file, with their module's folder.
    reads: Vec<(PathBuf, Expression, Relation)>,
}

impl SourceSecrets {
    pub fn find(tree: &ModuleTree, arguments: &SensitiveArguments) -> Self {
        let mut flow = Flow::new(tree);
        origins::mark_variables(tree, &mut flow);
        origins::mark_expressions(tree, arguments, &mut flow);
        mark_credentials(tree, &mut flow);
        Self::at_the_ends_of(flow, tree)
    }

    /// Finds only the secrets that go to a variable which some module declares sensitive or
    /// ephemeral.
    pub fn of_variables(tree: &ModuleTree) -> Self {
        let mut flow = Flow::new(tree);
        origins::mark_variables(tree, &mut flow);
        Self::at_the_ends_of(flow, tree)
    }

    fn at_the_ends_of(mut flow: Flow, tree: &ModuleTree) -> Self {
        flow.run();
        let mut found = Self::default();
        let names = origins::names(tree, &flow);
        for (literal, relation) in &flow.literals {
            found.add_literal(literal, *relation);
        }
        for (key, relation) in &flow.keys {
            if !key.as_literal().and_then(Value::as_str).is_some_and(|text| names.contains(text)) {
                found.add_literal(key, Relation::Ingredient.min(*relation));
            }
        }
        found.names = names;
        for (name, selector, relation) in flow.root_variables {
            found.variables.entry(name).or_default().insert((selector, relation));
        }
        let reads = flow.reads.into_iter();
        found.reads =
            reads.map(|(folder, call, relation)| (folder.into(), call.clone(), relation)).collect();
        found
    }

    fn add_literal(&mut self, literal: &Expression, relation: Relation) {
        let Some(value) = literal.as_literal() else { return };
        let is_shown = match scalar_text(value) {
            // A number among the settings of a provider is a limit or a port.
            Some(_) if relation == Relation::Private && value.as_str().is_none() => true,
            Some(text) => text.trim().is_empty(),
            None => value.is_null() || relation != Relation::Same,
        };
        if !is_shown {
            let span = &literal.span;
            self.spans.entry(span.source.name().to_owned()).or_default().push(span.range.clone());
            self.literals.push((value.clone(), relation));
        }
    }

    /// Notes the literals, so that their copies are hidden too.
    pub fn note_literals(&self, secrets: &mut impl SecretStore) {
        self.literals.iter().for_each(|(value, relation)| secrets.note(value, *relation));
        secrets.note_names(&self.names);
    }

    /// Notes the secret parts of a value that is given to a root variable.
    pub fn note_variable(&self, secrets: &mut impl SecretStore, name: &str, value: &Value) {
        for (selector, relation) in self.variables.get(name).into_iter().flatten() {
            selected(value, selector).into_iter().for_each(|part| secrets.note(part, *relation));
        }
    }

    /// Returns the parts of a root variable's value that are secrets as they stand.
    pub fn secret_parts<'v>(&self, name: &str, value: &'v Value) -> Vec<&'v Value> {
        let same = self.variables.get(name).into_iter().flatten();
        let same = same.filter(|(_, relation)| *relation == Relation::Same);
        same.flat_map(|(selector, _)| selected(value, selector)).collect()
    }

    /// Whether any part of this root variable is secret.
    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// Returns the root variables whose whole value may be secret.
    pub fn whole_variables(&self) -> impl Iterator<Item = &String> {
        let whole =
            self.variables.iter().filter(|(_, all)| all.iter().any(|part| part.0.is_empty()));
        whole.map(|(name, _)| name)
    }

    /// Notes the contents of secret files whose paths depend on nothing but `path`.
    pub fn note_files(&self, secrets: &mut impl SecretStore, root: &Path) {
        let engine = EngineVersion::newest(EngineName::Tofu);
        let environment = Environment::new(engine).with_base_folder(root);
        for (folder, call, relation) in &self.reads {
            if let Ok(contents) = evaluate(call, &PathScope(folder), &environment) {
                secrets.note(&contents, *relation);
            }
        }
    }

    /// Returns the text of the file at this path without the secrets that were found in it. Every
    /// line keeps its number.
    pub fn hidden_in(&self, path: &str, text: &str) -> String {
        let mut spans = self.spans.get(path).cloned().unwrap_or_default();
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        let mut shown = String::new();
        let mut done = 0;
        for span in spans {
            if span.start >= done {
                let secret = &text[span.clone()];
                let quote = if secret.starts_with('"') { "\"" } else { "" };
                let line_ends = "\n".repeat(secret.matches('\n').count());
                shown.extend([&text[done..span.start], quote, HIDDEN, quote, &line_ends]);
            }
            done = done.max(span.end);
        }
        shown + &text[done..]
    }
}

fn selected<'v>(value: &'v Value, selector: &[SelectorStep]) -> Vec<&'v Value> {
    match (selector.split_first(), value.entries(), value.items()) {
        (Some((step, rest)), Some(entries), _) => {
            let admitted = entries.iter().filter(|(key, _)| step.admits(key));
            admitted.flat_map(|(_, part)| selected(part, rest)).collect()
        }
        (Some(_), _, Some(items)) => {
            let items = items.iter().enumerate();
            let items =
                items.filter_map(|(at, item)| Some((item, SelectorStep::for_item(selector, at)?)));
            items.flat_map(|(item, rest)| selected(item, rest)).collect()
        }
        _ => vec![value],
    }
}

/// A scope that has only `path`, for the module in this folder.
pub struct PathScope<'a>(pub &'a Path);

impl Scope for PathScope<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        let module = Value::string(&Path::new(".").join(self.0).to_string_lossy());
        let paths = [("module", module), ("root", ".".into()), ("cwd", ".".into())];
        (name == "path").then(|| Value::object(paths))
    }
}
