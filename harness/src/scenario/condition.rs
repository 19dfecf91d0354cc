//! The `condition` check: an expression that is evaluated once its step has run.

use std::collections::BTreeMap;
use std::fmt;

use tfprobe_config::eval::{EvalResult, references, root_name};
use tfprobe_config::syntax::{Expression, ExpressionKind, Operator};
use tfprobe_model::{Value, Word};

use super::reader::Reader;
use crate::error::{Error, Result};
use crate::hcl::{Keyword, Names};

tfprobe_model::words! {
    /// A name under which a condition sees a part of what its step did.
    Observed {
        State = "state",
        Previous = "previous",
        Planned = "planned",
        Outputs = "outputs",
        Diagnostics = "diagnostics",
    }
}

#[derive(Clone)]
pub struct Condition {
    pub expression: Expression,
    names: Names,
}

fn observed_by(expression: &Expression) -> impl Iterator<Item = Observed> {
    references(expression).into_iter().filter_map(|it| Observed::from_word(root_name(it)?))
}

impl Condition {
    /// Refuses whatever is wrong with the expression regardless of what the step does.
    pub(super) fn read(reader: &Reader) -> Result<Option<Self>> {
        let Some(attribute) = reader.body.attribute("condition") else { return Ok(None) };
        let (expression, names) = (&attribute.value, reader.names);
        for reference in references(expression) {
            check_name(reference, names)?;
        }
        let mut pending = vec![expression];
        while let Some(part) = pending.pop() {
            pending.extend(part.children());
            if let ExpressionKind::Operation(Operator::Call { name, .. }, _) = &part.kind {
                names.check_function(name, &part.span)?;
                // The files that a call reads count in the scenario's digest. A call that needs the
                // step's values fails here, and one that is simply wrong fails again in the case.
                let _ = names.evaluate_with(part, &BTreeMap::new());
            }
        }
        if observed_by(expression).next().is_none() {
            let Some(constant) = reader.get("condition")? else { return Ok(None) };
            constant.bool().map_err(|error| error.help("write the expression without quotes"))?;
        }
        Ok(Some(Self { expression: expression.clone(), names: names.clone() }))
    }

    pub fn reads(&self, observed: Observed) -> bool {
        observed_by(&self.expression).any(|it| it == observed)
    }

    /// The value of the expression or of a part of it, with these further names.
    pub fn evaluate(&self, part: &Expression, further: &BTreeMap<String, Value>) -> EvalResult {
        self.names.evaluate_with(part, further)
    }
}

fn check_name(reference: &Expression, names: &Names) -> Result<()> {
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
        _ if Observed::from_word(name).is_some() => Ok(()),
        _ if Keyword::from_word(name).is_some() => {
            Err(error(format!("`{name}` is no value, so a condition cannot compare with it"))
                .help(format!("write planned = {{ \"ADDRESS.PATH\" = {name} }}")))
        }
        _ => Err(error(format!("`{name}` is not defined")).help(
            "a condition can use state[\"ADDRESS\"], previous[\"ADDRESS\"], planned[\"ADDRESS\"], \
             outputs, diagnostics, matrix and namespace",
        )),
    }
}

/// The source, on one line.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.expression.span.text().lines().map(str::trim)).join(" "))
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
