//! Follows a secret backwards, from an expression to the literals and root variables that feed it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Operator, SPLAT_ITEM};
use tfprobe_model::Value;

use super::modules::ModuleTree;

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

/// The way to the parts of a value that are secret. An empty one means all of it.
pub(super) type Selector = Vec<SelectorStep>;

impl SelectorStep {
    fn of(key: &Expression) -> Self {
        key.as_literal().and_then(scalar_text).map_or(Self::Any, Self::Key)
    }

    pub fn admits(&self, key: &str) -> bool {
        !matches!(self, Self::Key(wanted) if wanted != key)
    }

    /// What is left of `selector` for an item of a list. A name goes on to every item, because a
    /// schema's way into nested blocks has no index.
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
pub(super) enum Relation {
    /// It goes to a variable whose declaration is not at hand.
    Unknown,
    /// It goes into a setting that no plan prints, and that may hold a credential.
    Private,
    /// It goes into a setting whose name says that it is a credential.
    Credential,
    /// The secret is computed from it.
    Ingredient,
    /// It is the secret.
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
    /// The scope of a top-level block's arguments.
    pub fn of(folder: &'a Path, block: &'a Block) -> Self {
        Self { folder, innermost: None }.repeated("each", block)
    }

    /// The scope inside a nested block, which may be `dynamic`.
    pub fn inside(&self, block: &'a Block) -> Self {
        let iterator = block.body.attribute("iterator").map(|it| &it.value.kind);
        match iterator {
            _ if block.kind != "dynamic" => self.clone(),
            Some(ExpressionKind::Variable(name)) => self.repeated(name, block),
            _ => self.repeated(block.label(0), block),
        }
    }

    fn repeated(&self, name: &'a str, block: &'a Block) -> Self {
        let for_each = block.body.attribute("for_each");
        for_each.map_or_else(|| self.clone(), |it| self.with(name, &it.value, true))
    }

    pub fn with(&self, name: &'a str, collection: &'a Expression, is_pair: bool) -> Self {
        let binding = Binding { name, collection, is_pair, outer: self.clone() };
        Self { folder: self.folder, innermost: Some(Rc::new(binding)) }
    }

    fn binding(&self, name: &str) -> Option<&Binding<'a>> {
        std::iter::successors(self.innermost.as_deref(), |it| it.outer.innermost.as_deref())
            .find(|it| it.name == name)
    }
}

type Sources<'a> = Vec<(Scope<'a>, &'a Expression)>;

#[derive(Default)]
pub(super) struct Flow<'a> {
    /// What gives a value to each `local.x`, `var.x`, `output.x` and `TYPE.NAME.ARGUMENT` of a module.
    sources: HashMap<(&'a Path, String), Sources<'a>>,
    pub callees: BTreeMap<(&'a Path, &'a str), BTreeSet<&'a Path>>,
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
            let (first, second) = (block.label(0), block.label(1));
            for attribute in block.body.attributes() {
                let name = attribute.name.as_str();
                let given = match (block.kind.as_str(), name) {
                    ("locals", _) => vec![(folder, format!("local.{name}"))],
                    ("variable", "default") => vec![(folder, format!("var.{first}"))],
                    ("output", "value") => {
                        flow.outputs.entry(folder).or_default().insert(first);
                        vec![(folder, format!("output.{first}"))]
                    }
                    ("module", _) => {
                        let callees = flow.callees[&(folder, first)].iter();
                        callees.map(|callee| (*callee, format!("var.{name}"))).collect()
                    }
                    ("resource", _) => vec![(folder, format!("{first}.{second}.{name}"))],
                    (kind @ ("data" | "ephemeral"), _) => {
                        vec![(folder, format!("{kind}.{first}.{second}.{name}"))]
                    }
                    _ => Vec::new(),
                };
                for name in given {
                    let source = (Scope::of(folder, block), &attribute.value);
                    flow.sources.entry(name).or_default().push(source);
                }
            }
        }
        flow
    }

    /// Says that these parts of the expression's value are secret.
    pub fn mark(
        &mut self,
        scope: &Scope<'a>,
        it: &'a Expression,
        parts: &[SelectorStep],
        how: Relation,
    ) {
        let followed = self.followed.entry(it).or_default();
        let length = if followed.len() < MAX_SELECTORS { parts.len().min(MAX_STEPS) } else { 0 };
        if followed.insert((parts[..length].to_vec(), how)) {
            self.pending.push((scope.clone(), it, parts[..length].to_vec(), how));
        }
    }

    pub fn mark_variable(
        &mut self,
        folder: &'a Path,
        name: &str,
        parts: &[SelectorStep],
        how: Relation,
    ) {
        if folder.as_os_str().is_empty() {
            self.root_variables.insert((name.to_owned(), parts.to_vec(), how));
        }
        self.mark_named(folder, format!("var.{name}"), parts, how);
    }

    fn mark_named(
        &mut self,
        folder: &'a Path,
        name: String,
        parts: &[SelectorStep],
        how: Relation,
    ) {
        for (scope, source) in self.sources.get(&(folder, name)).cloned().unwrap_or_default() {
            self.mark(&scope, source, parts, how);
        }
    }

    /// Follows everything that has been marked to its ends.
    pub fn run(&mut self) {
        while let Some((scope, expression, parts, how)) = self.pending.pop() {
            self.follow(&scope, expression, &parts, how);
        }
    }

    fn follow(
        &mut self,
        scope: &Scope<'a>,
        it: &'a Expression,
        parts: &[SelectorStep],
        how: Relation,
    ) {
        let (rest, derived) = (parts.get(1..).unwrap_or_default(), how.min(Relation::Ingredient));
        match &it.kind {
            ExpressionKind::Literal(_) => self.literals.push((it, how)),
            ExpressionKind::Variable(name) => self.follow_name(scope, name, parts, how),
            ExpressionKind::Tuple(items) => {
                for (index, item) in items.iter().enumerate() {
                    if let Some(rest) = SelectorStep::for_item(parts, index) {
                        self.mark(scope, item, rest, how);
                    }
                }
            }
            ExpressionKind::Object(entries) => {
                for (key, value) in entries {
                    match (SelectorStep::of(key), parts.first()) {
                        (SelectorStep::Key(key), Some(step)) if !step.admits(&key) => continue,
                        (_, Some(_)) => {}
                        (SelectorStep::Key(_), None) => self.keys.push((key, how)),
                        (SelectorStep::Any, None) => self.mark(scope, key, &[], derived),
                    }
                    self.mark(scope, value, rest, how);
                }
            }
            ExpressionKind::For(each) => {
                let inner = scope.with(&each.value_name, &each.collection, false);
                self.mark(&inner, &each.value, rest, how);
                if let Some(key) = each.key.as_ref().filter(|_| parts.is_empty()) {
                    self.mark(&inner, key, &[], derived);
                }
            }
            ExpressionKind::Splat(splat) => {
                self.mark(&scope.with(SPLAT_ITEM, &splat.source, false), &splat.each, rest, how);
            }
            ExpressionKind::Operation(operator, operands) => {
                let function = function_name(it).unwrap_or_default();
                let selects = matches!(operator, Operator::Attribute | Operator::Index)
                    || matches!(function, "lookup" | "element");
                let (operands, parts, how) = match &operands[..] {
                    // What chooses a secret is not a part of it.
                    [collection, key, default @ ..] if selects => {
                        let step = if function == "element" {
                            SelectorStep::Any
                        } else {
                            SelectorStep::of(key)
                        };
                        self.mark(scope, collection, &[&[step], parts].concat(), how);
                        (default, parts, how)
                    }
                    [_, results @ ..] if *operator == Operator::Conditional => {
                        (results, parts, how)
                    }
                    _ if matches!(function, "file" | "filebase64") => {
                        return self.reads.push((scope.folder, it, how));
                    }
                    all if KEEPS_SHAPE.contains(&function) => (all, parts, how),
                    all => (all, &[][..], derived),
                };
                operands.iter().for_each(|operand| self.mark(scope, operand, parts, how));
            }
        }
    }

    fn follow_name(
        &mut self,
        scope: &Scope<'a>,
        name: &str,
        parts: &[SelectorStep],
        how: Relation,
    ) {
        let folder = scope.folder;
        if let Some(Binding { collection, is_pair, outer, .. }) = scope.binding(name) {
            let within = match parts {
                [first, ..] if *is_pair && !first.admits("value") => return,
                [_, rest @ ..] if *is_pair => rest,
                all => all,
            };
            return self.mark(outer, collection, &[&[SelectorStep::Any], within].concat(), how);
        }
        let [SelectorStep::Key(second), rest @ ..] = parts else { return };
        match (name, rest) {
            ("var", _) => self.mark_variable(folder, second, rest, how),
            ("local", _) => self.mark_named(folder, format!("local.{second}"), rest, how),
            ("module", _) => {
                let callees = self.callees.get(&(folder, second.as_str())).cloned();
                for callee in callees.unwrap_or_default() {
                    let outputs = self.outputs.get(callee).cloned().unwrap_or_default();
                    let is_output =
                        matches!(rest, [SelectorStep::Key(it), ..] if outputs.contains(&**it));
                    // What is not the name of an output is the key of an instance.
                    let steps = rest.get(usize::from(!is_output)..).unwrap_or_default();
                    for output in outputs {
                        if steps.first().is_none_or(|step| step.admits(output)) {
                            let within = steps.get(1..).unwrap_or_default();
                            self.mark_named(callee, format!("output.{output}"), within, how);
                        }
                    }
                }
            }
            ("data" | "ephemeral", [SelectorStep::Key(third), rest @ ..]) => {
                self.mark_argument(folder, &format!("{name}.{second}.{third}"), rest, how);
            }
            _ => self.mark_argument(folder, &format!("{name}.{second}"), rest, how),
        }
    }

    /// An attribute of a resource is taken to come from the argument of the same name. The key of
    /// an instance may stand before that name.
    fn mark_argument(
        &mut self,
        folder: &'a Path,
        block: &str,
        parts: &[SelectorStep],
        how: Relation,
    ) {
        for (at, step) in parts.iter().enumerate().take(2) {
            if let SelectorStep::Key(argument) = step {
                let (name, how) = (format!("{block}.{argument}"), how.min(Relation::Ingredient));
                self.mark_named(folder, name, &parts[at + 1..], how);
            }
        }
    }
}

pub(super) fn function_name(expression: &Expression) -> Option<&str> {
    match &expression.kind {
        ExpressionKind::Operation(Operator::Call { name, .. }, _) => {
            Some(name.strip_prefix("core::").unwrap_or(name))
        }
        _ => None,
    }
}
