//! How a function is declared, and what happens around each call of it.
//!
//! Arguments are converted to the types of their parameters. Then, unless a parameter allows it,
//! a null is an error, an unknown makes the result unknown without running the body, and marks
//! are taken off the argument and put on the result. A known collection may still hold unknowns
//! and nulls, which the body has to handle.

use tfprobe_model::{Feature, Marks, Number, Type, Value};

use crate::eval::{Environment, EvalError, EvalErrorKind, EvalResult};

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub ty: Type,
    pub allows_null: bool,
    pub allows_unknown: bool,
    /// An engine with this feature allows an unknown argument, even if other engines do not.
    pub allows_unknown_with: Option<Feature>,
    pub allows_marked: bool,
    /// Most engines drop this argument's marks when an argument makes the result unknown.
    pub loses_marks: bool,
    /// Whether the argument may have no type yet. If it may not, such an argument makes the result
    /// an unknown of no type.
    pub allows_dynamic: bool,
}

impl Parameter {
    pub fn new(name: &'static str, ty: Type) -> Self {
        Self {
            name,
            ty,
            allows_null: false,
            allows_unknown: false,
            allows_unknown_with: None,
            allows_marked: false,
            loses_marks: false,
            allows_dynamic: false,
        }
    }

    pub fn string(name: &'static str) -> Self {
        Self::new(name, Type::String)
    }

    pub fn number(name: &'static str) -> Self {
        Self::new(name, Type::Number)
    }

    pub fn any(name: &'static str) -> Self {
        Self::new(name, Type::Dynamic)
    }

    pub fn allow_null(self) -> Self {
        Self { allows_null: true, ..self }
    }

    pub fn allow_unknown(self) -> Self {
        Self { allows_unknown: true, ..self }
    }

    pub fn allow_refined(self) -> Self {
        self.allow_unknown_with(Feature::Refinements)
    }

    pub fn allow_unknown_with(self, feature: Feature) -> Self {
        Self { allows_unknown_with: Some(feature), ..self }
    }

    pub fn allow_marked(self) -> Self {
        Self { allows_marked: true, ..self }
    }

    pub fn lose_marks(self) -> Self {
        Self { loses_marks: true, ..self }
    }

    pub fn allow_dynamic(self) -> Self {
        Self { allows_dynamic: true, ..self }
    }
}

/// The arguments and the context that a function's body is given.
pub struct Call<'a> {
    pub arguments: &'a [Value],
    pub environment: &'a Environment,
    /// The type of the result. It is `any` while the type itself is being worked out.
    pub result_type: Type,
}

impl Call<'_> {
    pub fn string(&self, position: usize) -> EvalResult<&str> {
        self.argument(position, "a string", Value::as_str)
    }

    pub fn number(&self, position: usize) -> EvalResult<&Number> {
        self.argument(position, "a number", Value::as_number)
    }

    /// Returns an argument as a whole number that fits in 64 bits.
    pub fn integer(&self, position: usize) -> EvalResult<i64> {
        self.argument(position, "a whole number", |value| value.as_number()?.to_i64())
    }

    pub fn items(&self, position: usize) -> EvalResult<&[Value]> {
        self.argument(position, "a list, a set or a tuple", Value::items)
    }

    fn argument<'a, T>(
        &'a self,
        position: usize,
        noun: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> EvalResult<T> {
        let wrong = || EvalError::invalid(format!("argument {} must be {noun}", position + 1));
        self.arguments.get(position).and_then(read).ok_or_else(wrong)
    }

    /// Whether any part of any argument is unknown.
    pub fn has_unknown(&self) -> bool {
        self.arguments.iter().any(Value::has_unknown)
    }

    /// Returns an unknown of the result's type.
    pub fn unknown(&self) -> Value {
        Value::unknown(self.result_type.clone())
    }
}

type Step<T> = Box<dyn Fn(&Call) -> EvalResult<T> + Send + Sync>;

pub struct Function {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    /// The parameter that stands for any number of further arguments.
    pub variadic: Option<Parameter>,
    /// The feature that an engine needs to have this function, if not every engine has it.
    pub feature: Option<Feature>,
    result_type: Step<Type>,
    may_be_null: bool,
    body: Step<Value>,
}

impl Function {
    pub fn new(
        name: &'static str,
        parameters: impl IntoIterator<Item = Parameter>,
        result_type: Type,
        body: impl Fn(&Call) -> EvalResult + Send + Sync + 'static,
    ) -> Self {
        Self::generic(name, parameters, move |_| Ok(result_type.clone()), body)
    }

    /// Makes a function whose result type depends on its arguments. `result_type` runs first, and
    /// sees unknown arguments too.
    pub fn generic(
        name: &'static str,
        parameters: impl IntoIterator<Item = Parameter>,
        result_type: impl Fn(&Call) -> EvalResult<Type> + Send + Sync + 'static,
        body: impl Fn(&Call) -> EvalResult + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            parameters: Vec::from_iter(parameters),
            variadic: None,
            feature: None,
            result_type: Box::new(result_type),
            may_be_null: false,
            body: Box::new(body),
        }
    }

    pub fn variadic(self, parameter: Parameter) -> Self {
        Self { variadic: Some(parameter), ..self }
    }

    /// Sets [`Parameter::loses_marks`] for all of the function's parameters.
    pub fn losing_marks(self) -> Self {
        Self {
            parameters: self.parameters.into_iter().map(Parameter::lose_marks).collect(),
            ..self
        }
    }

    pub fn needs(self, feature: Feature) -> Self {
        Self { feature: Some(feature), ..self }
    }

    /// Declares that the engines do not promise this function's unknown results to be other than
    /// null.
    pub fn may_be_null(self) -> Self {
        Self { may_be_null: true, ..self }
    }

    /// Whether the function looks at files. The engines' names show that: `file`, `fileset`,
    /// `filesha256`, `templatefile`.
    pub fn reads_files(&self) -> bool {
        self.name.contains("file")
    }

    /// Returns the parameter for each argument in turn.
    pub fn each_parameter(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().chain(self.variadic.iter().cycle())
    }

    pub fn call(&self, arguments: &[Value], environment: &Environment) -> EvalResult {
        let result = self.converted(arguments).and_then(|all| self.run(all, environment));
        environment.checked(result.map_err(|error| {
            // A body does not see the marks, so its message may quote a sensitive argument.
            match arguments.iter().any(Value::has_sensitive) {
                true if error.is_invalid() => EvalError::invalid(HIDDEN),
                true if error.kind == EvalErrorKind::NotComputable => {
                    EvalError::not_computable(HIDDEN).standing_in(error.stand_in())
                }
                _ => error,
            }
            .context(self.name)
        })?)
    }

    fn converted(&self, arguments: &[Value]) -> EvalResult<Vec<Value>> {
        let (needed, given) = (self.parameters.len(), arguments.len());
        if given < needed || given > needed && self.variadic.is_none() {
            let at_least = if self.variadic.is_some() { "at least " } else { "" };
            let noun = if needed == 1 { "argument" } else { "arguments" };
            let message = format!("it takes {at_least}{needed} {noun}, not {given}");
            return Err(EvalError::invalid(message));
        }
        let convert = |(argument, parameter): (&Value, &Parameter)| {
            let context = |error| EvalError::from(error).context(format!("`{}`", parameter.name));
            let converted = argument.convert(&parameter.ty).map_err(context)?;
            // Engines turn a set of unknown length into a list without converting its members.
            if let (Type::Set(found), Type::List(wanted)) = (argument.ty(), &parameter.ty)
                && converted.is_unknown()
                && !argument.is_unknown()
                && !found.conforms_to(wanted)
            {
                let message = format!("`{}` must hold {wanted}, not {found}", parameter.name);
                return Err(EvalError::invalid(message));
            }
            Ok(converted)
        };
        arguments.iter().zip(self.each_parameter()).map(convert).collect()
    }

    fn run(&self, mut arguments: Vec<Value>, environment: &Environment) -> EvalResult {
        let mut lasting = Marks::NONE;
        let refines = environment.has(Feature::Refinements);
        let (mut marks, mut is_unknown, mut is_dynamic) = (Marks::NONE, false, false);
        for (argument, parameter) in arguments.iter_mut().zip(self.each_parameter()) {
            if argument.is_null() && !parameter.allows_null && !is_dynamic {
                return Err(EvalError::invalid(format!("`{}` must not be null", parameter.name)));
            }
            let has_no_type =
                (argument.is_null() || argument.is_unknown()) && argument.ty() == Type::Dynamic;
            is_dynamic |= has_no_type && !parameter.allows_dynamic;
            let allows_unknown = parameter.allows_unknown
                || parameter.allows_unknown_with.is_some_and(|feature| environment.has(feature));
            is_unknown |= argument.is_unknown() && !allows_unknown;
            if !parameter.allows_marked {
                marks |= argument.deep_marks();
                if !parameter.loses_marks || environment.has(Feature::FunctionsMarkUnknowns) {
                    lasting |= argument.deep_marks();
                }
                *argument = argument.unmarked_deeply();
            }
        }
        let mut call = Call { arguments: &arguments, environment, result_type: Type::Dynamic };
        if !is_dynamic {
            call.result_type = (self.result_type)(&call)?;
        }
        // Engines from before refinements run the body for an argument that has no type.
        let result = match is_unknown || is_dynamic && refines {
            true if environment.has(Feature::UnknownCallsKeepMarks) => {
                call.unknown().marked(lasting)
            }
            true => call.unknown(),
            false => match (self.body)(&call) {
                Ok(result) => result.marked(marks),
                Err(error) if error.is_invalid() => return Err(error.standing_in(Value::UNKNOWN)),
                Err(error) => return Err(error.standing_in(call.unknown().marked(marks))),
            },
        };
        Ok(match refines {
            true if self.may_be_null => result,
            true => result.refined_not_null(),
            false => result.unrefined(),
        })
    }
}

const HIDDEN: &str = "it has no result, and the reason is hidden because an argument is sensitive";
