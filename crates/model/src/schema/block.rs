//! The contents of a block, and the type and the empty value that they imply.

use std::collections::BTreeMap;

use crate::{Type, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockSchema {
    pub attributes: BTreeMap<String, AttributeSchema>,
    pub blocks: BTreeMap<String, NestedBlockSchema>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttributeSchema {
    pub ty: AttributeType,
    pub presence: Presence,
    pub sensitive: bool,
    /// Whether the attribute is null in every plan and state, although the provider sees its
    /// configured value.
    pub write_only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AttributeType {
    Plain(Type),
    /// Objects whose attributes each have a schema of their own. Only protocol 6 has these.
    Nested(Nesting, BTreeMap<String, AttributeSchema>),
}

/// Who gives an attribute its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// The provider gives the value, and the configuration may not.
    Computed,
    /// The provider gives the value, unless the configuration has given one.
    OptionalComputed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NestedBlockSchema {
    pub nesting: Nesting,
    pub block: BlockSchema,
    pub min_items: u64,
    pub max_items: Option<u64>,
}

crate::words! {
    /// How nested blocks or nested attributes are gathered into one value.
    Nesting {
        /// One object, or null.
        Single = "single",
        /// One object, which is empty and not null when the block is left out. Only for blocks.
        Group = "group",
        List = "list",
        Set = "set",
        /// Objects by the label of each block, or by key.
        Map = "map",
    }
}

impl Nesting {
    /// Returns the type of the value that holds objects of this type.
    pub fn gather(self, object: Type) -> Type {
        match self {
            Self::Single | Self::Group => object,
            Self::List => Type::list(object),
            Self::Set => Type::set(object),
            Self::Map => Type::map(object),
        }
    }
}

impl Presence {
    /// Reads a schema's flags, or returns `None` for a combination that means nothing.
    pub fn from_flags(required: bool, optional: bool, computed: bool) -> Option<Self> {
        match (required, optional, computed) {
            (true, false, false) => Some(Self::Required),
            (false, true, false) => Some(Self::Optional),
            (false, false, true) => Some(Self::Computed),
            (false, true, true) => Some(Self::OptionalComputed),
            _ => None,
        }
    }

    pub fn is_required(self) -> bool {
        self == Self::Required
    }

    pub fn is_optional(self) -> bool {
        matches!(self, Self::Optional | Self::OptionalComputed)
    }

    pub fn is_computed(self) -> bool {
        matches!(self, Self::Computed | Self::OptionalComputed)
    }
}

impl AttributeSchema {
    pub fn new(ty: Type, presence: Presence) -> Self {
        Self { ty: AttributeType::Plain(ty), presence, sensitive: false, write_only: false }
    }

    pub fn implied_type(&self) -> Type {
        match &self.ty {
            AttributeType::Plain(ty) => ty.clone(),
            AttributeType::Nested(nesting, attributes) => {
                nesting.gather(Type::object(attribute_types(attributes)))
            }
        }
    }
}

fn attribute_types(
    attributes: &BTreeMap<String, AttributeSchema>,
) -> impl Iterator<Item = (&String, Type)> {
    attributes.iter().map(|(name, attribute)| (name, attribute.implied_type()))
}

impl NestedBlockSchema {
    /// Returns the schema for any number of such blocks.
    pub fn new(nesting: Nesting, block: BlockSchema) -> Self {
        Self { nesting, block, min_items: 0, max_items: None }
    }

    pub fn implied_type(&self) -> Type {
        let object = self.block.implied_type();
        match self.nesting {
            // Such blocks may differ in type, so they make a tuple or an object of any shape.
            Nesting::List | Nesting::Map if object.has_dynamic() => Type::Dynamic,
            nesting => nesting.gather(object),
        }
    }

    /// Returns the value when no such block is written.
    pub fn empty_value(&self) -> Value {
        self.empty_value_of(self.block.implied_type())
    }

    /// Returns the empty value from the implied type of one block, which is costly to build for a
    /// large schema.
    pub fn empty_value_of(&self, object: Type) -> Value {
        let no_entries = BTreeMap::<String, Value>::new();
        match self.nesting {
            Nesting::Single => Value::null(object),
            Nesting::Group => self.block.empty_value(),
            Nesting::List if object.has_dynamic() => Value::tuple([]),
            Nesting::List => Value::list(object, []),
            Nesting::Set => Value::set(object, []),
            Nesting::Map if object.has_dynamic() => Value::object(no_entries),
            Nesting::Map => Value::map(object, no_entries),
        }
    }
}

impl BlockSchema {
    /// Returns the object type of the block's configuration, planned values and state.
    pub fn implied_type(&self) -> Type {
        let blocks = self.blocks.iter().map(|(name, nested)| (name, nested.implied_type()));
        Type::object(attribute_types(&self.attributes).chain(blocks))
    }

    /// Returns the value of a block with nothing in it.
    pub fn empty_value(&self) -> Value {
        let nulls = attribute_types(&self.attributes).map(|(name, ty)| (name, Value::null(ty)));
        let blocks = self.blocks.iter().map(|(name, nested)| (name, nested.empty_value()));
        Value::object(nulls.chain(blocks))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(ty: Type) -> BlockSchema {
        let attributes = [("a".to_owned(), AttributeSchema::new(ty, Presence::Optional))].into();
        BlockSchema { attributes, ..BlockSchema::default() }
    }

    #[test]
    fn each_nesting_of_blocks_has_its_type_and_its_empty_value() {
        for (nesting, inner, ty, empty) in [
            (Nesting::Single, Type::Bool, "object({a = bool})", "null"),
            (Nesting::Group, Type::Bool, "object({a = bool})", r#"{"a":null}"#),
            (Nesting::List, Type::Bool, "list(object({a = bool}))", "[]"),
            (Nesting::Set, Type::Bool, "set(object({a = bool}))", "[]"),
            (Nesting::Map, Type::Bool, "map(object({a = bool}))", "{}"),
            (Nesting::Single, Type::Dynamic, "object({a = any})", "null"),
            (Nesting::List, Type::Dynamic, "any", "[]"),
            (Nesting::Map, Type::list(Type::Dynamic), "any", "{}"),
        ] {
            let nested = NestedBlockSchema::new(nesting, holding(inner));
            assert_eq!(nested.implied_type().to_string(), ty);
            assert_eq!(nested.empty_value().to_string(), empty);
            if ty != "any" {
                assert_eq!(nested.empty_value().ty(), nested.implied_type());
            }
        }
    }

    #[test]
    fn nested_attributes_stay_collections_even_with_a_dynamic_part() {
        for (nesting, ty) in [
            (Nesting::Single, "object({a = any})"),
            (Nesting::List, "list(object({a = any}))"),
            (Nesting::Set, "set(object({a = any}))"),
            (Nesting::Map, "map(object({a = any}))"),
        ] {
            let attribute = AttributeSchema {
                ty: AttributeType::Nested(nesting, holding(Type::Dynamic).attributes),
                ..AttributeSchema::new(Type::Dynamic, Presence::Required)
            };
            assert_eq!(attribute.implied_type().to_string(), ty);
        }
    }
}
