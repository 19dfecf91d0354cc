//! The edits between two sources, and which of them lie behind an expression.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use tfprobe_config::syntax::{Expression, Span};
use tfprobe_config::tree::{
    BlockAddress, BlockName, Definition, Definitions, DependencyGraph, ModulePath, Node,
    ResourceMode, references,
};
use tfprobe_model::Value;

use crate::hash::hash_of_expression;

/// A changed argument, or a block that comes or goes. A module that is called twice has it once.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Edit {
    folder: String,
    block: BlockName,
    argument: Option<String>,
    place: String,
}

pub(super) struct Edits<'a> {
    pub graph: DependencyGraph<'a>,
    by_block: HashMap<BlockAddress, Vec<Edit>>,
    tried: BTreeSet<Edit>,
    /// The named values and data sources behind all that has been marked as tried.
    visited: HashSet<BlockAddress>,
}

/// Whether an argument is written otherwise in one block than in the other.
pub(super) fn is_rewritten(blocks: [&Definition; 2], argument: &str) -> bool {
    let [before, after] =
        blocks.map(|block| block.get(argument).map(|written| hash_of_expression(written)));
    before != after
}

pub(super) fn place_of(span: Option<&Span>) -> String {
    span.and_then(Span::place).map(|place| place.to_string()).unwrap_or_default()
}

/// Returns the blocks behind an expression that `follows` accepts, the nearest first. It skips and
/// updates `seen`.
pub(super) fn behind(
    graph: &DependencyGraph,
    module: &ModulePath,
    expression: &Expression,
    seen: &mut HashSet<BlockAddress>,
    follows: impl Fn(&BlockName) -> bool,
) -> Vec<BlockAddress> {
    let named = references(expression)
        .into_iter()
        .filter_map(|traversal| Some(graph.resolve(module, &traversal)?.0));
    let mut waiting = VecDeque::from_iter(named);
    let mut found = Vec::new();
    while let Some(address) = waiting.pop_front() {
        if follows(&address.name) && seen.insert(address.clone()) {
            let upstream = graph.direct_dependencies_of(&Node::Block(address.clone()));
            waiting.extend(upstream.iter().filter_map(Node::block).cloned());
            found.push(address);
        }
    }
    found
}

impl<'a> Edits<'a> {
    /// Each side is a root module with the values of its variables.
    pub fn between(
        (old, old_values): (&Definitions, &BTreeMap<String, Value>),
        (new, new_values): (&'a Definitions, &BTreeMap<String, Value>),
    ) -> Self {
        let (by_block, tried, visited) = Default::default();
        let mut edits = Self { graph: DependencyGraph::of(new), by_block, tried, visited };
        let root = ModulePath::default();
        edits.add_module(&root, old, new);
        for (name, block) in new.variables() {
            let address = root.block(BlockName::Variable(name.to_owned()));
            let differs = old_values
                .get(name)
                .zip(new_values.get(name))
                .is_some_and(|(was, is)| !was.has_same_content(is));
            if differs && !edits.by_block.contains_key(&address) {
                edits.add(address, new, None, block.span.as_ref());
            }
        }
        edits
    }

    fn add(
        &mut self,
        address: BlockAddress,
        module: &Definitions,
        argument: Option<&String>,
        span: Option<&Span>,
    ) {
        let edit = Edit {
            folder: module.folder.clone(),
            block: address.name.clone(),
            argument: argument.cloned(),
            place: place_of(span),
        };
        // The argument of a call is the value of a variable in the called module.
        let holder = match (&address.name, argument) {
            (BlockName::Module(call), Some(name))
                if module
                    .children
                    .get(call)
                    .is_some_and(|child| child.variable(name).is_some()) =>
            {
                address.module.child(call).block(BlockName::Variable(name.clone()))
            }
            _ => address,
        };
        self.by_block.entry(holder).or_default().push(edit);
    }

    fn add_module(&mut self, path: &ModulePath, old: &Definitions, new: &Definitions) {
        for name in BTreeSet::from_iter(old.blocks.keys().chain(new.blocks.keys())) {
            let address = || path.block(name.clone());
            match (old.blocks.get(name), new.blocks.get(name)) {
                (Some(was), Some(is)) => {
                    for argument in
                        BTreeSet::from_iter(was.arguments.keys().chain(is.arguments.keys()))
                    {
                        if is_rewritten([was, is], argument) {
                            let span =
                                is.get(argument).map(|written| &written.span).or(is.span.as_ref());
                            self.add(address(), new, Some(argument), span);
                        }
                    }
                }
                (was, is) => {
                    self.add(address(), new, None, is.or(was).and_then(|block| block.span.as_ref()))
                }
            }
        }
        for (call, child) in &new.children {
            if let Some(earlier) = old.children.get(call) {
                self.add_module(&path.child(call), earlier, child);
            }
        }
    }

    /// Returns the named values and data sources behind an expression.
    fn behind(
        &self,
        module: &ModulePath,
        expression: &Expression,
        seen: &mut HashSet<BlockAddress>,
    ) -> Vec<BlockAddress> {
        behind(&self.graph, module, expression, seen, |name| {
            name.resource_mode() != Some(ResourceMode::Managed)
        })
    }

    /// Returns the place of the nearest edit that leads to an argument, or else of the argument.
    pub fn place_behind(
        &self,
        address: &BlockAddress,
        block: &Definition,
        argument: &str,
    ) -> String {
        let of = |address: &BlockAddress| self.by_block.get(address).into_iter().flatten();
        let written = block.get(argument);
        let own = of(address)
            .find(|edit| edit.argument.as_deref().is_none_or(|edited| edited == argument));
        let upstream = written
            .map(|written| self.behind(&address.module, written, &mut HashSet::new()))
            .unwrap_or_default();
        match own.or_else(|| upstream.iter().flat_map(of).next()) {
            Some(edit) => edit.place.clone(),
            None => place_of(written.map(|written| &written.span).or(block.span.as_ref())),
        }
    }

    /// Marks the edits of a block that the engine has planned.
    pub fn mark_block(&mut self, address: &BlockAddress) {
        self.tried.extend(self.by_block.get(address).into_iter().flatten().cloned());
    }

    /// Marks the edits behind an expression whose value differs between the sides.
    pub fn mark_behind(&mut self, module: &ModulePath, expression: &Expression) {
        let mut seen = std::mem::take(&mut self.visited);
        for address in self.behind(module, expression, &mut seen) {
            self.mark_block(&address);
        }
        self.visited = seen;
    }

    /// Returns how many edits were tried, and how many are inert.
    pub fn counts(&self) -> (usize, usize) {
        let all = BTreeSet::from_iter(self.by_block.values().flatten());
        (self.tried.len(), all.len() - self.tried.len())
    }
}
