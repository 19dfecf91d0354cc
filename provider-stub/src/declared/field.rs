//! An attribute or a block, with what an engine is not told: how it is planned and answered.

use tfprobe_model::schema::{
    AttributeSchema, AttributeType, BlockSchema, NestedBlockSchema, Nesting, Presence,
};
use tfprobe_model::{PathStep, Type, Value};

use super::Formula;
use crate::attributes::ObjectAttributes;

/// The kind of content that a field holds.
#[derive(Clone, Debug)]
pub enum Shape {
    /// An attribute whose parts have no schema of their own.
    Plain(Type),
    /// A nested attribute.
    Nested(Nesting, Vec<Field>),
    /// A nested block.
    Block(Nesting, Vec<Field>),
}

/// A step that changes a field's plan. Each is named as in terraform-plugin-framework.
#[derive(Clone, Debug)]
pub enum PlanModifier {
    /// This formula gives the planned value. It is the only modifier that runs in a create too.
    Plans(Formula),
    /// Any change forces a replacement.
    RequiresReplace,
    /// A change forces a replacement unless the configuration leaves the field out.
    RequiresReplaceIfConfigured,
    /// A change forces a replacement unless this formula gives false.
    RequiresReplaceIf(Formula),
    /// An update keeps the value in state, even a null one.
    UseStateForUnknown,
    /// An update keeps the value in state, unless that is null.
    UseNonNullStateForUnknown,
}

/// An attribute or a block.
#[derive(Clone, Debug)]
pub struct Field {
    /// The field's name in its object.
    pub name: String,
    /// Whether the field is required, optional or computed. A block is always optional.
    pub presence: Presence,
    /// Whether the engine hides the field's value.
    pub sensitive: bool,
    /// Whether the field is null in every plan and state.
    pub write_only: bool,
    /// The value that is planned when the configuration leaves the field out.
    pub default: Option<Value>,
    /// The plan modifiers, which run in this order.
    pub modifiers: Vec<PlanModifier>,
    /// The value that the API gives the field when the configuration leaves it out.
    pub returns: Option<Formula>,
    /// The formula by which the API rewrites the `value` that it is sent.
    pub normalise: Option<Formula>,
    /// Whether the API's `value` means the same as the `prior` one, which is then kept.
    pub semantic_equals: Option<Formula>,
    /// Whether the API's responses have the field.
    pub readable: bool,
    shape: Shape,
    ty: Type,
}

impl Field {
    /// Creates a field with no behaviour of its own.
    pub fn new(name: &str, shape: Shape, presence: Presence) -> Self {
        let ty = match &shape {
            Shape::Plain(ty) => ty.clone(),
            Shape::Nested(nesting, fields) | Shape::Block(nesting, fields) => {
                nesting.gather(object_type(fields))
            }
        };
        Self {
            name: name.to_owned(),
            presence,
            sensitive: false,
            write_only: false,
            default: None,
            modifiers: Vec::new(),
            returns: None,
            normalise: None,
            semantic_equals: None,
            readable: true,
            shape,
            ty,
        }
    }

    /// Returns the type of the field's values.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Returns the fields of each object in this field. A plain attribute has none.
    pub fn children(&self) -> &[Self] {
        match &self.shape {
            Shape::Plain(_) => &[],
            Shape::Nested(_, fields) | Shape::Block(_, fields) => fields,
        }
    }

    /// Returns how the field's objects are nested, or `None` for a plain attribute.
    pub fn nesting(&self) -> Option<Nesting> {
        match self.shape {
            Shape::Plain(_) => None,
            Shape::Nested(nesting, _) | Shape::Block(nesting, _) => Some(nesting),
        }
    }

    /// Whether the field is a list or a set of blocks, for which null and empty are the same.
    pub(super) fn is_repeated_block(&self) -> bool {
        matches!(self.shape, Shape::Block(Nesting::List | Nesting::Set, _))
    }

    /// Returns the objects in a value of this field, each with the step that leads to it.
    pub(super) fn objects<'a>(&self, value: &'a Value) -> Vec<(Option<PathStep>, &'a Value)> {
        match self.nesting() {
            None => Vec::new(),
            Some(Nesting::Single) => Vec::from_iter(value.entries().map(|_| (None, value))),
            Some(_) => value.children().map(|(step, object)| (Some(step), object)).collect(),
        }
    }

    /// Puts other objects in the place of a value's [`Self::objects`]. A set becomes a tuple, so
    /// that its members keep their places and their repeats until [`Self::typed`].
    pub(super) fn with_objects(&self, value: &Value, mut objects: Vec<Value>) -> Value {
        match (self.nesting(), value.entries()) {
            _ if objects.is_empty() => value.clone(),
            (Some(Nesting::Single), _) => objects.swap_remove(0),
            (_, Some(entries)) => Value::object(entries.keys().zip(objects)),
            (_, None) => Value::tuple(objects),
        }
    }

    /// Gives the value exactly this field's type.
    pub(super) fn typed(&self, value: &Value) -> Value {
        let element = || self.ty.element().cloned().unwrap_or(Type::Dynamic);
        let objects =
            self.objects(value).into_iter().map(|(_, object)| typed(self.children(), object));
        match self.nesting() {
            _ if self.ty == Type::Dynamic => value.clone(),
            _ if value.is_unknown() => Value::unknown(self.ty.clone()),
            _ if value.is_null() && !self.is_repeated_block() => Value::null(self.ty.clone()),
            None => value.clone(),
            Some(Nesting::Single | Nesting::Group) => typed(self.children(), value),
            Some(Nesting::List) => Value::list(element(), objects),
            Some(Nesting::Set) => Value::set(element(), objects),
            Some(Nesting::Map) => Value::map(
                element(),
                value.entries().into_iter().flat_map(|entries| entries.keys()).zip(objects),
            ),
        }
    }

    /// Whether two values of this field are equal. As in the framework, two unknowns are.
    pub(super) fn is_same(&self, a: &Value, b: &Value) -> bool {
        a.is_null() && b.is_null() || self.typed(a) == self.typed(b)
    }
}

/// Gives the object exactly the type that these fields imply.
pub(super) fn typed(fields: &[Field], object: &Value) -> Value {
    match object.entries() {
        Some(_) => Value::object(
            fields.iter().map(|field| (&field.name, field.typed(object.attribute(&field.name)))),
        ),
        None if object.is_unknown() => Value::unknown(object_type(fields)),
        None => Value::null(object_type(fields)),
    }
}

/// Changes each field's value in an object. An object that is null or unknown stays as it is.
pub(super) fn map_fields<E>(
    fields: &[Field],
    object: &Value,
    mut change: impl FnMut(&Field, &Value) -> Result<Value, E>,
) -> Result<Value, E> {
    if object.entries().is_none() {
        return Ok(object.clone());
    }
    let changed =
        fields.iter().map(|field| Ok((&field.name, change(field, object.attribute(&field.name))?)));
    Ok(Value::object(changed.collect::<Result<Vec<_>, E>>()?))
}

/// Changes each object in a field's value, and returns the value as [`Field::with_objects`] does.
pub(super) fn map_objects<E>(
    field: &Field,
    value: &Value,
    mut change: impl FnMut(Option<&PathStep>, &Value) -> Result<Value, E>,
) -> Result<Value, E> {
    let changed =
        field.objects(value).into_iter().map(|(step, object)| change(step.as_ref(), object));
    Ok(field.with_objects(value, changed.collect::<Result<_, E>>()?))
}

/// Returns the object at the same index or key in another value of the field.
pub(super) fn at_step<'a>(value: &'a Value, step: Option<&PathStep>) -> &'a Value {
    match step {
        Some(step) if !value.is_unknown() => value.child(step).unwrap_or(Value::MISSING),
        _ => value,
    }
}

/// Returns the type of an object that has these fields.
pub fn object_type(fields: &[Field]) -> Type {
    Type::object(fields.iter().map(|field| (&field.name, field.ty.clone())))
}

/// Returns the schema that an engine is given for these fields.
pub(crate) fn block_schema(fields: &[Field]) -> BlockSchema {
    let mut block = BlockSchema::default();
    for field in fields {
        let ty = match &field.shape {
            Shape::Plain(ty) => AttributeType::Plain(ty.clone()),
            Shape::Nested(nesting, inner) => {
                AttributeType::Nested(*nesting, block_schema(inner).attributes)
            }
            Shape::Block(nesting, inner) => {
                let nested = NestedBlockSchema::new(*nesting, block_schema(inner));
                block.blocks.insert(field.name.clone(), nested);
                continue;
            }
        };
        let &Field { presence, sensitive, write_only, .. } = field;
        block
            .attributes
            .insert(field.name.clone(), AttributeSchema { ty, presence, sensitive, write_only });
    }
    block
}
