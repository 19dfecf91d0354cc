//! Functions that convert a value.

use tfprobe_model::Type;

use super::{Function, Parameter};

pub(super) fn functions() -> Vec<Function> {
    vec![
        conversion("tobool", Type::Bool),
        conversion("tonumber", Type::Number),
        conversion("tostring", Type::String),
        conversion("tolist", Type::list(Type::Dynamic)),
        conversion("toset", Type::set(Type::Dynamic)),
        conversion("tomap", Type::map(Type::Dynamic)),
    ]
}

fn conversion(name: &'static str, wanted: Type) -> Function {
    let value = Parameter::any("value").allow_null().allow_dynamic().allow_unknown();
    Function::new(name, [value], wanted, |call| Ok(call.arguments[0].convert(&call.result_type)?))
        .may_be_null()
}
