//! Between HCL's values and the JSON that the rest of the harness uses.

use hcl::Value;
use hcl_edit::expr::Expression;
use serde_json::Value as Json;

/// What the keywords `unknown` and `known` evaluate to. No value in a plan can look like this.
pub fn keyword(word: &str) -> Json {
    serde_json::json!({ "\0keyword": word })
}

pub(super) fn to_json(value: &Value) -> Json {
    serde_json::to_value(value).unwrap_or_default()
}

pub(super) fn from_json(json: &Json) -> Value {
    hcl::to_value(json).unwrap_or_default()
}

pub fn expression_of(json: &Json) -> Expression {
    hcl::Expression::from(from_json(json)).into()
}
