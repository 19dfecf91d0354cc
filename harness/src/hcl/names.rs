//! Evaluating expressions and templates, with errors in the user's terms.

use std::ops::Range;

use hcl::eval::{Context, ErrorKind, Evaluate};
use hcl::{Template, Value};
use hcl_edit::Span;
use hcl_edit::expr::Expression;
use serde_json::Value as Json;

use super::guard::{MAX_DEPTH, is_deeper_than, with_room, without_panic};
use super::source::Source;
use super::value::{from_json, keyword, to_json};
use super::{functions, quoting};
use crate::error::{Error, Result};
use crate::results::Combination;

/// The names that an expression can use.
#[derive(Clone)]
pub struct Names {
    context: Context<'static>,
    matrix_keys: Vec<String>,
}

impl Names {
    pub fn new(matrix: &Combination, namespace: &str) -> Self {
        let mut context = Context::new();
        context.declare_var("matrix", from_json(&serde_json::json!(matrix)));
        context.declare_var("namespace", namespace);
        for word in ["unknown", "known"] {
            context.declare_var(word, from_json(&keyword(word)));
        }
        functions::declare(&mut context);
        Self { context, matrix_keys: matrix.keys().cloned().collect() }
    }

    pub fn evaluate(&self, source: &Source, expression: &Expression) -> Result<Json> {
        self.value(source, expression).map(|value| to_json(&value))
    }

    /// A map's keys in the order in which they were written.
    pub fn keys(&self, source: &Source, expression: &Expression) -> Result<Vec<String>> {
        let value = self.value(source, expression)?;
        Ok(value.as_object().map(|map| map.keys().cloned().collect()).unwrap_or_default())
    }

    pub fn render(&self, source: &Source) -> Result<String> {
        with_room(|| {
            let mut template = Template::from(source.parse_template()?);
            let mut names = self.clone();
            quoting::protect(
                &mut template,
                &mut names.context,
                source.name.ends_with(".json.tftpl"),
            );
            names.run(&template, source, Some(0..source.text.len()))
        })
    }

    fn value(&self, source: &Source, expression: &Expression) -> Result<Value> {
        with_room(|| {
            let span = expression.span();
            let value =
                self.run(&hcl::Expression::from(expression.clone()), source, span.clone())?;
            // A `for` can build a value that is deeper than anything written.
            if is_deeper_than(MAX_DEPTH, &value) {
                let message = format!("this value nests more than the limit of {MAX_DEPTH} levels");
                return Err(source.place(Error::new(message), span));
            }
            Ok(value)
        })
    }

    fn run<T: Evaluate>(
        &self,
        what: &T,
        source: &Source,
        span: Option<Range<usize>>,
    ) -> Result<T::Output> {
        functions::renew_allowance();
        match without_panic(|| what.evaluate(&self.context)) {
            Some(evaluated) => evaluated.map_err(|error| self.explain(&error, source, span)),
            None => Err(source
                .place(Error::new("this divides by zero, or a number in it gets too large"), span)),
        }
    }

    fn explain(
        &self,
        error: &hcl::eval::Error,
        source: &Source,
        span: Option<Range<usize>>,
    ) -> Error {
        let is_written = |needle: &str| {
            span.clone()
                .and_then(|span| source.text.get(span))
                .is_some_and(|text| text.contains(needle))
        };
        let (explained, needle) = match error.kind() {
            ErrorKind::UndefinedVar(name) => {
                let interpolated = format!("${{{name}");
                let help = "only `matrix.KEY` and `namespace` are defined here; put an address in quotes, \
                            and in a template write `$${...}` for what the engine should evaluate";
                let needle =
                    if is_written(&interpolated) { interpolated } else { name.to_string() };
                (Error::new(format!("`{name}` is not defined")).help(help), needle)
            }
            ErrorKind::UndefinedFunc(name) => {
                let (name, known) = (name.name.to_string(), functions::names());
                (Error::new(format!("there is no function `{name}`")).suggest(&name, known), name)
            }
            ErrorKind::NoSuchKey(key) if is_written(&format!("matrix.{key}")) => {
                let error = Error::new(format!("the matrix has no key `{key}`"));
                (error.suggest(key, &self.matrix_keys), format!("matrix.{key}"))
            }
            ErrorKind::FuncCall(name, value) if name.name.as_str() == quoting::QUOTED => {
                quoting::explain(value, error.expr())
            }
            other => (Error::new(other), error.expr().map(ToString::to_string).unwrap_or_default()),
        };
        source.place(explained, source.narrow(span, &needle))
    }
}
