//! Reading a stored state, which may be of an older version or of another type.

use tfprobe_model::{ConversionError, Type, Value, ValueKind};
use tfprobe_plugin::codec::json::with_type;

use super::field::{Field, typed};
use super::{Conversion, DeclaredType, Problem};
use crate::attributes::ObjectAttributes;
use crate::failure::Failure;

/// The reason why a value that a scenario wrote does not fit a field.
#[derive(Debug, thiserror::Error)]
pub enum FitError {
    /// The field has no such attribute. A conversion would drop it without a word.
    #[error("the type has no attribute {0:?}")]
    UnknownAttribute(String),
    /// The value has another type.
    #[error(transparent)]
    Conversion(#[from] ConversionError),
}

/// Converts as an engine does. An object may leave attributes out, which are then null.
pub fn fit(value: &Value, ty: &Type) -> Result<Value, FitError> {
    Ok(completed(value, ty)?.convert(ty)?)
}

fn completed(value: &Value, ty: &Type) -> Result<Value, FitError> {
    let parts = |ty| value.children().map(move |(_, part)| completed(part, ty));
    Ok(match (ty, ty.element(), value.entries(), value.items()) {
        (Type::Object(types), _, Some(entries), _) => {
            if let Some(extra) = entries.keys().find(|name| !types.contains_key(*name)) {
                return Err(FitError::UnknownAttribute(extra.clone()));
            }
            let parts =
                types.iter().map(|(name, ty)| Ok((name, completed(value.attribute(name), ty)?)));
            Value::object(parts.collect::<Result<Vec<_>, FitError>>()?)
        }
        (_, Some(element), Some(entries), _) => {
            Value::object(entries.keys().zip(parts(element).collect::<Result<Vec<_>, _>>()?))
        }
        (_, Some(element), _, Some(_)) => {
            Value::tuple(parts(element).collect::<Result<Vec<_>, _>>()?)
        }
        _ => value.clone(),
    })
}

/// Reads a stored string, number or bool as another of the three where it can, as the framework
/// does.
fn coerced(stored: &Value, ty: &Type) -> Value {
    let element = ty.element().unwrap_or(&Type::Dynamic);
    match (stored.kind(), ty) {
        (ValueKind::Number(number), Type::Bool) => coerced(&number.to_string().into(), ty),
        _ if ty.is_primitive() => stored.convert(ty).unwrap_or_else(|_| stored.clone()),
        (ValueKind::Object(entries), Type::Object(types)) => Value::object(
            entries
                .iter()
                .filter_map(|(name, entry)| Some((name, coerced(entry, types.get(name)?)))),
        ),
        (ValueKind::Object(entries), Type::Map(_)) => {
            Value::object(entries.iter().map(|(key, entry)| (key, coerced(entry, element))))
        }
        (ValueKind::Tuple(items), Type::List(_) | Type::Set(_)) => {
            Value::tuple(items.iter().map(|item| coerced(item, element)))
        }
        _ => stored.clone(),
    }
}

/// Makes an object from `prior`. Each field that the conversion does not set gets `carry`'s value.
pub(super) fn convert(
    fields: &[Field],
    conversion: Option<&Conversion>,
    prior: &Value,
    carry: impl Fn(&Field, &Value) -> Result<Value, Failure>,
) -> Result<Value, Problem> {
    let value_of =
        |field: &Field| match conversion.and_then(|conversion| conversion.get(&field.name)) {
            _ if field.write_only => Ok(Value::NULL),
            Some(formula) => formula.call(&[("prior", prior.clone())]),
            None => Ok(carry(field, prior.attribute(&field.name))?),
        };
    let values = fields.iter().map(|field| Ok((&field.name, value_of(field)?)));
    Ok(typed(fields, &Value::object(values.collect::<Result<Vec<_>, Problem>>()?)))
}

impl DeclaredType {
    /// Reads the stored JSON under the present schema.
    fn read_stored(
        &self,
        conversion: Option<&Conversion>,
        stored: &Value,
        summary: &'static str,
    ) -> Result<Value, Problem> {
        convert(&self.fields, conversion, stored, |field, value| {
            with_type(&coerced(value, field.ty()), field.ty()).map_err(|_| {
                let (name, ty) = (&field.name, field.ty());
                Failure::new(summary, format!("The stored {name} cannot be read as {ty}."))
            })
        })
    }

    pub(super) fn upgraded(&self, version: u64, stored: &Value) -> Result<Value, Problem> {
        let upgrader = self.upgraders.get(&version);
        if version != self.version && upgrader.is_none() {
            let detail = format!(
                "{} is at version {}, and has no state upgrader for version {version}.",
                self.name, self.version
            );
            return Err(Failure::new("Unable to Upgrade Resource State", detail).into());
        }
        let summary = "Unable to Read Previously Saved State for UpgradeResourceState";
        self.read_stored(upgrader, stored, summary)
    }

    pub(super) fn moved(&self, source_type: &str, stored: &Value) -> Result<Value, Problem> {
        let mover = self
            .movers
            .get(source_type)
            .ok_or_else(|| Failure::no_mover(source_type, &self.name))?;
        self.read_stored(Some(mover), stored, UNABLE_TO_MOVE)
    }
}

const UNABLE_TO_MOVE: &str = "Unable to Move Resource State";

impl Failure {
    pub(crate) fn no_mover(source_type: &str, target_type: &str) -> Self {
        Self::new(UNABLE_TO_MOVE, format!("{target_type} has no state mover for {source_type}."))
    }
}
