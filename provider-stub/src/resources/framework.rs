//! What the built-in types share: schemas, plans, private state and arguments.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfprobe_model::schema::{Nesting, Presence, Schema};
use tfprobe_model::{AttributePath, PathStep, Type, Value};
use tfprobe_plugin::{Answer, ChangeRequest, Diagnostic, ResourceObject, Severity};

use crate::attributes::ObjectAttributes;
use crate::declared::plan::plan;
use crate::declared::{Field, PlanModifier, Problem, Shape, block_schema};
use crate::failure::Failure;

pub(crate) struct Attribute(Field);

fn fields(attributes: Vec<Attribute>) -> Vec<Field> {
    attributes.into_iter().map(|attribute| attribute.0).collect()
}

impl Attribute {
    pub fn new(name: &str, ty: Type, presence: Presence) -> Self {
        Self(Field::new(name, Shape::Plain(ty), presence))
    }

    /// Defines a computed string that keeps its value through an update.
    pub fn stable_string(name: &str) -> Self {
        let mut attribute = Self::new(name, Type::String, Presence::Computed);
        attribute.0.modifiers.push(PlanModifier::UseStateForUnknown);
        attribute
    }

    pub fn optional_string(name: &str) -> Self {
        Self::new(name, Type::String, Presence::Optional)
    }

    /// Defines a list of blocks.
    pub fn block(name: &str, inner: Vec<Attribute>) -> Self {
        Self(Field::new(name, Shape::Block(Nesting::List, fields(inner)), Presence::Optional))
    }

    pub fn requires_replace(mut self) -> Self {
        self.0.modifiers.push(PlanModifier::RequiresReplace);
        self
    }
}

/// A type's schema, with what an engine is not told: how each attribute is planned.
pub(crate) struct Definition {
    fields: Vec<Field>,
    pub schema: Schema,
}

impl Definition {
    pub fn new(attributes: Vec<Attribute>) -> Self {
        let fields = fields(attributes);
        Self { schema: Schema { version: 0, block: block_schema(&fields) }, fields }
    }

    pub fn type_of(&self, name: &str) -> Option<&Type> {
        self.fields.iter().find(|field| field.name == name).map(Field::ty)
    }
}

/// Private state: the engine stores it beside an instance and never shows it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Private {
    /// For `stub_object`, the declared fields as the server held them after the last apply.
    pub applied: Option<Json>,
    /// Whether the last Read of a `stub_wait` found the goal unmet, and left it to the plan to
    /// react.
    pub unmet: bool,
    /// Whether a `stub_wait`'s status in state is an old one, to be released by a later Read.
    pub held: bool,
    /// A `stub_wait`'s status on its way from a replaced instance to its successor.
    pub carried: Option<Json>,
}

#[derive(Clone, Default)]
pub(crate) struct ResourceState {
    pub state: Value,
    pub private: Private,
}

impl ResourceState {
    pub fn new(state: Value, private: &[u8]) -> Self {
        Self { state, private: serde_json::from_slice(private).unwrap_or_default() }
    }

    pub fn id(&self) -> &str {
        self.state.attribute("id").as_str().unwrap_or_default()
    }

    pub fn into_stored(self) -> ResourceObject {
        let private = match self.private == Private::default() {
            true => Vec::new(),
            false => serde_json::to_vec(&self.private).unwrap_or_default(),
        };
        ResourceObject { state: self.state, private }
    }
}

pub(crate) struct ResourcePlan {
    pub prior: Value,
    pub next: ResourceState,
    pub replace: Vec<AttributePath>,
    /// Whether the configuration differs from the prior state. It is true for a create.
    pub changed: bool,
}

impl ResourcePlan {
    /// Plans what follows from the schema alone. The type's own code goes on from here, as
    /// `ModifyPlan` does.
    pub fn new(definition: &Definition, change: ChangeRequest) -> Result<Self, Problem> {
        let planned =
            plan(&definition.fields, &change.prior, &change.next, &change.config, Value::MISSING)?;
        Ok(Self {
            prior: change.prior,
            next: ResourceState::new(planned.state, &change.private),
            replace: planned.requires_replace,
            changed: planned.changed,
        })
    }

    pub fn require_replace(&mut self, name: &str) {
        self.replace.push(AttributePath(vec![PathStep::Key(name.to_owned())]));
    }
}

/// The state after a call. It can come with an error: that is how a create taints its object.
#[derive(Default)]
pub(crate) struct ResourceAnswer {
    pub object: ResourceState,
    pub error: Option<Failure>,
    pub warning: Option<Failure>,
}

impl ResourceAnswer {
    pub fn gone() -> Self {
        Self::default()
    }

    pub fn failed(object: ResourceState, failure: Failure) -> Self {
        Self { object, error: Some(failure), warning: None }
    }

    pub fn into_answer(self) -> Answer<ResourceObject> {
        let error = self.error.map(Failure::into_error);
        let warning = self
            .warning
            .map(|failure| Diagnostic { severity: Severity::Warning, ..failure.into_error() });
        Answer::new(self.object.into_stored(), error.into_iter().chain(warning))
    }
}

impl From<ResourceState> for ResourceAnswer {
    fn from(object: ResourceState) -> Self {
        Self { object, ..Self::default() }
    }
}

/// Parses an argument into its type. One that is null or not yet known gives the default.
pub(super) fn argument<T: DeserializeOwned + Default>(
    of: &Value,
    name: &str,
) -> Result<T, Failure> {
    let value = of.attribute(name);
    if value.is_null() || value.has_unknown() {
        return Ok(T::default());
    }
    serde_json::from_value(value.to_json()).map_err(|error| Failure::argument(name, error))
}

pub(super) fn duration(of: &Value, name: &str) -> Result<Option<Duration>, Failure> {
    let parsed = of.attribute(name).as_str().map(humantime::parse_duration).transpose();
    parsed.map_err(|error| Failure::argument(name, error))
}
