//! `a[*].b`.

use tfprobe_model::{Feature, Refinements, Type, Value};

use super::error::after;
use super::{Environment, EvalError, EvalResult, build_tuple};

fn is_sequence(ty: &Type) -> bool {
    matches!(ty, Type::List(_) | Type::Set(_) | Type::Tuple(_))
}

/// Returns the items in which the splat's steps are taken. A value that is no sequence is one item,
/// and null is none. A list or a set that is empty or unknown gives one unknown item, from which
/// the result takes its type.
pub fn splat_items(source: &Value) -> EvalResult<Vec<Value>> {
    let ty = source.ty();
    Ok(match source.items() {
        None if source.is_null() && is_sequence(&ty) => {
            return Err(EvalError::invalid(format!(
                "`[*]` cannot take {} that is null",
                ty.noun()
            )));
        }
        None if source.is_null() || ty == Type::Dynamic => Vec::new(),
        None if !is_sequence(&ty) => vec![source.clone()],
        None | Some([]) => ty.parts().into_iter().cloned().map(Value::unknown).collect(),
        Some(items) => items.to_vec(),
    })
}

/// Builds the result of a splat. `items` is what the steps gave for each of the [`splat_items`].
pub fn splat_result(source: &Value, items: &[EvalResult], environment: &Environment) -> EvalResult {
    let ty = source.ty();
    let items_given = items.len();
    let (tuple, failure) = match build_tuple(items) {
        Ok(tuple) => (tuple, None),
        Err(error) => (error.stand_in(), Some(error)),
    };
    let mut items = tuple.items().unwrap_or_default().to_vec();
    let keeps_marks = environment.has(Feature::SplatsKeepMarks)
        || source.is_unknown() && is_sequence(&ty) && environment.has(Feature::Refinements);
    let result = if let Type::List(_) | Type::Set(_) = ty {
        let Some(element) = Value::share_type(&mut items) else {
            return after(failure, Err(EvalError::invalid("`[*]` gives items of different types")));
        };
        match source.items() {
            Some(own) => Value::list(element, items.into_iter().take(own.len())),
            None => {
                let length = Refinements { is_not_null: true, ..source.refinements() };
                environment.unknown(Type::list(element), length)
            }
        }
    } else if !source.is_unknown() {
        tuple
    } else if is_sequence(&ty) {
        environment.unknown(tuple.ty(), Refinements::not_null())
    } else if source.refinements().is_not_null {
        tuple
    } else {
        // It may turn out as null, and so as no item.
        Value::UNKNOWN
    };
    let is_marked = keeps_marks
        || source.items().is_some_and(|own| !own.is_empty() || own.len() == items_given);
    after(failure, Ok(if is_marked { result.marked(source.marks()) } else { result }))
}
