//! Guesses at values that a module or a provider will accept. Nothing rests on a guess: each is
//! put to the engine or the provider, which decides.

mod pattern;
mod similar;
mod suggestions;

pub use similar::similar_to;
pub use suggestions::suggested_by;
use tfprobe_model::{Type, Value};

pub use crate::catalogue::samples_for;
pub use crate::clues::choices_in;

/// Converts the texts to this primitive type, and leaves out repeats and those that do not convert.
pub fn typed(texts: impl IntoIterator<Item: AsRef<str>>, ty: &Type) -> Vec<Value> {
    let mut values = Vec::new();
    for value in texts.into_iter().filter_map(|text| Value::from(text.as_ref()).convert(ty).ok()) {
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values
}
