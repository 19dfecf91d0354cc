//! `data.stub_lookup`: echoes its input, to show when the engine defers a read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use tfprobe_model::schema::Presence;
use tfprobe_model::{Type, Value};

use super::framework::{Attribute, Definition};
use crate::attributes::ObjectAttributes;

pub(crate) const NAME: &str = "stub_lookup";

pub(crate) static DEFINITION: LazyLock<Definition> = LazyLock::new(|| {
    Definition::new(vec![
        Attribute::new("id", Type::String, Presence::Computed),
        Attribute::new("input", Type::Dynamic, Presence::Optional),
        Attribute::new("output", Type::Dynamic, Presence::Computed),
    ])
});

pub(crate) fn read(mut config: Value) -> Value {
    let input = config.attribute("input").clone();
    // An id that changed with every read would itself be a change for whatever refers to it.
    let mut hasher = DefaultHasher::new();
    input.to_json().to_string().hash(&mut hasher);
    config.set_attribute("id", format!("lookup-{:016x}", hasher.finish()).as_str());
    config.set_attribute("output", input);
    config
}
