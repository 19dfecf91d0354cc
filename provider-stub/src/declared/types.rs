//! What a scenario has declared.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use tfprobe_model::Value;
use tfprobe_model::schema::{ProviderSchema, Schema};

use super::field::{Field, block_schema};
use super::{PrivateKey, Problem};

type Evaluate = dyn Fn(&[(&str, Value)]) -> Result<Value, String> + Send + Sync;

/// An expression of the scenario, which the host evaluates with the names that it is given. Its
/// result already has the type that its place needs.
#[derive(Clone)]
pub struct Formula(pub Arc<Evaluate>);

impl Formula {
    pub(super) fn call(&self, names: &[(&str, Value)]) -> Result<Value, Problem> {
        (self.0)(names).map_err(Problem::Mistake)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Formula")
    }
}

/// A state upgrader or a state mover: a formula over `prior` for each attribute that does not
/// simply carry over under its name.
pub type Conversion = BTreeMap<String, Formula>;

/// One resource type.
#[derive(Clone, Debug, Default)]
pub struct DeclaredType {
    /// The type's name, such as `stub_bucket`.
    pub name: String,
    /// The schema version.
    pub version: u64,
    /// The fields, in the order in which they were written.
    pub fields: Vec<Field>,
    /// The attribute by which the API finds an object. Without one, objects live only in state.
    pub id_attribute: Option<String>,
    /// Whether a create or an update saves the planned values, and takes only those that were
    /// unknown from the API's response.
    pub saves_plan: bool,
    /// The keys of its private state.
    pub private: Vec<PrivateKey>,
    /// The state upgraders, by the schema version that each reads.
    pub upgraders: BTreeMap<u64, Conversion>,
    /// The state movers, by the type that each reads.
    pub movers: BTreeMap<String, Conversion>,
}

/// All that is declared at some step.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// The arguments of the `provider` block.
    pub provider: Vec<Field>,
    /// The types by name. A type that a step leaves alone is shared with the step before.
    pub types: BTreeMap<String, Arc<DeclaredType>>,
}

impl Declarations {
    /// Returns the stub's schemas with the declared ones added.
    pub fn schema(&self) -> ProviderSchema {
        let mut schema = crate::schema().clone();
        schema.provider.block = block_schema(&self.provider);
        schema.resources.extend(self.types.iter().map(|(name, declared)| {
            (
                name.clone(),
                Schema { version: declared.version, block: block_schema(&declared.fields) },
            )
        }));
        schema
    }
}
