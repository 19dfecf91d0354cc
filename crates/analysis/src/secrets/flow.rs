//! Follows a secret backwards, from an expression to the literals and root variables that feed it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Operator, SPLAT_ITEM};
use tfprobe_config::tree::{BlockName, ModuleTree, Reference, function_name};
use tfprobe_model::Value;

/// A longer selector is cut short, and an expression that is asked for more parts is taken whole.
/// Both hide more than is needed, and keep the work linear.
const MAX_STEPS: usize = 8;
const MAX_SELECTORS: usize = 32;
/// Functions whose result has the shape of each argument.
const KEEPS_SHAPE: [&str; 10] = [
    "sensitive",
    "nonsensitive",
    "ephemeralasnull",
    "try",
    "coalesce",
    "merge",
    "tomap",
    "tolist",
    "tostring",
    "tonumber",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum SelectorStep {
    /// A key, or an index in digits.
    Key(String),
    Any,
}

/// The way to the parts of a value that are secret. An empty selector means the whole value.
pub(super) type Selector = Vec<SelectorStep>;

impl SelectorStep {
    fn of(key: &Expression) -> Self {
        key.as_literal().and_then(scalar_text).map_or(Self::Any, Self::Key)
    }

    pub fn admits(&self, key: &str) -> bool {
        !matches!(self, Self::Key(wanted) if wanted != key)
    }

    /// Returns what is left of `selector` for an item of a list. A name goes on to every item,
    /// because a schema's way into nested blocks has no index.
    pub fn for_item(selector: &[Self], index: usize) -> Option<&[Self]> {
        match selector {
            [Self::Key(key), ..] if key.parse::<usize>().is_err() => Some(selector),
            [step, rest @ ..] => step.admits(&index.to_string()).then_some(rest),
            [] => Some(selector),
        }
    }
}

pub(super) fn scalar_text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}

/// How a value is related to a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    /// The value goes to a variable whose declaration is not at hand.
    Unknown,
    /// The value goes into a setting that no plan prints, and that may hold a credential.
    Private,
    /// The value goes into a setting whose name says that it is a credential.
    Credential,
    /// The secret is computed from the value.
    Ingredient,
    /// The value is the secret.
    Same,
}

/// Where an expression stands: its module, and the names that loops around it bind.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub folder: &'a Path,
    innermost: Option<Rc<Binding<'a>>>,
}

struct Binding<'a> {
    name: &'a str,
    collection: &'a Expression,
    /// Whether the item is `NAME.value`, as for `each`, and not `NAME` itself.
    is_pair: bool,
    outer: Scope<'a>,
}

impl<'a> Scope<'a> {
    /// Returns the scope of a top-level block's arguments.
    pub fn of(folder: &'a Path, block: &'a Block) -> Self {
        Self { folder, innermost: None }.repeated("each", block)
    }

    /// Returns the scope inside a nested block, which may be `dynamic`.
    pub fn inside(&self, block: &'a Block) -> Self {
        let iterator = block.body.attribute("iterator").map(|iterator| &iterator.value.kind);
        match iterator {
            _ if block.kind != "dynamic" => self.clone(),
            Some(ExpressionKind::Variable(name)) => self.repeated(name, block),
            _ => self.repeated(block.label(0), block),
        }
    }

    fn repeated(&self, name: &'a str, block: &'a Block) -> Self {
        let for_each = block.body.attribute("for_each");
        for_each.map_or_else(|| self.clone(), |for_each| self.with(name, &for_each.value, true))
    }

    pub fn with(&self, name: &'a str, collection: &'a Expression, is_pair: bool) -> Self {
        let binding = Binding { name, collection, is_pair, outer: self.clone() };
        Self { folder: self.folder, innermost: Some(Rc::new(binding)) }
    }

    fn binding(&self, name: &str) -> Option<&Binding<'a>> {
        std::iter::successors(self.innermost.as_deref(), |binding| {
            binding.outer.innermost.as_deref()
        })
        .find(|binding| binding.name == name)
    }
}

/// A place that a value can be read from: a module's folder, a block in that module, and for a
/// resource one of its arguments.
type Slot<'a> = (&'a Path, BlockName, Option<String>);

#[derive(Default)]
pub(super) struct Flow<'a> {
    /// The expressions that give each slot its value.
    sources: HashMap<Slot<'a>, Vec<(Scope<'a>, &'a Expression)>>,
    pub callees: BTreeMap<(&'a Path, &'a str), BTreeSet<&'a Path>>,
    /// The calls that have `for_each`, by their module's folder and their name.
    keyed_calls: HashSet<(&'a Path, &'a str)>,
    outputs: HashMap<&'a Path, BTreeSet<&'a str>>,
    pending: Vec<(Scope<'a>, &'a Expression, Selector, Relation)>,
    followed: HashMap<*const Expression, HashSet<(Selector, Relation)>>,
    pub literals: Vec<(&'a Expression, Relation)>,
    /// The literal keys of secret maps and objects.
    pub keys: Vec<(&'a Expression, Relation)>,
    /// Calls that read a secret from a file, with their module's folder.
    pub reads: Vec<(&'a Path, &'a Expression, Relation)>,
    pub root_variables: BTreeSet<(String, Selector, Relation)>,
}

impl<'a> Flow<'a> {
    pub fn new(tree: &'a ModuleTree) -> Self {
        let mut flow = Self { callees: tree.callees(), ..Self::default() };
        for (folder, block) in tree.blocks() {
            let declared = BlockName::declared_by(block);
            if block.kind == "module" && block.body.attribute("for_each").is_some() {
                flow.keyed_calls.insert((folder, block.label(0)));
            }
            for attribute in block.body.attributes() {
                let argument = || attribute.name.clone();
                let slots = match (&declared, attribute.name.as_str()) {
                    (None, _) if block.kind == "locals" => {
                        vec![(folder, BlockName::Local(argument()), None)]
                    }
                    (Some(name @ BlockName::Variable(_)), "default") => {
                        vec![(folder, name.clone(), None)]
                    }
                    (Some(name @ BlockName::Output(_)), "value") => {
                        flow.outputs.entry(folder).or_default().insert(block.label(0));
                        vec![(folder, name.clone(), None)]
                    }
                    (Some(BlockName::Module(_)), _) => {
                        let callees = flow.callees[&(folder, block.label(0))].iter();
                        callees
                            .map(|callee| (*callee, BlockName::Variable(argument()), None))
                            .collect()
                    }
                    (Some(name @ BlockName::Resource { .. }), _) => {
                        vec![(folder, name.clone(), Some(argument()))]
                    }
                    _ => Vec::new(),
                };
                for slot in slots {
                    let source = (Scope::of(folder, block), &attribute.value);
                    flow.sources.entry(slot).or_default().push(source);
                }
            }
        }
        flow
    }

    /// Says that these parts of the expression's value are secret.
    pub fn mark(
        &mut self,
        scope: &Scope<'a>,
        expression: &'a Expression,
        parts: &[SelectorStep],
        relation: Relation,
    ) {
        let followed = self.followed.entry(expression).or_default();
        let length = if followed.len() < MAX_SELECTORS { parts.len().min(MAX_STEPS) } else { 0 };
        if followed.insert((parts[..length].to_vec(), relation)) {
            self.pending.push((scope.clone(), expression, parts[..length].to_vec(), relation));
        }
    }

    pub fn mark_variable(
        &mut self,
        folder: &'a Path,
        name: &str,
        parts: &[SelectorStep],
        relation: Relation,
    ) {
        if folder.as_os_str().is_empty() {
            self.root_variables.insert((name.to_owned(), parts.to_vec(), relation));
        }
        self.mark_slot(&(folder, BlockName::Variable(name.to_owned()), None), parts, relation);
    }

    fn mark_slot(&mut self, slot: &Slot<'a>, parts: &[SelectorStep], relation: Relation) {
        for (scope, source) in self.sources.get(slot).cloned().unwrap_or_default() {
            self.mark(&scope, source, parts, relation);
        }
    }

    /// Follows everything that has been marked to its ends.
    pub fn run(&mut self) {
        while let Some((scope, expression, parts, relation)) = self.pending.pop() {
            self.follow(&scope, expression, &parts, relation);
        }
    }

    fn follow(
        &mut self,
        scope: &Scope<'a>,
        expression: &'a Expression,
        parts: &[SelectorStep],
        relation: Relation,
    ) {
        let rest = parts.get(1..).unwrap_or_default();
        let derived = relation.min(Relation::Ingredient);
        match &expression.kind {
            ExpressionKind::Literal(_) => self.literals.push((expression, relation)),
            ExpressionKind::Variable(name) => self.follow_name(scope, name, parts, relation),
            ExpressionKind::Tuple(items) => {
                for (index, item) in items.iter().enumerate() {
                    if let Some(rest) = SelectorStep::for_item(parts, index) {
                        self.mark(scope, item, rest, relation);
                    }
                }
            }
            ExpressionKind::Object(entries) => {
                for (key, value) in entries {
                    match (SelectorStep::of(key), parts.first()) {
                        (SelectorStep::Key(key), Some(step)) if !step.admits(&key) => continue,
                        (_, Some(_)) => {}
                        (SelectorStep::Key(_), None) => self.keys.push((key, relation)),
                        (SelectorStep::Any, None) => self.mark(scope, key, &[], derived),
                    }
                    self.mark(scope, value, rest, relation);
                }
            }
            ExpressionKind::For(each) => {
                let inner = scope.with(&each.value_name, &each.collection, false);
                self.mark(&inner, &each.value, rest, relation);
                if let Some(key) = each.key.as_ref()
                    && parts.is_empty()
                {
                    self.mark(&inner, key, &[], derived);
                }
            }
            ExpressionKind::Splat(splat) => {
                self.mark(
                    &scope.with(SPLAT_ITEM, &splat.source, false),
                    &splat.each,
                    rest,
                    relation,
                );
            }
            ExpressionKind::Operation(operator, operands) => {
                let function = function_name(expression).unwrap_or_default();
                let selects = matches!(operator, Operator::Attribute | Operator::Index)
                    || matches!(function, "lookup" | "element");
                let (operands, parts, relation) = match &operands[..] {
                    // What chooses a secret is not a part of it.
                    [collection, key, default @ ..] if selects => {
                        let step = if function == "element" {
                            SelectorStep::Any
                        } else {
                            SelectorStep::of(key)
                        };
                        self.mark(scope, collection, &[&[step], parts].concat(), relation);
                        (default, parts, relation)
                    }
                    [_, results @ ..] if *operator == Operator::Conditional => {
                        (results, parts, relation)
                    }
                    _ if matches!(function, "file" | "filebase64") => {
                        return self.reads.push((scope.folder, expression, relation));
                    }
                    all if KEEPS_SHAPE.contains(&function) => (all, parts, relation),
                    all => (all, &[][..], derived),
                };
                operands.iter().for_each(|operand| self.mark(scope, operand, parts, relation));
            }
        }
    }

    fn follow_name(
        &mut self,
        scope: &Scope<'a>,
        name: &str,
        parts: &[SelectorStep],
        relation: Relation,
    ) {
        let folder = scope.folder;
        if let Some(Binding { collection, is_pair, outer, .. }) = scope.binding(name) {
            // The items of a set are the keys of the instances, which every plan prints.
            if name == "each" && function_name(collection) == Some("toset") {
                return;
            }
            let within = match parts {
                [first, ..] if *is_pair && !first.admits("value") => return,
                [_, rest @ ..] if *is_pair => rest,
                all => all,
            };
            return self.mark(
                outer,
                collection,
                &[&[SelectorStep::Any], within].concat(),
                relation,
            );
        }
        let word = |position: usize| match position.checked_sub(1).map(|step| parts.get(step)) {
            None => name,
            Some(Some(SelectorStep::Key(word))) => word,
            Some(_) => "",
        };
        let (Reference::Block(block), used) = Reference::read(word) else { return };
        let Some(rest) = parts.get(used - 1..) else { return };
        match &block {
            BlockName::Variable(name) => self.mark_variable(folder, name, rest, relation),
            BlockName::Module(call) => self.mark_outputs(folder, call, rest, relation),
            BlockName::Resource { .. } => self.mark_argument(folder, &block, rest, relation),
            _ => self.mark_slot(&(folder, block, None), rest, relation),
        }
    }

    /// Marks the outputs that `parts` select in the value of a module call.
    fn mark_outputs(
        &mut self,
        folder: &'a Path,
        call: &str,
        parts: &[SelectorStep],
        relation: Relation,
    ) {
        for callee in self.callees.get(&(folder, call)).cloned().unwrap_or_default() {
            let outputs = self.outputs.get(callee).cloned().unwrap_or_default();
            let is_output =
                matches!(parts, [SelectorStep::Key(key), ..] if outputs.contains(&**key));
            // The key of an instance may be spelt like an output. Both readings then count, because
            // a file's twin may have the same call without `for_each`.
            let is_key = !is_output || self.keyed_calls.contains(&(folder, call));
            let after_key = parts.get(1..).unwrap_or_default();
            for steps in is_output.then_some(parts).into_iter().chain(is_key.then_some(after_key)) {
                for output in &outputs {
                    if steps.first().is_none_or(|step| step.admits(output)) {
                        let slot = (callee, BlockName::Output((*output).to_owned()), None);
                        self.mark_slot(&slot, steps.get(1..).unwrap_or_default(), relation);
                    }
                }
            }
        }
    }

    /// Marks the argument that an attribute of a resource comes from. An attribute of a resource is
    /// taken to come from the argument of the same name. The key of an instance may stand before
    /// that name.
    fn mark_argument(
        &mut self,
        folder: &'a Path,
        block: &BlockName,
        parts: &[SelectorStep],
        relation: Relation,
    ) {
        for (at, step) in parts.iter().enumerate().take(2) {
            if let SelectorStep::Key(argument) = step {
                let slot = (folder, block.clone(), Some(argument.clone()));
                self.mark_slot(&slot, &parts[at + 1..], relation.min(Relation::Ingredient));
            }
        }
    }
}
