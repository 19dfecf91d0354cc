//! What the functions on strings share.

use regex::Regex;
use tfprobe_model::{Type, Value};

use super::{Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult};

/// Makes a function whose parameters are all strings, and whose body needs nothing else.
pub fn on_strings<const N: usize, T: Into<Value>>(
    name: &'static str,
    parameters: [&'static str; N],
    result_type: Type,
    body: impl Fn([&str; N]) -> EvalResult<T> + Send + Sync + 'static,
) -> Function {
    Function::new(name, parameters.map(Parameter::string), result_type, move |call| {
        let mut strings = [""; N];
        for (position, string) in strings.iter_mut().enumerate() {
            *string = call.string(position)?;
        }
        body(strings).map(Into::into)
    })
}

pub fn string_list<T: Into<Value>>(strings: impl IntoIterator<Item = T>) -> Value {
    Value::list(Type::String, strings.into_iter().map(Into::into))
}

/// Appends to a string, unless that takes it past the limit on a value's size.
pub fn append(text: &mut String, more: &str, environment: &Environment) -> EvalResult<()> {
    environment.check_size(text.len() + more.len())?;
    text.push_str(more);
    Ok(())
}

/// Turns bytes into text, for the functions that let an engine's string hold any bytes. Our strings
/// cannot.
pub fn unchecked_text(bytes: Vec<u8>) -> EvalResult<String> {
    String::from_utf8(bytes).map_err(|_| EvalError::not_computable("the result is not UTF-8"))
}

/// Compiles one of our own patterns. The pattern has to match the whole text, and its classes hold
/// ASCII only.
pub fn fixed_pattern(pattern: &str) -> Regex {
    Regex::new(&format!(r"(?-u)\A(?:{pattern})\z")).expect("the pattern is a tested constant")
}
