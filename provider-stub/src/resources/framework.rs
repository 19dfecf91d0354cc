//! What the built-in types share: schemas, private state and failures.

use std::fmt::Display;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::cluster::ClusterError;
use crate::declared::plan::plan;
use crate::declared::{Field, PlanModifier, Problem, Shape, block_schema};
use tfprobe_model::schema::{Nesting, Presence, Schema};
use tfprobe_model::{AttributePath, PathStep, Type, Value};
use tfprobe_plugin::{Answer, ChangeRequest, Diagnostic, ResourceObject, Severity};

pub(crate) enum Mode {
    Required,
    Optional,
    /// Turns unknown whenever the resource changes.
    Computed,
    /// Computed, but keeps its state through an update.
    UseStateForUnknown,
}

pub(crate) struct Attribute(Field);

fn fields(attributes: Vec<Attribute>) -> Vec<Field> {
    attributes.into_iter().map(|it| it.0).collect()
}

impl Attribute {
    pub fn new(name: &str, ty: Type, mode: Mode) -> Self {
        let (presence, modifier) = match mode {
            Mode::Required => (Presence::Required, None),
            Mode::Optional => (Presence::Optional, None),
            Mode::Computed => (Presence::Computed, None),
            Mode::UseStateForUnknown => {
                (Presence::Computed, Some(PlanModifier::UseStateForUnknown))
            }
        };
        let mut field = Field::new(name, Shape::Plain(ty), presence);
        field.modifiers.extend(modifier);
        Self(field)
    }

    pub fn optional_string(name: &str) -> Self {
        Self::new(name, Type::String, Mode::Optional)
    }

    /// A list of blocks.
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

/// Reads and writes the attributes of a configuration or a state.
pub(crate) trait ObjectAttributes {
    /// Null if there is no such attribute, and unknown if the whole object is.
    fn attribute(&self, name: &str) -> &Value;

    /// Does nothing to a null object.
    fn set_attribute(&mut self, name: &str, value: impl Into<Value>);
}

impl ObjectAttributes for Value {
    fn attribute(&self, name: &str) -> &Value {
        if self.is_unknown() { self } else { self.get(name).unwrap_or(Value::MISSING) }
    }

    fn set_attribute(&mut self, name: &str, value: impl Into<Value>) {
        if let Some(entries) = self.entries() {
            *self = Value::object(entries.clone().into_iter().chain([(name.into(), value.into())]));
        }
    }
}

/// Private state: the engine stores it beside an instance and never shows it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Private {
    /// `stub_object`: the declared fields as the server held them after the last apply.
    pub applied: Option<Json>,
    /// `stub_wait`: the last Read found the goal unmet, and left it to the plan to react.
    pub unmet: bool,
    /// `stub_wait`: the status in state is an old one, to be released by a later Read.
    pub held: bool,
    /// `stub_wait`: a status on its way from a replaced instance to its successor.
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

pub(crate) struct PlannedChange {
    pub prior: Value,
    pub next: ResourceState,
    pub replace: Vec<AttributePath>,
    /// Whether the configuration differs from the prior state. True for a create.
    pub changed: bool,
}

impl PlannedChange {
    /// What the schema alone plans. The type's own code goes on from here, as `ModifyPlan` does.
    pub fn new(definition: &Definition, change: ChangeRequest) -> Result<Self, Problem> {
        let planned = plan(&definition.fields, &change.prior, &change.next, &change.config)?;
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
pub(crate) struct Outcome {
    pub object: ResourceState,
    pub error: Option<Failure>,
    pub warning: Option<Failure>,
}

impl Outcome {
    pub fn gone() -> Self {
        Self::default()
    }

    pub fn failed(object: ResourceState, failure: Failure) -> Self {
        Self { object, error: Some(failure), warning: None }
    }

    pub fn into_answer(self) -> Answer<ResourceObject> {
        let error = self.error.map(Failure::into_error);
        let warning =
            self.warning.map(|it| Diagnostic { severity: Severity::Warning, ..it.into_error() });
        Answer::new(self.object.into_stored(), error.into_iter().chain(warning))
    }
}

impl From<ResourceState> for Outcome {
    fn from(object: ResourceState) -> Self {
        Self { object, ..Self::default() }
    }
}

pub(crate) struct Failure {
    pub summary: &'static str,
    pub detail: String,
}

impl Failure {
    pub fn new(summary: &'static str, detail: impl Display) -> Self {
        Self { summary, detail: detail.to_string() }
    }

    pub fn argument(name: &str, problem: impl Display) -> Self {
        Self::new("Invalid argument", format!("{name}: {problem}"))
    }

    pub fn unreadable() -> Self {
        Self::new("Cannot read the object", "A drift block made it unreadable.")
    }

    pub fn into_error(self) -> Diagnostic {
        Diagnostic { severity: Severity::Error, summary: self.summary.into(), detail: self.detail }
    }
}

impl From<ClusterError> for Failure {
    fn from(error: ClusterError) -> Self {
        Self::new("Cluster request failed", error)
    }
}

/// An argument parsed into its type; the default when it is null or not yet known.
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
