//! Functions that change a value's type or its marks, and those that the evaluator runs itself.

use tfprobe_model::{Feature, Marks, Type, Value};

use super::{Call, Function, Parameter};
use crate::eval::{EvalError, EvalResult};

pub(super) fn functions() -> Vec<Function> {
    let is_sensitive = Function::new("issensitive", [anything()], Type::Bool, is_sensitive);
    vec![
        conversion("tobool", Type::Bool),
        conversion("tonumber", Type::Number),
        conversion("tostring", Type::String),
        conversion("tolist", Type::list(Type::Dynamic)),
        conversion("toset", Type::set(Type::Dynamic)),
        conversion("tomap", Type::map(Type::Dynamic)),
        remarking("sensitive", |call| Ok(call.arguments[0].clone().marked(Marks::SENSITIVE))),
        remarking("nonsensitive", nonsensitive),
        remarking("ephemeralasnull", |call| Ok(ephemeral_as_null(&call.arguments[0])))
            .needs(Feature::Ephemeral),
        is_sensitive.may_be_null().needs(Feature::IsSensitive),
        // The evaluator runs these three, because their arguments are not plain values.
        Function::new("try", [], Type::Dynamic, |_| {
            Err(EvalError::invalid("it takes at least 1 argument"))
        })
        .variadic(anything()),
        Function::new("can", [anything()], Type::Bool, |_| Ok(true.into())),
        Function::new("convert", [anything(), Parameter::any("type")], Type::Dynamic, |_| {
            Err(EvalError::not_computable("its type cannot be read from a value"))
        })
        .needs(Feature::ConvertFunction),
    ]
}

fn anything() -> Parameter {
    Parameter::any("value").allow_null().allow_dynamic().allow_unknown().allow_marked()
}

fn conversion(name: &'static str, wanted: Type) -> Function {
    let value = Parameter::any("value").allow_null().allow_dynamic().allow_marked();
    let value = value.allow_unknown_with(Feature::FunctionsMarkUnknowns);
    let result_type = move |call: &Call| {
        Value::null(call.arguments[0].ty()).convert(&wanted)?;
        Ok(wanted.clone())
    };
    let body = |call: &Call| match &call.arguments[0] {
        value if value.is_unknown() => Ok(call.unknown().marked(value.marks())),
        value => Ok(value.convert(&call.result_type)?),
    };
    Function::generic(name, [value], result_type, body).may_be_null()
}

fn remarking(name: &'static str, body: fn(&Call) -> EvalResult) -> Function {
    Function::generic(name, [anything()], |call| Ok(call.arguments[0].ty()), body).may_be_null()
}

fn nonsensitive(call: &Call) -> EvalResult {
    let value = &call.arguments[0];
    let is_redundant = !value.is_unknown() && !value.is_sensitive();
    if is_redundant && !call.environment.has(Feature::LenientNonsensitive) {
        return Err(EvalError::invalid("the value is not sensitive"));
    }
    Ok(value.unmarked().marked(value.marks().without(Marks::SENSITIVE)))
}

fn is_sensitive(call: &Call) -> EvalResult {
    let value = &call.arguments[0];
    let is_sure = value.is_sensitive() && call.environment.has(Feature::IsSensitiveTrustsMark);
    let waits =
        value.is_unknown() && !is_sure && call.environment.has(Feature::IsSensitiveAwaitsUnknown);
    Ok(if waits { call.unknown() } else { value.is_sensitive().into() })
}

fn ephemeral_as_null(value: &Value) -> Value {
    let marks = value.marks().without(Marks::EPHEMERAL);
    match value.marks().contains(Marks::EPHEMERAL) {
        _ if value.is_unknown() => Value::unknown(value.ty()).marked(marks),
        true => Value::null(value.ty()).marked(marks),
        false => value.map_children(ephemeral_as_null),
    }
}
