//! Everything that a configuration can set in one resource type, as a tree.

use std::collections::{BTreeMap, HashMap};

use tfprobe_model::schema::{AttributeSchema, AttributeType, BlockSchema, Nesting, Presence};
use tfprobe_model::{AttributePath, PathStep, Type, Value};

/// An argument's place in [`Arguments::all`]. What is nested in a block follows it directly.
pub type ArgumentId = usize;

/// The id that stands for the resource block itself.
pub const RESOURCE: ArgumentId = 0;

pub struct Argument {
    pub name: String,
    /// The names from the top down, with dots and without indices.
    pub path: String,
    pub parent: Option<ArgumentId>,
    pub presence: Presence,
    pub form: Form,
    /// The least deeply nested argument with the same name, in a block with the same name and contents.
    pub first_alike: ArgumentId,
}

pub enum Form {
    Attribute {
        ty: Type,
        is_write_only: bool,
    },
    /// A block, or an attribute that holds objects.
    Block(Block),
}

pub struct Block {
    pub nesting: Nesting,
    pub is_repeatable: bool,
    /// How often the block has to be written, if it is written at all.
    pub least_count: usize,
    pub children: Vec<ArgumentId>,
    /// One of the block's objects, with nothing set.
    pub empty: Value,
}

impl Argument {
    pub fn block(&self) -> Option<&Block> {
        match &self.form {
            Form::Block(block) => Some(block),
            Form::Attribute { .. } => None,
        }
    }

    /// Whether the argument can be changed. A block that has to be there exactly once has nothing
    /// of its own to change.
    pub fn is_changeable(&self) -> bool {
        self.block().is_none_or(|block| block.is_repeatable || !self.presence.is_required())
    }
}

pub struct Arguments {
    pub all: Vec<Argument>,
    /// The distinct empty objects with their types, by a block's name. Blocks that repeat share
    /// these.
    shapes: HashMap<String, Vec<(Value, Type)>>,
}

impl std::ops::Index<ArgumentId> for Arguments {
    type Output = Argument;

    fn index(&self, id: ArgumentId) -> &Argument {
        &self.all[id]
    }
}

impl Arguments {
    pub fn of(schema: &BlockSchema) -> Self {
        let mut arguments = Self { all: Vec::new(), shapes: HashMap::new() };
        arguments.add_block(None, "", Presence::Required, (Nesting::Single, false, 1), schema);
        arguments.find_alike();
        arguments
    }

    pub fn children(&self, id: ArgumentId) -> &[ArgumentId] {
        self[id].block().map_or(&[], |block| &block.children)
    }

    /// Returns the argument itself and the blocks around it, up to the resource.
    pub fn lineage(&self, id: ArgumentId) -> impl Iterator<Item = ArgumentId> {
        std::iter::successors(Some(id), |id| self[*id].parent)
    }

    /// Splits the arguments into the `count` that are nested least, and the rest. Both parts keep
    /// their order.
    pub fn shallowest(
        &self,
        ids: &[ArgumentId],
        count: usize,
    ) -> (Vec<ArgumentId>, Vec<ArgumentId>) {
        let mut kept = self.by_depth(ids.iter().copied());
        let mut rest = kept.split_off(count.min(ids.len()));
        kept.sort_unstable();
        rest.sort_unstable();
        (kept, rest)
    }

    fn by_depth(&self, ids: impl Iterator<Item = ArgumentId>) -> Vec<ArgumentId> {
        let mut ids = Vec::from_iter(ids);
        ids.sort_by_cached_key(|id| self.lineage(*id).count());
        ids
    }

    pub fn child(&self, id: ArgumentId, name: &str) -> Option<ArgumentId> {
        self.children(id).iter().copied().find(|child| self[*child].name == name)
    }

    /// Returns the argument that these names lead to from a block.
    pub fn find<'a>(
        &self,
        from: ArgumentId,
        mut names: impl Iterator<Item = &'a str>,
    ) -> Option<ArgumentId> {
        names.try_fold(from, |id, name| self.child(id, name))
    }

    /// Returns the argument in which a path of the provider's ends, or the innermost block that it
    /// passes.
    pub fn at(&self, path: &AttributePath) -> ArgumentId {
        path.0.iter().fold(RESOURCE, |id, step| match step {
            PathStep::Key(name) => self.child(id, name).unwrap_or(id),
            PathStep::Index(_) => id,
        })
    }

    /// Returns an object's values for this argument, one from each of the blocks that hold it.
    pub fn values_in<'a>(&self, id: ArgumentId, object: &'a Value) -> Vec<&'a Value> {
        let Some(parent) = self[id].parent else { return vec![object] };
        let is_single = |block: &Block| matches!(block.nesting, Nesting::Single | Nesting::Group);
        let mut holders = self.values_in(parent, object);
        if !self[parent].block().is_some_and(is_single) {
            holders = holders
                .into_iter()
                .flat_map(|holder| holder.children().map(|(_, child)| child))
                .collect();
        }
        holders.into_iter().filter_map(|holder| holder.get(&self[id].name)).collect()
    }

    fn add(&mut self, parent: Option<ArgumentId>, name: &str, presence: Presence, form: Form) {
        let id = self.all.len();
        let mut path = name.to_owned();
        if let Some(Argument { path: above, form: Form::Block(block), .. }) =
            parent.map(|id| &mut self.all[id])
        {
            block.children.push(id);
            path = if above.is_empty() { path } else { format!("{above}.{name}") };
        }
        self.all.push(Argument {
            name: name.into(),
            path,
            parent,
            presence,
            form,
            first_alike: id,
        });
    }

    /// Adds a block with its arguments. Returns the type of one of its objects, which the blocks
    /// around it then share.
    fn add_block(
        &mut self,
        parent: Option<ArgumentId>,
        name: &str,
        presence: Presence,
        (nesting, is_repeatable, least_count): (Nesting, bool, usize),
        schema: &BlockSchema,
    ) -> Type {
        let id = self.all.len();
        let (children, empty) = (Vec::new(), Value::NULL);
        let block = Block { nesting, is_repeatable, least_count, children, empty };
        self.add(parent, name, presence, Form::Block(block));
        let mut empty = BTreeMap::new();
        for (name, attribute) in &schema.attributes {
            empty.insert(name, Value::null(attribute.implied_type()));
            // The older plugin SDK marks every `id` as optional, and ignores one that is set.
            let is_own_id = id == RESOURCE && name == "id" && attribute.presence.is_computed();
            if attribute.presence != Presence::Computed && !is_own_id && name != TIMEOUTS {
                self.add_attribute(id, name, attribute);
            }
        }
        for (name, nested) in &schema.blocks {
            if id == RESOURCE && name == TIMEOUTS {
                empty.insert(name, nested.empty_value());
                continue;
            }
            let is_required = nested.min_items > 0 || nested.nesting == Nesting::Group;
            let presence = if is_required { Presence::Required } else { Presence::Optional };
            let is_repeatable = holds_several(nested.nesting) && nested.max_items != Some(1);
            let shape = (nested.nesting, is_repeatable, nested.min_items.max(1) as usize);
            let object = self.add_block(Some(id), name, presence, shape, &nested.block);
            empty.insert(name, nested.empty_value_of(object));
        }
        let (empty, shapes) = (Value::object(empty), self.shapes.entry(name.into()).or_default());
        let (empty, ty) = shapes
            .iter()
            .find(|(known, _)| *known == empty)
            .cloned()
            .unwrap_or_else(|| shapes.push_mut((empty.clone(), empty.ty())).clone());
        if let Form::Block(block) = &mut self.all[id].form {
            block.empty = empty;
        }
        ty
    }

    fn add_attribute(&mut self, parent: ArgumentId, name: &str, schema: &AttributeSchema) {
        let nested = match &schema.ty {
            AttributeType::Nested(nesting, attributes) => Some((*nesting, attributes.clone())),
            AttributeType::Plain(ty) => objects_in(ty, schema.presence),
        };
        let Some((nesting, attributes)) = nested else {
            let form =
                Form::Attribute { ty: schema.implied_type(), is_write_only: schema.write_only };
            return self.add(Some(parent), name, schema.presence, form);
        };
        let contents = BlockSchema { attributes, blocks: BTreeMap::new() };
        let shape = (nesting, holds_several(nesting), 1);
        self.add_block(Some(parent), name, schema.presence, shape, &contents);
    }

    fn find_alike(&mut self) {
        let mut first = HashMap::new();
        for id in self.by_depth(1..self.all.len()) {
            let parent = self[id].parent.unwrap_or(RESOURCE);
            let siblings = self.children(parent).iter().map(|sibling| self[*sibling].name.as_str());
            let key =
                format!("{}/{}/{}", self[parent].name, self[id].name, String::from_iter(siblings));
            self.all[id].first_alike = *first.entry(key).or_insert(id);
        }
    }
}

/// This block sets how long the provider waits, and is no part of the object.
const TIMEOUTS: &str = "timeouts";

fn holds_several(nesting: Nesting) -> bool {
    matches!(nesting, Nesting::List | Nesting::Set | Nesting::Map)
}

/// Protocol 5 gives the attributes of such objects a type and no more, so they count as optional.
fn objects_in(
    ty: &Type,
    presence: Presence,
) -> Option<(Nesting, BTreeMap<String, AttributeSchema>)> {
    let nesting = match ty {
        Type::List(_) => Nesting::List,
        Type::Set(_) => Nesting::Set,
        Type::Map(_) => Nesting::Map,
        _ => Nesting::Single,
    };
    let Type::Object(types) = ty.element().unwrap_or(ty) else { return None };
    let presence = if presence.is_computed() { presence } else { Presence::Optional };
    let schema =
        |(name, ty): (&String, &Type)| (name.clone(), AttributeSchema::new(ty.clone(), presence));
    Some((nesting, types.iter().map(schema).collect()))
}
