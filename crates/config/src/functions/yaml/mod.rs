//! `yamldecode` and `yamlencode`.

mod decode;
mod encode;
mod events;
mod scalar;

use tfprobe_model::Type;

use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let value = Parameter::any("value").allow_null().allow_dynamic();
    vec![
        Function::new("yamldecode", [Parameter::string("src")], Type::Dynamic, yamldecode)
            .may_be_null(),
        Function::new("yamlencode", [value], Type::String, yamlencode).may_be_null(),
    ]
}

fn yamldecode(call: &Call) -> EvalResult {
    decode::decode(call.string(0)?, &call.environment.engine, call.environment.limits.size)
}

fn yamlencode(call: &Call) -> EvalResult {
    if call.has_unknown() {
        return Ok(call.unknown());
    }
    let limit = call.environment.limits.size;
    let too_long = || EvalError::limit(format!("the YAML is past the limit of {limit} bytes"));
    Ok(encode::encode(&call.arguments[0], limit).ok_or_else(too_long)?.into())
}
