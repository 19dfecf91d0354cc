//! Access to the attributes of an object by name, for built-in and declared types alike.

use tfprobe_model::Value;

/// Reads and writes the attributes of a configuration or a state.
pub(crate) trait ObjectAttributes {
    /// Returns an attribute. It is null if there is no such attribute, and unknown if the whole
    /// object is.
    fn attribute(&self, name: &str) -> &Value;

    /// Sets an attribute, unless the object is null.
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
