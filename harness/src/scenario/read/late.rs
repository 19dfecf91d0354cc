//! Expressions that use what a step did, and so are evaluated only while the case runs.

use std::collections::BTreeMap;
use std::fmt;

use tfprobe_config::eval::{EvalResult, references, root_name};
use tfprobe_config::syntax::Expression;
use tfprobe_model::{Type, Value, Word};
use tfprobe_system::error::{Error, Result};

use crate::scenario::language::{Keyword, Names};

tfprobe_model::words! {
    /// A name under which an expression sees a part of what its step did.
    Observed {
        State = "state",
        Previous = "previous",
        Planned = "planned",
        Identity = "identity",
        Outputs = "outputs",
        PlannedOutputs = "planned_outputs",
        Diagnostics = "diagnostics",
    }
}

impl Observed {
    /// What there is before a step plans.
    pub(super) const BEFORE: &[Self] = &[Self::Previous];
    /// What there is once a step has been applied.
    pub(super) const AFTER: &[Self] = &[Self::State, Self::Previous, Self::Identity, Self::Outputs];
    /// What the value of a check can be taken from.
    const IN_A_VALUE: &[Self] = &[
        Self::State,
        Self::Previous,
        Self::Planned,
        Self::Identity,
        Self::Outputs,
        Self::PlannedOutputs,
    ];

    fn usage(self) -> String {
        match self {
            Self::Outputs | Self::PlannedOutputs | Self::Diagnostics => self.to_string(),
            _ => format!("{self}[\"ADDRESS\"]"),
        }
    }
}

/// The value of each name that is defined only while the case runs.
pub type LateNames = BTreeMap<String, Value>;

#[derive(Clone)]
pub struct LateExpression {
    pub expression: Expression,
    names: Names,
}

fn observed_by(expression: &Expression) -> impl Iterator<Item = Observed> {
    references(expression).into_iter().filter_map(|it| Observed::from_word(root_name(it)?))
}

impl LateExpression {
    pub(super) fn is_needed_for(expression: &Expression) -> bool {
        observed_by(expression).next().is_some()
    }

    /// Refuses whatever is wrong with the expression regardless of what the step does.
    pub(super) fn read(
        expression: &Expression,
        names: &Names,
        may_use: &[Observed],
    ) -> Result<Self> {
        Self::read_unless(expression, names, may_use, |_| false)
    }

    /// The same for a part of a check, in which `known` and `unknown` may stand too.
    pub(super) fn read_wanted(expression: &Expression, names: &Names) -> Result<Self> {
        let is_keyword = |name: &str| Keyword::from_word(name).is_some();
        Self::read_unless(expression, names, Observed::IN_A_VALUE, is_keyword)
    }

    fn read_unless(
        expression: &Expression,
        names: &Names,
        may_use: &[Observed],
        is_exempt: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        for reference in references(expression) {
            if !root_name(reference).is_some_and(&is_exempt) {
                check_name(reference, names, may_use)?;
            }
        }
        names.check_calls(expression)?;
        Ok(Self { expression: expression.clone(), names: names.clone() })
    }

    pub fn reads(&self, observed: Observed) -> bool {
        observed_by(&self.expression).any(|it| it == observed)
    }

    /// The value of the expression, or of a part of it.
    pub fn evaluate(&self, part: &Expression, late: &LateNames) -> EvalResult {
        self.names.evaluate_with(part, late)
    }

    /// Evaluates the expression to a string, which a number converts to.
    pub fn text(&self, late: &LateNames) -> Result<String> {
        text_of(&self.value(late)?).ok_or_else(|| Error::new(format!("{self} is not a string")))
    }

    pub fn words(&self, late: &LateNames) -> Result<Vec<String>> {
        let value = self.value(late)?;
        let words = value.items().filter(|it| !it.is_empty());
        words
            .and_then(|it| it.iter().map(text_of).collect())
            .ok_or_else(|| Error::new(format!("{self} is not a list of strings")))
    }

    pub(super) fn value(&self, late: &LateNames) -> Result<Value> {
        self.evaluate(&self.expression, late)
            .map_err(|error| self.names.explain(error, &self.expression.span).context(self))
    }
}

fn text_of(value: &Value) -> Option<String> {
    value.convert(&Type::String).ok()?.as_str().map(str::to_owned)
}

fn check_name(reference: &Expression, names: &Names, may_use: &[Observed]) -> Result<()> {
    let name = root_name(reference).unwrap_or_default();
    let error = |message: String| Error::new(message).at_span(&reference.span);
    match name {
        "namespace" => Ok(()),
        "matrix" => {
            // Only the key is checked, since `try` may guard what is taken from its value.
            let mut key = reference;
            while let Some(inner) = key.children().first().filter(|it| !it.children().is_empty()) {
                key = inner;
            }
            names.evaluate(key).map(drop)
        }
        _ if Observed::from_word(name).is_some_and(|it| may_use.contains(&it)) => Ok(()),
        _ if Keyword::from_word(name).is_some() => {
            Err(error(format!("`{name}` is no value, so an expression cannot compare with it"))
                .help(format!("write planned = {{ \"ADDRESS.PATH\" = {name} }}")))
        }
        _ => {
            let usable = Vec::from_iter(may_use.iter().map(|it| it.usage())).join(", ");
            Err(error(format!("`{name}` is not defined here"))
                .help(format!("this expression can use {usable}, matrix and namespace")))
        }
    }
}

/// The source, on one line.
impl fmt::Display for LateExpression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.expression.span.text().lines().map(str::trim)).join(" "))
    }
}

impl fmt::Debug for LateExpression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
