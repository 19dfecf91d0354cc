//! Which blocks depend on which, as an engine sees it before it has any value or instance.

use std::collections::{HashMap, HashSet, VecDeque};

use tfprobe_model::{Key, PathStep};

use super::definitions::{Definition, Definitions};
use super::name::{BlockAddress, BlockName, ModulePath};
use super::reference::{Traversal, references};
use crate::syntax::{Expression, ExpressionKind};

/// Steps into a value past this many are dropped, which ends a circle of local values.
const MAX_STEPS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A block. A module call stands for everything in the called module.
    Block(BlockAddress),
    /// What must be done before anything in a module, such as the call's `count` and `depends_on`.
    ModuleStart(ModulePath),
}

impl Node {
    pub fn block(&self) -> Option<&BlockAddress> {
        match self {
            Self::Block(address) => Some(address),
            Self::ModuleStart(_) => None,
        }
    }
}

#[derive(Default)]
pub struct DependencyGraph<'a> {
    modules: HashMap<ModulePath, &'a Definitions>,
    dependencies: HashMap<Node, Vec<Node>>,
    dependents: HashMap<Node, Vec<Node>>,
}

impl<'a> DependencyGraph<'a> {
    pub fn of(root: &'a Definitions) -> Self {
        let mut graph = Self::default();
        graph.modules.insert(ModulePath::default(), root);
        graph.add_module(&ModulePath::default(), root);
        graph
    }

    /// Records that `dependent` has to wait for `dependency`.
    pub fn add(&mut self, dependent: Node, dependency: Node) {
        self.dependents.entry(dependency.clone()).or_default().push(dependent.clone());
        self.dependencies.entry(dependent).or_default().push(dependency);
    }

    fn add_module(&mut self, path: &ModulePath, module: &'a Definitions) {
        // The called modules come first, because `resolve` looks at their outputs.
        for (call, child) in &module.children {
            self.modules.insert(path.child(call), child);
        }
        for (name, block) in &module.blocks {
            let whole = Node::Block(path.block(name.clone()));
            let called = match name {
                BlockName::Module(call) if module.children.contains_key(call) => {
                    Some(path.child(call))
                }
                _ => None,
            };
            let start = called.clone().map_or_else(|| whole.clone(), Node::ModuleStart);
            if let Some(call) = path.call() {
                self.add(Node::Block(call), whole);
                self.add(start.clone(), Node::ModuleStart(path.clone()));
            }
            for (argument, expression) in &block.arguments {
                let dependent = match &called {
                    Some(called) if Definition::is_setting(argument) => {
                        Node::Block(called.block(BlockName::Variable(argument.clone())))
                    }
                    _ => start.clone(),
                };
                for traversal in references(expression) {
                    if let Some((dependency, _)) = self.resolve(path, &traversal) {
                        self.add(dependent.clone(), Node::Block(dependency));
                    }
                }
            }
            if let Some(called) = called {
                self.add_module(&called, &module.children[name.label()]);
            }
        }
    }

    /// Returns every block of every module, in no particular order.
    pub fn blocks(&self) -> impl Iterator<Item = (BlockAddress, &'a Definition)> {
        self.modules.iter().flat_map(|(path, module)| {
            module.blocks.iter().map(|(name, block)| (path.block(name.clone()), block))
        })
    }

    pub fn module(&self, path: &ModulePath) -> Option<&'a Definitions> {
        self.modules.get(path).copied()
    }

    pub fn definition(&self, address: &BlockAddress) -> Option<&'a Definition> {
        self.modules.get(&address.module)?.blocks.get(&address.name)
    }

    /// Returns the block that a traversal in the module at `path` depends on, and the steps into
    /// that block's value. A traversal that names one output of a module depends on that output.
    pub fn resolve<'t>(
        &self,
        path: &ModulePath,
        traversal: &'t Traversal,
    ) -> Option<(BlockAddress, &'t [PathStep])> {
        let (name, steps) = traversal.block()?;
        if let BlockName::Module(call) = &name {
            let called = path.child(call);
            // The key of an instance stands before the name of the output, and may be spelt like one.
            let block = self.module(path).and_then(|module| module.call(call));
            let position = usize::from(block.is_some_and(|block| block.repetition().is_some()));
            if let Some(PathStep::Key(output)) = steps.get(position)
                && self.module(&called).is_some_and(|child| child.output(output).is_some())
            {
                let output = called.block(BlockName::Output(output.clone()));
                return Some((output, &steps[position + 1..]));
            }
        }
        Some((path.block(name), steps))
    }

    pub fn direct_dependencies_of(&self, node: &Node) -> &[Node] {
        self.dependencies.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn direct_dependents_of(&self, node: &Node) -> &[Node] {
        self.dependents.get(node).map_or(&[], Vec::as_slice)
    }

    /// Returns the instances of a resource that a block names, if it names each by a literal key.
    pub fn keys_named(&self, block: &BlockAddress, resource: &BlockAddress) -> Option<Vec<Key>> {
        let expressions = match &block.name {
            BlockName::Variable(_) => vec![self.value_of(block)?.1],
            _ => {
                self.definition(block)?.arguments.values().map(|expression| &**expression).collect()
            }
        };
        let key = |traversal: Traversal| {
            let (name, steps) = traversal.block()?;
            (name == resource.name).then(|| steps.first().map(Key::from))
        };
        expressions.into_iter().flat_map(references).filter_map(key).collect()
    }

    /// Returns the nodes and their transitive dependencies. Skips and updates `seen`.
    pub fn dependencies_of(&self, mut nodes: Vec<Node>, seen: &mut HashSet<Node>) -> Vec<Node> {
        let mut found = Vec::new();
        while let Some(node) = nodes.pop() {
            if seen.insert(node.clone()) {
                nodes.extend_from_slice(self.direct_dependencies_of(&node));
                found.push(node);
            }
        }
        found
    }

    /// Returns the nodes and their transitive dependents, the nearest first.
    pub fn dependents_of(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<Node> {
        let mut pending = VecDeque::from_iter(nodes);
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        while let Some(node) = pending.pop_front() {
            if seen.insert(node.clone()) {
                pending.extend(self.dependents.get(&node).into_iter().flatten().cloned());
                found.push(node);
            }
        }
        found
    }

    /// Returns the resources and data sources whose values go into an expression in the module at
    /// `path`, each with the steps into its value. Local values, variables and outputs are followed
    /// to what they hold. The nearest resource comes first.
    pub fn resources_behind(
        &self,
        path: &ModulePath,
        expression: &'a Expression,
    ) -> Vec<(BlockAddress, Vec<PathStep>)> {
        let mut pending = VecDeque::from([(path.clone(), expression, Vec::new())]);
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        while let Some((path, expression, steps)) = pending.pop_front() {
            for traversal in references_of_part(expression, &steps) {
                let Some((address, steps)) = self.resolve(&path, &traversal) else { continue };
                let steps = steps[..steps.len().min(MAX_STEPS)].to_vec();
                if !seen.insert((address.clone(), steps.clone())) {
                    continue;
                }
                match &address.name {
                    BlockName::Resource { .. } => found.push((address, steps)),
                    BlockName::Module(call) => {
                        let called = address.module.child(call);
                        let outputs = self.modules.get(&called).into_iter();
                        for (_, output) in outputs.flat_map(|child| child.outputs()) {
                            let value = output.get("value");
                            pending.extend(value.map(|value| (called.clone(), &**value, vec![])));
                        }
                    }
                    _ => {
                        let value = self.value_of(&address);
                        pending.extend(value.map(|(path, value)| (path, value, steps)));
                    }
                }
            }
        }
        found
    }

    /// Returns the expression of a local value or an output, or the one that a call gives to a
    /// variable, with the module in which that expression stands.
    fn value_of(&self, address: &BlockAddress) -> Option<(ModulePath, &'a Expression)> {
        if let BlockName::Variable(name) = &address.name {
            let call = address.module.call()?;
            let given = self.definition(&call)?.get(name)?;
            return Some((call.module, given));
        }
        Some((address.module.clone(), self.definition(address)?.get("value")?))
    }
}

/// Returns the references behind the part of an expression's value that `steps` lead to. Where the
/// source does not show that part by itself, they are the references of the whole expression.
fn references_of_part(expression: &Expression, steps: &[PathStep]) -> Vec<Traversal> {
    if let Some(mut traversal) = Traversal::of(expression) {
        traversal.steps.extend_from_slice(steps);
        return vec![traversal];
    }
    if let ExpressionKind::Object(entries) = &expression.kind
        && let Some((step, rest)) = steps.split_first()
        && let Some((_, value)) =
            entries.iter().rfind(|(key, _)| Traversal::literal_step(key).as_ref() == Some(step))
    {
        return references_of_part(value, rest);
    }
    references(expression)
}
