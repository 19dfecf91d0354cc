//! The conversions that engines make wherever a value meets a type.

use super::{Number, NumberError, Refinements, Type, Value, ValueKind};
use crate::PathStep;

/// The reason why a value does not convert. The error never holds the value, which may be
/// sensitive.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{problem}", describe(path))]
pub struct ConversionError {
    /// The path to the part that does not convert.
    pub path: Vec<PathStep>,
    pub problem: ConversionProblem,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ConversionProblem {
    #[error("{} is required, not {}", .wanted.noun(), .found.noun())]
    WrongType { wanted: Type, found: Type },
    #[error("a tuple of {0} items is required")]
    WrongLength(usize),
    #[error("the attribute {0:?} is required")]
    MissingAttribute(String),
    #[error("all elements must have the same type")]
    MixedElements,
    #[error("a bool is required, and this string is neither \"true\" nor \"false\"")]
    NotBool,
    #[error(transparent)]
    Number(NumberError),
}

fn describe(path: &[PathStep]) -> String {
    let step = |step: &PathStep| match step {
        PathStep::Key(key) => format!("in {key:?}: "),
        PathStep::Index(index) => format!("in item {index}: "),
    };
    path.iter().map(step).collect()
}

impl From<ConversionProblem> for ConversionError {
    fn from(problem: ConversionProblem) -> Self {
        Self { path: Vec::new(), problem }
    }
}

impl ConversionError {
    fn inside(mut self, step: PathStep) -> Self {
        self.path.insert(0, step);
        self
    }
}

type Conversion<T = Value> = Result<T, ConversionError>;

impl Type {
    /// Whether some value of this type converts to the other, as some strings do to numbers.
    pub fn converts_to(&self, wanted: &Self) -> bool {
        check(self, wanted).is_ok()
    }

    /// Whether this type equals `wanted`, where each `any` in `wanted` matches any type.
    pub fn conforms_to(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (_, Self::Dynamic) => true,
            (Self::List(a), Self::List(b))
            | (Self::Set(a), Self::Set(b))
            | (Self::Map(a), Self::Map(b)) => a.conforms_to(b),
            (Self::Tuple(a), Self::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.conforms_to(b))
            }
            (Self::Object(a), Self::Object(b)) => {
                a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| a.conforms_to(b))
            }
            _ => self == wanted,
        }
    }
}

fn check(found: &Type, wanted: &Type) -> Conversion<()> {
    use Type::{Bool, Dynamic, List, Map, Number, Object, Set, String, Tuple};
    let at_index = |index, found, wanted| {
        check(found, wanted).map_err(|error| error.inside(PathStep::Index(index)))
    };
    let at_key = |key: &str, found, wanted| {
        check(found, wanted).map_err(|error| error.inside(PathStep::Key(key.into())))
    };
    match (found, wanted) {
        _ if found == wanted => Ok(()),
        (Dynamic, _) | (_, Dynamic) | (Bool | Number, String) | (String, Bool | Number) => Ok(()),
        (List(a) | Set(a), List(b) | Set(b)) | (Map(a), Map(b)) => check(a, b),
        (Tuple(all), List(element) | Set(element)) => {
            let element = element_for(found, element)?;
            all.iter().enumerate().try_for_each(|(index, ty)| {
                check(ty, &element).map_err(|error| error.inside(PathStep::Index(index)))
            })
        }
        (Object(all), Map(element)) => {
            let element = element_for(found, element)?;
            all.iter().try_for_each(|(key, ty)| {
                check(ty, &element).map_err(|error| error.inside(PathStep::Key(key.clone())))
            })
        }
        (Tuple(a), Tuple(b)) if a.len() == b.len() => {
            (0..a.len()).try_for_each(|index| at_index(index, &a[index], &b[index]))
        }
        (Tuple(_), Tuple(b)) => Err(ConversionProblem::WrongLength(b.len()).into()),
        (Map(element), Object(b)) => b.iter().try_for_each(|(key, ty)| at_key(key, element, ty)),
        (Object(a), Object(b)) => b.iter().try_for_each(|(key, ty)| {
            let missing = || ConversionProblem::MissingAttribute(key.clone());
            at_key(key, a.get(key).ok_or_else(missing)?, ty)
        }),
        _ => {
            Err(ConversionProblem::WrongType { wanted: wanted.clone(), found: found.clone() }
                .into())
        }
    }
}

/// Returns the type that the parts of a tuple or an object take as elements of a collection.
fn element_for(structure: &Type, wanted: &Type) -> Conversion<Type> {
    let parts = structure.parts();
    if *wanted != Type::Dynamic || parts.is_empty() {
        return Ok(wanted.clone());
    }
    // A tuple with an item of unknown type among collections is refused, and an object is not.
    let is_settled = |unified: &Type| {
        *unified != Type::Dynamic
            || matches!(structure, Type::Object(_))
            || parts.iter().all(|part| **part == Type::Dynamic)
    };
    let unified = Type::unify(parts.iter().copied()).filter(is_settled);
    Ok(unified.ok_or(ConversionProblem::MixedElements)?)
}

/// Returns the wanted type, with each `any` in it replaced by what the found type has in that
/// place.
fn settle(found: &Type, wanted: &Type) -> Type {
    let element = |wanted| settle(&Type::unify(found.parts()).unwrap_or(Type::Dynamic), wanted);
    match (found, wanted) {
        (Type::Dynamic, _) => wanted.clone(),
        (_, Type::Dynamic) => found.clone(),
        (_, Type::List(wanted)) => Type::list(element(wanted)),
        (_, Type::Set(wanted)) => Type::set(element(wanted)),
        (_, Type::Map(wanted)) => Type::map(element(wanted)),
        (Type::Tuple(a), Type::Tuple(b)) => {
            Type::tuple(a.iter().zip(b.iter()).map(|(a, b)| settle(a, b)))
        }
        (Type::Map(a), Type::Object(b)) => Type::object(b.iter().map(|(k, b)| (k, settle(a, b)))),
        (Type::Object(a), Type::Object(b)) => Type::object(
            b.iter().map(|(key, b)| (key, settle(a.get(key).unwrap_or(&Type::Dynamic), b))),
        ),
        _ => wanted.clone(),
    }
}

impl Value {
    /// Converts the value. Each `any` in the wanted type takes a type from the value. A value that
    /// has the type already is shared, not copied.
    pub fn convert(&self, wanted: &Type) -> Conversion {
        if *wanted == Type::Dynamic {
            return Ok(self.clone());
        }
        check(&self.ty(), wanted)?;
        self.converted(wanted)
    }

    /// Converts the value, once its type is known to convert to `wanted`.
    fn converted(&self, wanted: &Type) -> Conversion {
        if *wanted == Type::Dynamic {
            return Ok(self.clone());
        }
        let found = self.ty();
        let is_any_element = wanted.element() == Some(&Type::Dynamic);
        if found == *wanted || is_any_element && found.conforms_to(wanted) {
            return Ok(self.clone());
        }
        let converted = match (self.kind(), wanted) {
            (ValueKind::Null(_), _) => Self::null(settle(&found, wanted)),
            (ValueKind::Unknown(_), _) => self.converted_unknown(settle(&found, wanted)),
            (ValueKind::Bool(flag), _) => flag.to_string().into(),
            (ValueKind::Number(number), _) => number.to_string().into(),
            (ValueKind::String(text), Type::Bool) => match &**text {
                "true" | "1" => true.into(),
                "false" | "0" => false.into(),
                _ => return Err(ConversionProblem::NotBool.into()),
            },
            (ValueKind::String(text), _) => {
                text.parse::<Number>().map_err(ConversionProblem::Number)?.into()
            }
            // How many items such a set has is not known.
            (ValueKind::Set(all), Type::List(_)) if all.len() > 1 && self.has_unknown() => {
                Self::unknown(settle(&found, wanted))
            }
            (_, Type::Tuple(types)) => {
                let parts = self.children().zip(types.iter());
                let items = parts.map(|((step, part), ty)| part.converted_at(step, ty));
                Self::tuple(items.collect::<Conversion<Vec<_>>>()?)
            }
            (_, Type::Object(types)) => {
                let entries = types.iter().map(|(key, ty)| {
                    let missing = || ConversionProblem::MissingAttribute(key.clone());
                    let part = self.get(key).ok_or_else(missing)?;
                    Ok((key, part.converted_at(PathStep::Key(key.clone()), ty)?.plain_if_null()))
                });
                Self::object(entries.collect::<Conversion<Vec<_>>>()?)
            }
            _ => self.converted_collection(&found, wanted)?,
        };
        Ok(converted.marked(self.marks()))
    }

    fn converted_at(&self, step: PathStep, wanted: &Type) -> Conversion {
        self.converted(wanted).map_err(|error| error.inside(step))
    }

    /// Removes the marks of a null, as most conversions do for a null inside the value.
    fn plain_if_null(self) -> Self {
        if self.is_null() { self.unmarked() } else { self }
    }

    fn converted_collection(&self, found: &Type, wanted: &Type) -> Conversion {
        let asked = wanted.element().unwrap_or(&Type::Dynamic);
        let element = match found.element() {
            Some(own) if *asked == Type::Dynamic => own.clone(),
            Some(_) => asked.clone(),
            None => element_for(found, asked)?,
        };
        let parts = self.children().map(|(step, part)| part.converted_at(step, &element));
        let mut parts = parts.collect::<Conversion<Vec<_>>>()?;
        // Where the element type has an `any`, each part has settled it in its own way.
        let unifies = match (found, wanted) {
            (Type::Tuple(_), Type::List(_)) => true,
            (_, Type::Map(_)) => element.element().is_some() || matches!(element, Type::Object(_)),
            _ => {
                parts = parts.into_iter().map(Self::plain_if_null).collect();
                false
            }
        };
        if unifies && element.has_dynamic() && !parts.is_empty() {
            let types = Vec::from_iter(parts.iter().map(Self::ty));
            let unified = Type::unify(&types).ok_or(ConversionProblem::MixedElements)?;
            parts = parts.iter().map(|part| part.convert(&unified)).collect::<Conversion<_>>()?;
        }
        let element = match parts.is_empty() {
            true => element,
            false => Self::share_type(&mut parts).ok_or(ConversionProblem::MixedElements)?,
        };
        Ok(match (wanted, self.entries()) {
            (_, Some(entries)) => Self::map(element, entries.keys().zip(parts)),
            (Type::Set(_), _) => Self::set(element, parts),
            _ => Self::list(element, parts),
        })
    }

    /// Returns the one type that the values have, and gives it to those that have no type yet.
    /// Returns `None` if their types differ.
    pub fn share_type(values: &mut [Self]) -> Option<Type> {
        let mut decided = values.iter().map(Self::ty).filter(|ty| *ty != Type::Dynamic);
        let shared = decided.next().unwrap_or(Type::Dynamic);
        decided.all(|ty| ty == shared).then_some(())?;
        for value in values.iter_mut().filter(|value| value.ty() == Type::Dynamic) {
            *value = value.converted(&shared).ok()?;
        }
        Some(shared)
    }

    fn converted_unknown(&self, wanted: Type) -> Self {
        let known = self.refinements();
        let (at_least, at_most) = match self.ty() {
            _ if wanted.element().is_none() => (None, None),
            Type::List(_) | Type::Set(_) | Type::Map(_) => (known.at_least, known.at_most),
            // Only an engine that has refinements can have promised that it is not null.
            structure if known.is_not_null => {
                let length = Number::from(structure.parts().len());
                (Some(length.clone()), Some(length))
            }
            _ => (None, None),
        };
        let may_shrink = matches!(wanted, Type::Set(_));
        let at_least =
            at_least.map(|bound| if may_shrink { bound.min(1_usize.into()) } else { bound });
        let is_not_null = known.is_not_null;
        Self::refined(wanted, Refinements { is_not_null, prefix: String::new(), at_least, at_most })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Marks;

    fn converted(json: &str, wanted: Type) -> String {
        match Value::parse_json(json).unwrap().convert(&wanted) {
            Ok(value) => format!("{value} {}", value.ty()),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn primitives_convert_through_strings_only() {
        assert_eq!(converted("1.50", Type::String), r#""1.5" string"#);
        assert_eq!(converted(r#""1""#, Type::Bool), "true bool");
        assert_eq!(converted("1", Type::Bool), "a bool is required, not a number");
        assert_eq!(converted("null", Type::Number), "null number");
    }

    #[test]
    fn any_takes_one_type_from_the_elements() {
        let any = || Type::list(Type::Dynamic);
        assert_eq!(converted(r#"[1, "a", null]"#, any()), r#"["1","a",null] list(string)"#);
        assert_eq!(converted("[1, true]", any()), "all elements must have the same type");
        assert_eq!(
            converted(r#"{"a":[1], "b":["x"]}"#, Type::map(any())),
            r#"{"a":["1"],"b":["x"]} map(list(string))"#
        );
    }

    #[test]
    fn an_object_loses_extra_attributes_and_needs_the_others() {
        let ty = || Type::list(Type::object([("a", Type::Number)]));
        assert_eq!(
            converted(r#"[{"a":"1","b":2}]"#, ty()),
            r#"[{"a":1}] list(object({a = number}))"#
        );
        assert_eq!(converted("[{}]", ty()), r#"in item 0: the attribute "a" is required"#);
        assert_eq!(converted(r#"[{"a":"x"}]"#, ty()), r#"in item 0: in "a": this is not a number"#);
    }

    #[test]
    fn marks_and_unknowns_survive() {
        let value = Value::tuple([Value::from(1_i64).marked(Marks::SENSITIVE), Value::UNKNOWN]);
        let list = value.convert(&Type::list(Type::String)).unwrap();
        let expected = [Value::from("1").marked(Marks::SENSITIVE), Value::unknown(Type::String)];
        assert_eq!(list.items().unwrap(), expected);
        let set = value.convert(&Type::set(Type::String)).unwrap();
        assert!(set.is_sensitive() && set.convert(&list.ty()).unwrap().is_unknown());
    }
}
