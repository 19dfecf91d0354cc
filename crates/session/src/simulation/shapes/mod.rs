//! Finds the shape in which a configuration uses each object and each root variable, by following
//! every use back through the expressions, local values and modules that lead to it.

mod operands;
#[cfg(test)]
mod tests;
mod typed;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tfprobe_config::eval::{Environment, TypeConstraint};
use tfprobe_config::syntax::{Expression, ExpressionKind, SPLAT_ITEM};
use tfprobe_config::tree::{
    BlockAddress, BlockName, Definition, Definitions, DependencyGraph, ModulePath, ResourceMode,
    Traversal,
};
use tfprobe_model::{PathStep, Type};
use tfprobe_simulator::{Argument, Shape};

use self::typed::{argument_shape, conformed};

/// No list is invented with more items than this.
pub const MAX_LENGTH: usize = 100;
/// A value is looked at again at most this often, which ends a circle of local values.
const MAX_VISITS: usize = 40;

/// Gives the type of a resource's objects, by whether it is a data source and by its type's name.
pub type TypeOf<'a> = &'a dyn Fn(bool, &str) -> Option<Type>;

/// What only the engine's errors tell about an index that is computed.
#[derive(Clone, Default, PartialEq)]
pub struct Indexes {
    pub keys: BTreeSet<String>,
    pub length: usize,
}

pub struct Shapes<'a> {
    graph: DependencyGraph<'a>,
    indexes: &'a Indexes,
    environment: &'a Environment,
    wanted: HashMap<BlockAddress, (Shape, usize)>,
    pending: Vec<BlockAddress>,
}

/// Where an expression stands.
struct Scope<'a> {
    module: ModulePath,
    block: &'a Definition,
    /// The names that loops bind, each with its uses so far.
    bound: Vec<(&'a str, Shape)>,
}

fn entries(shape: Shape) -> BTreeMap<String, Shape> {
    if let Shape::Map(entries, _) = shape { entries } else { BTreeMap::new() }
}

fn map_of(each: Shape) -> Shape {
    Shape::Map(BTreeMap::new(), Box::new(each))
}

/// Returns the shape that suits every item or entry.
fn any_member(shape: &Shape) -> Shape {
    entries(shape.clone()).into_values().fold(shape.item(), Shape::and)
}

fn literal_key(expression: &Expression) -> Option<String> {
    match Traversal::literal_step(expression)? {
        PathStep::Key(key) => Some(key),
        PathStep::Index(_) => None,
    }
}

/// Returns how many items a list needs at least, or zero for any other shape.
fn least_length(shape: &Shape) -> usize {
    if let Shape::List(length, _) = shape { *length } else { 0 }
}

impl<'a> Shapes<'a> {
    pub fn of(
        root: &'a Definitions,
        type_of: TypeOf,
        indexes: &'a Indexes,
        environment: &'a Environment,
    ) -> Self {
        let graph = DependencyGraph::of(root);
        let mut blocks = Vec::from_iter(graph.blocks());
        blocks.sort_by_cached_key(|(address, _)| address.to_string());
        let mut shapes =
            Self { graph, indexes, environment, wanted: HashMap::new(), pending: Vec::new() };
        for (address, block) in blocks {
            shapes.add_block(&address, block, type_of);
        }
        while let Some(address) = shapes.pending.pop() {
            shapes.pass_on(&address);
        }
        shapes
    }

    /// Returns whether each used object is a data source, its type's name, and its shape.
    pub fn of_objects(&self) -> Vec<(bool, &str, Shape)> {
        let mut all = Vec::from_iter(&self.wanted);
        all.sort_by_cached_key(|(address, _)| address.to_string());
        let each = all.into_iter().filter_map(|(address, (shape, _))| match &address.name {
            BlockName::Resource { mode, type_name, .. } => {
                Some((*mode != ResourceMode::Managed, type_name.as_str(), shape.clone()))
            }
            _ => None,
        });
        each.collect()
    }

    pub fn of_root_variable(&self, name: &str) -> Shape {
        let address = ModulePath::default().block(BlockName::Variable(name.to_owned()));
        self.with_declared_type(&address)
    }

    fn with_declared_type(&self, variable: &BlockAddress) -> Shape {
        let used = self.wanted.get(variable).map(|(shape, _)| shape.clone()).unwrap_or_default();
        let declared = self.graph.definition(variable).and_then(|block| block.get("type"));
        let constraint =
            declared.and_then(|written| TypeConstraint::parse(written, self.environment).ok());
        conformed(&constraint.unwrap_or_default(), used)
    }

    fn add_block(&mut self, address: &BlockAddress, block: &'a Definition, type_of: TypeOf) {
        let mut scope = Scope { module: address.module.clone(), block, bound: Vec::new() };
        let typed = match &address.name {
            BlockName::Resource { mode, type_name, .. } => {
                type_of(*mode != ResourceMode::Managed, type_name).map(|ty| (type_name, ty))
            }
            BlockName::Variable(_) if !address.module.0.is_empty() => {
                return self.pending.push(address.clone());
            }
            BlockName::Variable(_) | BlockName::Directive(..) => return,
            _ => None,
        };
        for (name, expression) in &block.arguments {
            let shape = match (name.as_str(), &typed) {
                ("count", _) => Shape::Number,
                ("for_each", _) => map_of(Shape::Any),
                (_, Some((type_name, Type::Object(attributes))))
                    if let Some(ty) = attributes.get(name) =>
                {
                    argument_shape(
                        expression,
                        ty,
                        &Argument { type_name: (*type_name).clone(), name: name.clone() },
                    )
                }
                ("tags" | "labels", _) => map_of(Shape::Any),
                _ => Shape::Any,
            };
            self.demand(expression, shape, &mut scope);
        }
    }

    /// Hands the uses of a named value on to the expression that gives it.
    fn pass_on(&mut self, address: &BlockAddress) {
        let (holder, argument, shape) = match (&address.name, address.module.call()) {
            (BlockName::Variable(name), Some(call)) => {
                (call, name.as_str(), self.with_declared_type(address))
            }
            (BlockName::Local(_) | BlockName::Output(_), _) => {
                (address.clone(), "value", self.wanted[address].0.clone())
            }
            _ => return,
        };
        let Some(block) = self.graph.definition(&holder) else { return };
        if let Some(expression) = block.get(argument) {
            self.demand(
                expression,
                shape,
                &mut Scope { module: holder.module, block, bound: Vec::new() },
            );
        }
    }

    fn want(&mut self, address: BlockAddress, shape: Shape) {
        let (known, visits) = self.wanted.entry(address.clone()).or_default();
        let joined = known.clone().and(shape);
        if joined != *known {
            *known = joined;
            if *visits < MAX_VISITS && !self.pending.contains(&address) {
                *visits += 1;
                self.pending.push(address);
            }
        }
    }

    /// `shapes` has the uses of each block of one kind, by the block's label.
    fn want_blocks(
        &mut self,
        module: &ModulePath,
        shapes: Shape,
        name: impl Fn(String) -> BlockName,
    ) {
        for (label, shape) in entries(shapes) {
            let address = module.block(name(label));
            let is_repeated =
                self.graph.definition(&address).is_some_and(|block| block.repetition().is_some());
            let shape = if is_repeated { any_member(&shape) } else { shape };
            match &address.name {
                BlockName::Module(call) => {
                    self.want_blocks(&module.child(call), shape, BlockName::Output)
                }
                _ => self.want(address, shape),
            }
        }
    }

    fn demand_name(&mut self, name: &str, shape: Shape, scope: &mut Scope<'a>) {
        if let Some((_, uses)) = scope.bound.iter_mut().rfind(|(bound, _)| *bound == name) {
            return *uses = std::mem::take(uses).and(shape);
        }
        let module = &scope.module.clone();
        let resource = |mode, type_name: String| {
            move |name| BlockName::Resource { mode, type_name: type_name.clone(), name }
        };
        match (name, ResourceMode::of_block_kind(name)) {
            ("var", _) => self.want_blocks(module, shape, BlockName::Variable),
            ("local", _) => self.want_blocks(module, shape, BlockName::Local),
            ("module", _) => self.want_blocks(module, shape, BlockName::Module),
            ("each", _) => {
                let value = entries(shape).remove("value");
                if let Some((all, value)) = scope.block.get("for_each").zip(value) {
                    // A `for_each` that reads `each` is the engine's to refuse.
                    let bound = vec![("each", Shape::Any)];
                    self.demand(
                        all,
                        map_of(value),
                        &mut Scope { module: module.clone(), block: scope.block, bound },
                    );
                }
            }
            ("count" | "path" | "self" | "terraform" | "tofu", _) => {}
            (_, Some(mode)) => {
                for (type_name, blocks) in entries(shape) {
                    self.want_blocks(module, blocks, resource(mode, type_name));
                }
            }
            _ => self.want_blocks(module, shape, resource(ResourceMode::Managed, name.to_owned())),
        }
    }

    /// Runs `work` with a name bound, and returns the uses of that name.
    fn binding(
        &mut self,
        name: &'a str,
        scope: &mut Scope<'a>,
        work: impl FnOnce(&mut Self, &mut Scope<'a>),
    ) -> Shape {
        scope.bound.push((name, Shape::Any));
        work(self, scope);
        scope.bound.pop().map(|(_, uses)| uses).unwrap_or_default()
    }

    /// Notes that an expression's value is used in this shape.
    fn demand(&mut self, expression: &'a Expression, shape: Shape, scope: &mut Scope<'a>) {
        match &expression.kind {
            ExpressionKind::Literal(_) => {}
            ExpressionKind::Variable(name) => self.demand_name(name, shape, scope),
            ExpressionKind::Tuple(items) => {
                items.iter().for_each(|item| self.demand(item, shape.item(), scope))
            }
            ExpressionKind::Object(written) => {
                for (key, value) in written {
                    self.demand(key, Shape::Text(None), scope);
                    let own = literal_key(key)
                        .map_or_else(|| any_member(&shape), |key| shape.child(&PathStep::Key(key)));
                    self.demand(value, own, scope);
                }
            }
            ExpressionKind::Splat(splat) => {
                let item = self.binding(SPLAT_ITEM, scope, |shapes, scope| {
                    shapes.demand(&splat.each, shape.item(), scope)
                });
                let length = least_length(&shape);
                let is_single = self.is_a_single_resource(&splat.source, &scope.module);
                self.demand(
                    &splat.source,
                    if is_single { item } else { Shape::list(length, item) },
                    scope,
                );
            }
            ExpressionKind::For(each) => {
                let item = self.binding(&each.value_name, scope, |shapes, scope| {
                    shapes.binding(
                        each.key_name.as_deref().unwrap_or_default(),
                        scope,
                        |shapes, scope| {
                            each.key
                                .iter()
                                .for_each(|key| shapes.demand(key, Shape::Text(None), scope));
                            each.condition
                                .iter()
                                .for_each(|condition| shapes.demand(condition, Shape::Bool, scope));
                            let member = any_member(&shape);
                            shapes.demand(
                                &each.value,
                                if each.groups { member.item() } else { member },
                                scope,
                            );
                        },
                    );
                });
                self.demand(&each.collection, Shape::Collection(Box::new(item)), scope);
            }
            ExpressionKind::Operation(operator, operands) => {
                let shapes = self.of_operands(expression, operator, operands, shape);
                operands
                    .iter()
                    .zip(shapes)
                    .for_each(|(operand, shape)| self.demand(operand, shape, scope));
            }
        }
    }

    /// Whether the expression names a resource without `count` or `for_each`. A splat makes a list
    /// of one item from that.
    fn is_a_single_resource(&self, expression: &Expression, module: &ModulePath) -> bool {
        let Some(traversal) = Traversal::of(expression) else { return false };
        let Some((name @ BlockName::Resource { .. }, [])) = traversal.block() else { return false };
        self.graph.definition(&module.block(name)).is_some_and(|block| block.repetition().is_none())
    }
}
