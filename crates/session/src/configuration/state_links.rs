//! Reads from the source alone which state a root keeps, and which states it reads.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::eval::{self, Environment, evaluate};
use tfprobe_config::load::Module;
use tfprobe_config::syntax::{Block, Body, Expression, ExpressionKind, Operator};
use tfprobe_config::tree::{CallBlock, Traversal, expressions};
use tfprobe_model::{EngineName, EngineVersion, Value};
use tfprobe_simulator::{REMOTE_STATE, TFE_OUTPUTS};

use super::repository::Side;
use super::state_address::{ANY, StateAddress};
use super::survey::Survey;

/// Module calls that go deeper than this are taken for a circle.
const MAX_DEPTH: usize = 16;

/// The outputs that something reads of a root.
#[derive(Clone, Debug, PartialEq)]
pub enum OutputsRead {
    Named(BTreeSet<String>),
    /// The outputs are used as a whole, or by a computed name.
    Any,
}

impl OutputsRead {
    pub fn includes(&self, output: &str) -> bool {
        !matches!(self, Self::Named(names) if !names.contains(output))
    }

    pub fn add(&mut self, other: Self) {
        match (self, other) {
            (Self::Named(names), Self::Named(more)) => names.extend(more),
            (own, _) => *own = Self::Any,
        }
    }

    /// Finds the uses of `source`, such as `data`, `tfe_outputs` and `net`, in these bodies.
    pub(crate) fn of<'a>(source: &[&str], bodies: impl Iterator<Item = &'a Body>) -> Self {
        let (mut names, mut inner) = (BTreeSet::new(), BTreeSet::new());
        // An expression comes before its parts, so the longest form of each traversal is met first.
        for expression in bodies.flat_map(expressions) {
            let is_inner = inner.contains(&std::ptr::from_ref(expression));
            let Some(words) = words_of(expression) else { continue };
            inner.extend(expression.children().first().map(|start| std::ptr::from_ref(*start)));
            if is_inner
                || words.len() < source.len()
                || source.iter().zip(&words).any(|(wanted, word)| wanted != word)
            {
                continue;
            }
            let mut rest = words[source.len()..].iter();
            match rest
                .find(|word| ["outputs", "values", "nonsensitive_values"].contains(&word.as_str()))
                .and(rest.next())
            {
                Some(name) if name != ANY => names.insert(name.clone()),
                _ => return Self::Any,
            };
        }
        Self::Named(names)
    }
}

/// The names and keys along a traversal, with a star for each that is computed.
fn words_of(expression: &Expression) -> Option<Vec<String>> {
    let (name, keys) = Traversal::split(expression)?;
    let keys = keys.into_iter().map(|key| key.as_literal().and_then(Value::as_str).unwrap_or(ANY));
    Some([name].into_iter().chain(keys).map(str::to_owned).collect())
}

/// A `terraform_remote_state` or a `tfe_outputs`.
#[derive(Clone, Debug)]
pub struct StateReader {
    /// The block, as in `data.terraform_remote_state.network`.
    pub name: String,
    /// Its `file:line`, from the top of the repository.
    pub place: String,
    pub state: StateAddress,
    pub outputs: OutputsRead,
}

pub(super) fn reads_a_state(block: &Block) -> bool {
    block.kind == "data" && [REMOTE_STATE, TFE_OUTPUTS].contains(&block.label(0))
}

pub(super) fn backend_block(module: &Module) -> Option<&Block> {
    let settings = module.blocks_of("terraform").flat_map(|settings| settings.body.blocks());
    settings.filter(|block| ["backend", "cloud"].contains(&block.kind.as_str())).last()
}

/// What is known in one module before anything is planned.
struct StaticScope<'a> {
    module: &'a Module,
    /// The module's folder, from the root module.
    folder: PathBuf,
    /// `None` if not even the defaults can be relied on.
    given: Option<BTreeMap<String, Value>>,
    workspace: &'a str,
    locals: RefCell<BTreeMap<String, Value>>,
    each: RefCell<Value>,
    environment: Environment,
}

impl<'a> StaticScope<'a> {
    fn new(
        module: &'a Module,
        folder: PathBuf,
        given: Option<BTreeMap<String, Value>>,
        workspace: &'a str,
    ) -> Self {
        let environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
        Self {
            module,
            folder,
            given,
            workspace,
            locals: RefCell::default(),
            each: RefCell::new(Value::UNKNOWN),
            environment,
        }
    }

    fn named(&self, object: &str, name: &str) -> Option<Value> {
        match (object, name) {
            ("var", _) => self.given.as_ref()?.get(name).cloned().or_else(|| {
                let block =
                    self.module.blocks_of("variable").find(|block| block.label(0) == name)?;
                evaluate(
                    &block.body.attribute("default")?.value,
                    &eval::EmptyScope,
                    &self.environment,
                )
                .ok()
            }),
            ("local", _) => {
                if let Some(known) = self.locals.borrow().get(name) {
                    return Some(known.clone());
                }
                // A local value that refers to itself finds this entry, which ends the recursion.
                self.locals.borrow_mut().insert(name.to_owned(), Value::UNKNOWN);
                let value =
                    self.value(&self.module.locals().find(|local| local.name == name)?.value);
                self.locals.borrow_mut().insert(name.to_owned(), value.clone());
                Some(value)
            }
            ("each", _) => self.each.borrow().get(name).cloned(),
            ("terraform" | "tofu", "workspace") => Some(self.workspace.into()),
            ("path", "module") => {
                Some(Path::new(".").join(&self.folder).display().to_string().into())
            }
            ("path", "root") => Some(".".into()),
            _ => None,
        }
    }

    fn value(&self, expression: &Expression) -> Value {
        let mut objects = BTreeMap::<String, BTreeMap<String, Value>>::new();
        for reference in eval::references(expression).into_iter().filter_map(words_of) {
            let [object, name, ..] = &reference[..] else { continue };
            let value = self.named(object, name).unwrap_or(Value::UNKNOWN);
            objects.entry(object.clone()).or_default().insert(name.clone(), value);
        }
        let scope =
            BTreeMap::from_iter(objects.into_iter().map(|(name, all)| (name, Value::object(all))));
        evaluate(expression, &scope, &self.environment).unwrap_or(Value::UNKNOWN)
    }

    /// Keeps the known pieces of a text that is not known as a whole.
    fn sketch(&self, expression: &Expression) -> Value {
        match &expression.kind {
            ExpressionKind::Operation(Operator::Template, parts) => {
                let piece = |part| self.value(part).as_str().unwrap_or(ANY).to_owned();
                String::from_iter(parts.iter().map(piece)).into()
            }
            ExpressionKind::Object(entries) => {
                let entry = |(key, value): &(_, _)| {
                    Some((self.value(key).as_str()?.to_owned(), self.sketch(value)))
                };
                entries
                    .iter()
                    .map(entry)
                    .collect::<Option<Vec<_>>>()
                    .map_or(Value::UNKNOWN, Value::object)
            }
            _ => self.value(expression),
        }
    }

    fn settings(&self, body: &Body) -> Value {
        let attributes =
            body.attributes().map(|setting| (setting.name.clone(), self.sketch(&setting.value)));
        Value::object(
            attributes
                .chain(body.blocks().map(|block| (block.kind.clone(), self.settings(&block.body)))),
        )
    }

    /// Calls `visit` for each instance of a block, or once if they are not known.
    fn for_each_instance(&self, block: &Block, mut visit: impl FnMut()) {
        let setting = |name| Some(self.value(&block.body.attribute(name)?.value));
        if setting("count")
            .is_some_and(|count| count.as_number().and_then(|count| count.to_usize()) == Some(0))
        {
            return;
        }
        let Some(all) = setting("for_each").filter(Value::is_collection) else { return visit() };
        let keyed = all
            .entries()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str().into(), value.clone()));
        let members = all.items().into_iter().flatten().map(|item| (item.clone(), item.clone()));
        for (key, value) in keyed.chain(members) {
            self.each.replace(Value::object([("key", key), ("value", value)]));
            visit();
        }
        self.each.replace(Value::UNKNOWN);
    }
}

/// Returns the state that a root module keeps, or `None` if it names no backend.
pub fn state_of(
    module: &Module,
    root: &Path,
    given: &BTreeMap<String, Value>,
    workspace: &str,
) -> Option<StateAddress> {
    let block = backend_block(module)?;
    let scope = StaticScope::new(module, PathBuf::new(), Some(given.clone()), workspace);
    let kind = if block.kind == "cloud" { "cloud" } else { block.label(0) };
    Some(StateAddress::of_backend(kind, &scope.settings(&block.body), workspace, root))
}

impl Survey {
    /// Returns what reads a state in a root module and in the local modules below it. `given` has the
    /// values of its variables, and is `None` if only Terragrunt knows them.
    pub fn readers_in(
        &self,
        side: Side,
        root: &Path,
        given: Option<BTreeMap<String, Value>>,
        workspace: &str,
    ) -> Vec<StateReader> {
        let mut found = Vec::new();
        if let Some(module) = self.module(side, root) {
            self.add_readers(
                (side, root),
                root,
                &StaticScope::new(module, PathBuf::new(), given, workspace),
                MAX_DEPTH,
                &mut found,
            );
        }
        found
    }

    fn add_readers(
        &self,
        (side, root): (Side, &Path),
        folder: &Path,
        scope: &StaticScope,
        depth: usize,
        found: &mut Vec<StateReader>,
    ) {
        for block in scope.module.blocks.iter().filter(|block| reads_a_state(block)) {
            let source = ["data", block.label(0), block.label(1)];
            let outputs =
                OutputsRead::of(&source, scope.module.blocks.iter().map(|block| &block.body));
            let place = block
                .span
                .place()
                .map(|place| folder.join(place.to_string()).display().to_string());
            scope.for_each_instance(block, || {
                let state =
                    StateAddress::read_by(block.label(0), &scope.settings(&block.body), root);
                found.push(StateReader {
                    name: source.join("."),
                    place: place.clone().unwrap_or_default(),
                    state,
                    outputs: outputs.clone(),
                });
            });
        }
        for call in scope.module.blocks.iter().filter_map(CallBlock::of).filter(|_| depth > 0) {
            let Some((source, called)) =
                call.local_source().and_then(|source| Some((source, self.called(folder, source)?)))
            else {
                continue;
            };
            let is_of_interest = |below: &&Path| {
                self.module(side, below)
                    .is_some_and(|module| module.blocks.iter().any(reads_a_state))
                    || self.changed.iter().any(|file| file.parent() == Some(below))
            };
            let Some(module) = self
                .module(side, &called)
                .filter(|_| self.with_callees(&called).iter().any(is_of_interest))
            else {
                continue;
            };
            scope.for_each_instance(call.0, || {
                let given = call
                    .inputs()
                    .map(|input| (input.name.clone(), scope.value(&input.value)))
                    .collect();
                let inner = StaticScope::new(
                    module,
                    scope.folder.join(source),
                    Some(given),
                    scope.workspace,
                );
                self.add_readers((side, root), &called, &inner, depth - 1, found);
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use tfprobe_config::load::ModuleFile;

    use super::*;

    fn read(expression: &str) -> OutputsRead {
        let file =
            ModuleFile::parse(Path::new(""), "main.tf", &format!("locals {{ a = {expression} }}"))
                .unwrap();
        OutputsRead::of(&["dependency", "net"], [&file.body].into_iter())
    }

    #[test]
    fn only_a_written_name_narrows_what_is_read() {
        let named = OutputsRead::Named(["a".to_owned(), "b".to_owned()].into());
        assert_eq!(
            read(
                r#"[dependency.net.outputs.a[0].x, dependency.net[local.k].outputs["b"], dependency.db.outputs]"#
            ),
            named
        );
        for whole in
            ["dependency.net.outputs", "dependency.net.outputs[local.k]", "values(dependency.net)"]
        {
            assert_eq!(read(whole), OutputsRead::Any, "{whole}");
        }
    }
}
