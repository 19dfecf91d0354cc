//! A root module's variables: their types, their validations, and the values that the source hints at.

use std::collections::BTreeMap;

use tfprobe_config::eval::{Environment, Scope, TypeConstraint, evaluate};
use tfprobe_config::load::Module;
use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Operator};
use tfprobe_config::tree::expressions;
use tfprobe_model::Value;
use tfprobe_simulator::guess::{choices_in, suggested_by};

use super::variation::{Variation, with_part};
use super::walk::variations;

/// The most values of one variation that are considered, including those that a validation is seen to refuse.
pub const MAX_VALUES: usize = 40;

pub struct Input {
    pub name: String,
    /// `None` if it has no `type`.
    pub constraint: Option<TypeConstraint>,
    pub is_required: bool,
    pub is_sensitive: bool,
    pub is_ephemeral: bool,
    /// The strings and numbers that it is validated against or compared with, and that its description
    /// lists.
    pub hints: Vec<String>,
    validations: Vec<Block>,
}

/// The name in `var.NAME`.
fn variable_name(expression: &Expression) -> Option<&str> {
    let ExpressionKind::Operation(Operator::Attribute, parts) = &expression.kind else {
        return None;
    };
    let is_var = matches!(&parts.first()?.kind, ExpressionKind::Variable(root) if root == "var");
    parts.get(1)?.as_literal()?.as_str().filter(|_| is_var)
}

fn literal_text(expression: &Expression) -> Option<String> {
    let value = expression.as_literal()?;
    value.as_str().map(str::to_owned).or_else(|| Some(value.as_number()?.to_string()))
}

/// What a condition lists, or the texts that match a pattern in it.
fn hints_in(expression: &Expression) -> Vec<String> {
    match &expression.kind {
        ExpressionKind::Tuple(items) => items.iter().filter_map(literal_text).collect(),
        ExpressionKind::Operation(Operator::Call { name, .. }, arguments)
            if name.starts_with("regex") =>
        {
            let pattern = arguments.first().and_then(literal_text).map(serde_json::Value::from);
            pattern.map(|pattern| suggested_by(&format!("regex {pattern}"), "")).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Returns the literals that each variable is compared with.
fn comparisons(module: &Module) -> BTreeMap<&str, Vec<String>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for expression in module.blocks.iter().flat_map(|block| expressions(&block.body)) {
        if let ExpressionKind::Operation(Operator::Binary(_), sides) = &expression.kind
            && let Some(name) = sides.iter().find_map(variable_name)
        {
            found.entry(name).or_default().extend(sides.iter().filter_map(literal_text));
        }
    }
    found
}

pub fn inputs_of(module: &Module, environment: &Environment) -> Vec<Input> {
    let compared = comparisons(module);
    let input = |block: &Block| {
        let (name, body) = (block.label(0).to_owned(), &block.body);
        let literal = |key| body.attribute(key).and_then(|attribute| attribute.value.as_literal());
        let is_true = |key| body.attribute(key).is_some() && literal(key) != Some(&false.into());
        let validations = Vec::from_iter(body.blocks_of("validation").cloned());
        let listed = validations.iter().flat_map(|it| expressions(&it.body)).flat_map(hints_in);
        let described = literal("description").and_then(Value::as_str).map(choices_in);
        let mut hints =
            Vec::from_iter(listed.chain(compared.get(&*name).into_iter().flatten().cloned()));
        hints.extend(described.into_iter().flatten());
        hints.retain(|it| !it.is_empty());
        Input {
            name,
            constraint: body
                .attribute("type")
                .and_then(|attribute| TypeConstraint::parse(&attribute.value, environment).ok()),
            is_required: body.attribute("default").is_none(),
            is_sensitive: is_true("sensitive"),
            is_ephemeral: is_true("ephemeral"),
            hints,
            validations,
        }
    };
    module.blocks_of("variable").map(input).collect()
}

struct Variables(Value);

impl Scope for Variables {
    fn variable(&self, name: &str) -> Option<Value> {
        (name == "var").then(|| self.0.clone())
    }
}

impl Input {
    /// The value with the type's conversions and defaults, or `None` if it does not fit.
    pub fn converted(&self, value: &Value) -> Option<Value> {
        self.constraint.as_ref().map_or(Some(value.clone()), |it| it.convert(value).ok())
    }

    /// Returns a value for each way in which the present one can vary, and each that the source hints
    /// at. No validation is seen to refuse any of them.
    pub fn other_values(&self, present: &Value, environment: &Environment) -> Vec<Value> {
        let refusal = |value: &Value| self.refusal(value, &BTreeMap::new(), environment);
        let accepted = |mut variation: Variation| {
            for _ in 0..MAX_VALUES {
                let whole = with_part(present, &variation.part.0, variation.current()?);
                match refusal(&whole) {
                    Some(error) => variation.reject(&error),
                    None => return Some(whole),
                }
            }
            None
        };
        let constraint = self.constraint.as_ref().unwrap_or(&TypeConstraint::Any);
        let varied = variations(&self.name, constraint, present, &self.hints, None).into_iter();
        let hinted = self.hints.iter().filter_map(|hint| self.converted(&hint.as_str().into()));
        let mut all = Vec::new();
        for value in
            varied.filter_map(accepted).chain(hinted.filter(|value| refusal(value).is_none()))
        {
            if !all.contains(&value) {
                all.push(value);
            }
        }
        all
    }

    /// The message of a validation that surely refuses the value. This only spares launching the engine
    /// for it; a value that passes here is still the engine's to judge.
    pub fn refusal(
        &self,
        value: &Value,
        all: &BTreeMap<String, Value>,
        environment: &Environment,
    ) -> Option<String> {
        let Some(value) = self.converted(value) else { return Some(String::new()) };
        let scope =
            Variables(Value::object(all.clone().into_iter().chain([(self.name.clone(), value)])));
        let evaluated = |block: &Block, key| {
            evaluate(&block.body.attribute(key)?.value, &scope, environment).ok()
        };
        let refusing =
            self.validations.iter().find(|it| evaluated(it, "condition") == Some(false.into()))?;
        let message = evaluated(refusing, "error_message");
        Some(message.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned())
    }
}
