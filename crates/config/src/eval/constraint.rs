//! A variable's `type`, with its optional attributes and their defaults.

use std::collections::BTreeMap;

use tfprobe_model::{ConversionError, Type, Value};

use super::{Environment, EvalError, EvalErrorKind, EvalResult, Scope, evaluate};
use crate::syntax::{
    Expression, ExpressionKind, Operator, Source, SyntaxErrorKind, is_identifier, parse_expression,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum TypeConstraint {
    #[default]
    Any,
    Bool,
    Number,
    String,
    List(Box<Self>),
    Set(Box<Self>),
    Map(Box<Self>),
    Tuple(Vec<Self>),
    Object(BTreeMap<String, AttributeConstraint>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttributeConstraint {
    pub constraint: TypeConstraint,
    pub is_optional: bool,
    /// The value that stands in for an absent or null attribute. It has the attribute's type, and
    /// the defaults inside it are filled in.
    pub default: Option<Value>,
}

/// The scope for places where the engines allow only constants. It has no names and refuses every
/// call.
struct NoFunctions;

impl Scope for NoFunctions {
    fn variable(&self, _: &str) -> Option<Value> {
        None
    }

    fn call(&self, name: &str, _: &[Value], _: &Environment) -> Option<EvalResult> {
        Some(Err(EvalError::invalid(format!("`{name}`: no function can be called here"))))
    }
}

/// Evaluates an expression that may use no name and no function.
pub(crate) fn evaluate_constant(expression: &Expression, environment: &Environment) -> EvalResult {
    evaluate(expression, &NoFunctions, environment)
}

fn as_call(expression: &Expression) -> Option<(&str, &[Expression])> {
    match &expression.kind {
        ExpressionKind::Operation(Operator::Call { name, .. }, arguments) => {
            Some((name, arguments))
        }
        _ => None,
    }
}

fn parse_text(text: &str) -> EvalResult<Expression> {
    parse_expression(&Source::new("", text)).map_err(|error| match error.kind {
        SyntaxErrorKind::Limit => EvalError::new(EvalErrorKind::Limit, error.message),
        _ => EvalError::invalid(error.message),
    })
}

impl TypeConstraint {
    /// Parses a type constraint. A bare `list` or `map` has elements of any type. A JSON file has
    /// the type in a string.
    pub fn parse(expression: &Expression, environment: &Environment) -> EvalResult<Self> {
        if let Some(text) = expression.as_literal().and_then(Value::as_str) {
            let parsed =
                parse_text(text).and_then(|expression| Self::parse_whole(&expression, environment));
            return parsed
                .map_err(|error| EvalError::new(error.kind, error.message).at(&expression.span));
        }
        Self::parse_whole(expression, environment)
    }

    fn parse_whole(expression: &Expression, environment: &Environment) -> EvalResult<Self> {
        match &expression.kind {
            ExpressionKind::Variable(name) if name == "list" => Ok(Self::List(Box::default())),
            ExpressionKind::Variable(name) if name == "map" => Ok(Self::Map(Box::default())),
            _ => Self::parse_part(expression, environment),
        }
    }

    pub(super) fn parse_part(
        expression: &Expression,
        environment: &Environment,
    ) -> EvalResult<Self> {
        let part = |written| {
            stacker::maybe_grow(64 << 10, 1 << 20, || Self::parse_part(written, environment))
        };
        let wrong = || EvalError::invalid("this is not a type").at(&expression.span);
        if let ExpressionKind::Variable(name) = &expression.kind {
            return match name.as_str() {
                "any" => Ok(Self::Any),
                "bool" => Ok(Self::Bool),
                "number" => Ok(Self::Number),
                "string" => Ok(Self::String),
                _ => Err(wrong()),
            };
        }
        let Some((name, [argument])) = as_call(expression) else { return Err(wrong()) };
        Ok(match (name, &argument.kind) {
            ("list", _) => Self::List(part(argument)?.into()),
            ("set", _) => Self::Set(part(argument)?.into()),
            ("map", _) => Self::Map(part(argument)?.into()),
            ("tuple", ExpressionKind::Tuple(items)) => {
                Self::Tuple(items.iter().map(part).collect::<EvalResult<_>>()?)
            }
            ("object", ExpressionKind::Object(entries)) => {
                let mut attributes = BTreeMap::new();
                for (key, value) in entries {
                    let name =
                        key.as_literal().and_then(Value::as_str).filter(|name| is_identifier(name));
                    let unnamed = || EvalError::invalid("this is not a name").at(&key.span);
                    let attribute = AttributeConstraint::parse(value, environment)?;
                    attributes.insert(name.ok_or_else(unnamed)?.to_owned(), attribute);
                }
                Self::Object(attributes)
            }
            _ => return Err(wrong()),
        })
    }

    /// Returns the type of a converted value. Each `any` in it is settled only by that value.
    pub fn ty(&self) -> Type {
        match self {
            Self::Any => Type::Dynamic,
            Self::Bool => Type::Bool,
            Self::Number => Type::Number,
            Self::String => Type::String,
            Self::List(element) => Type::list(element.ty()),
            Self::Set(element) => Type::set(element.ty()),
            Self::Map(element) => Type::map(element.ty()),
            Self::Tuple(items) => Type::tuple(items.iter().map(Self::ty)),
            Self::Object(all) => {
                Type::object(all.iter().map(|(k, attribute)| (k, attribute.constraint.ty())))
            }
        }
    }

    /// Fills in a value's optional attributes, and then converts the value.
    pub fn convert(&self, value: &Value) -> Result<Value, ConversionError> {
        self.filled(value, true).convert(&self.ty())
    }

    /// Converts a value, with null for each absent optional attribute, whatever its default.
    pub(super) fn convert_without_defaults(&self, value: &Value) -> Result<Value, ConversionError> {
        self.filled(value, false).convert(&self.ty())
    }

    /// Returns the value, not yet converted, that `-var` or `TF_VAR_` gives a variable with this
    /// text. It is the text itself if the variable has no `type` or a primitive one, and otherwise
    /// a constant expression.
    pub fn read_argument(
        declared: Option<&Self>,
        text: &str,
        environment: &Environment,
    ) -> EvalResult {
        match declared {
            None | Some(Self::Bool | Self::Number | Self::String) => Ok(text.into()),
            Some(_) => evaluate_constant(&parse_text(text)?, environment),
        }
    }

    fn has_optional(&self) -> bool {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.has_optional(),
            Self::Tuple(items) => items.iter().any(Self::has_optional),
            Self::Object(all) => all
                .values()
                .any(|attribute| attribute.is_optional || attribute.constraint.has_optional()),
            _ => false,
        }
    }

    /// Fills in the optional attributes of a value. Collections come back as tuples and objects,
    /// since their elements may now differ in type.
    fn filled(&self, value: &Value, with_defaults: bool) -> Value {
        if !self.has_optional() {
            return value.clone();
        }
        let filled = match (self, value.items(), value.entries()) {
            _ if value.is_null() => Value::null(self.filled_type(&value.ty())),
            _ if value.is_unknown() => {
                Value::refined(self.filled_type(&value.ty()), value.refinements())
            }
            (Self::List(element) | Self::Set(element), Some(items), _) => {
                Value::tuple(items.iter().map(|item| element.filled(item, with_defaults)))
            }
            (Self::Tuple(all), Some(items), _) if all.len() == items.len() => Value::tuple(
                all.iter()
                    .zip(items)
                    .map(|(constraint, item)| constraint.filled(item, with_defaults)),
            ),
            (Self::Map(element), _, Some(entries)) => Value::object(
                entries.iter().map(|(k, entry)| (k, element.filled(entry, with_defaults))),
            ),
            (Self::Object(all), _, Some(entries)) => {
                Value::object(all.iter().filter_map(|(name, attribute)| {
                    Some((name, attribute.filled(entries.get(name), with_defaults)?))
                }))
            }
            _ => value.clone(),
        };
        filled.marked(value.marks())
    }

    /// Returns the type of a null or an unknown, with the optional attributes that it lacks added.
    fn filled_type(&self, found: &Type) -> Type {
        match (self, found) {
            (Self::List(element) | Self::Set(element), Type::List(ty)) => {
                Type::list(element.filled_type(ty))
            }
            (Self::List(element) | Self::Set(element), Type::Set(ty)) => {
                Type::set(element.filled_type(ty))
            }
            (Self::List(element) | Self::Set(element), Type::Tuple(all)) => {
                Type::tuple(all.iter().map(|ty| element.filled_type(ty)))
            }
            (Self::Tuple(items), Type::Tuple(all)) if items.len() == all.len() => Type::tuple(
                items.iter().zip(all.iter()).map(|(constraint, ty)| constraint.filled_type(ty)),
            ),
            (Self::Map(element), Type::Map(ty)) => Type::map(element.filled_type(ty)),
            (Self::Map(element), Type::Object(all)) => {
                Type::object(all.iter().map(|(name, ty)| (name, element.filled_type(ty))))
            }
            (Self::Object(all), Type::Object(_) | Type::Map(_)) => {
                Type::object(all.iter().filter_map(|(name, attribute)| {
                    let wanted = attribute.constraint.ty();
                    let own = match found {
                        Type::Object(own) => own.get(name),
                        _ => found
                            .element()
                            .filter(|ty| !attribute.is_optional || ty.converts_to(&wanted)),
                    };
                    let own = own.map(|ty| attribute.constraint.filled_type(ty));
                    Some((name, own.or(attribute.is_optional.then_some(wanted))?))
                }))
            }
            _ => found.clone(),
        }
    }
}

impl AttributeConstraint {
    fn parse(expression: &Expression, environment: &Environment) -> EvalResult<Self> {
        let (ty, is_optional, default) = match as_call(expression) {
            Some(("optional", [ty])) => (ty, true, None),
            Some(("optional", [ty, default])) => (ty, true, Some(default)),
            _ => (expression, false, None),
        };
        let parse = || TypeConstraint::parse_part(ty, environment);
        let constraint = stacker::maybe_grow(256 << 10, 2 << 20, parse)?;
        let default = default.map(|default| {
            let value = constraint.convert(&evaluate(default, &NoFunctions, environment)?);
            value.map_err(|error| EvalError::from(error).context("the default").at(&default.span))
        });
        Ok(Self { default: default.transpose()?, constraint, is_optional })
    }

    /// Returns the attribute's value or its stand-in, or `None` if the attribute is required and
    /// absent.
    fn filled(&self, given: Option<&Value>, with_defaults: bool) -> Option<Value> {
        let default = if with_defaults { self.default.as_ref() } else { None };
        match given {
            Some(given) if default.is_none() || !given.is_null() => {
                Some(self.constraint.filled(given, with_defaults))
            }
            _ if self.is_optional => {
                Some(default.cloned().unwrap_or_else(|| Value::null(self.constraint.ty())))
            }
            _ => None,
        }
    }
}
