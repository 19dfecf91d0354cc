//! Keeps the values of secret variables out of case names and out of a scenario's error messages.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tfprobe_config::syntax::{Body, Expression, ExpressionKind, Operator};
use tfprobe_model::Value;
use tfprobe_results::Combination;
use tfprobe_session::secrets::{ModuleTree, SourceSecrets};
use tfprobe_system::error::may_hold_secrets;

use super::step::Step;

/// A shorter string or number may be a label that a secret holds by chance.
const SHORTEST_PART: usize = 8;
const SHORTEST_NUMBER: usize = 4;

/// The secret variable that gets a matrix value, or a part of one, at any depth.
pub(super) fn variable_from_matrix<'a>(
    scenario: &Body,
    combination: &Combination,
    steps: &'a [Step],
) -> Option<&'a str> {
    let matrix = Vec::from_iter(combination.values().flat_map(|it| scalars(&it.into())));
    let is_interpolated = variable_values(scenario).into_iter().any(|it| {
        matches!(&it.kind, ExpressionKind::Operation(Operator::Template, parts)
            if parts.iter().any(|part| tfprobe_config::eval::root_name(part) == Some("matrix")))
    });
    let holds_one = |value: &Value| {
        let is_in = |secret: &String, it: &String| {
            secret == it || is_interpolated && it.len() >= SHORTEST_PART && secret.contains(it)
        };
        scalars(value).iter().any(|secret| matrix.iter().any(|it| is_in(secret, it)))
    };
    steps.iter().find_map(|step| {
        let mut suspects =
            step.setup.variables.iter().filter(|(_, value)| holds_one(value)).peekable();
        suspects.peek()?;
        let found =
            SourceSecrets::of_variables(&ModuleTree::of(&step.setup.configuration.sources()));
        let secret = suspects.find(|it| found.secret_parts(it.0, it.1).into_iter().any(holds_one));
        secret.map(|(name, _)| name.as_str())
    })
}

fn scalars(value: &Value) -> Vec<String> {
    let number =
        value.as_number().map(ToString::to_string).filter(|it| it.len() >= SHORTEST_NUMBER);
    let own = value.as_str().map(str::to_owned).or(number);
    own.into_iter().chain(value.children().flat_map(|(_, part)| scalars(part))).collect()
}

/// Where steps write the values of variables. Which of them are secret is known only once the
/// scenario has been read without an error.
pub(super) fn written_values(scenario: &Body) -> Vec<Range<usize>> {
    let is_written_out = |value: &&Expression| match &value.kind {
        ExpressionKind::Literal(_) => true,
        // A name that is not defined may be a secret without its quotes.
        ExpressionKind::Variable(name) => !["matrix", "namespace"].contains(&name.as_str()),
        _ => false,
    };
    let values = variable_values(scenario).into_iter().filter(is_written_out);
    let inline = scenario.blocks_of("step").filter_map(|step| step.body.attribute("inline"));
    let inline = inline.map(|it| &it.value).filter(|it| may_hold_secrets(it.span.text()));
    values.chain(inline).map(|it| it.span.range.clone()).collect()
}

/// Returns the values that may be secret in a scenario that does not parse, where only braces tell
/// where one ends.
pub(super) fn suspect_values(text: &str) -> Vec<Range<usize>> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(variables|inline)\s*=?").expect("the pattern is valid"));
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?<name>[\w-]+[ \t]*=)|"(\\.|[^"\\\n])*"|[{}\n]|[^\s{}",]+"#)
            .expect("the pattern is valid")
    });
    let mut ranges = Vec::new();
    let mut position = 0;
    while let Some(start) = START.find_at(text, position) {
        position = start.end();
        if start.as_str().starts_with("inline") && !may_hold_secrets(text) {
            continue;
        }
        // A heredoc starts on the next line, and then nothing tells where it ends.
        let mut depth = usize::from(text[position..].trim_start().starts_with("<<"));
        while let Some(token) = TOKEN.captures_at(text, position) {
            let whole = token.get_match();
            position = whole.end();
            match whole.as_str() {
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                "\n" if depth == 0 => break,
                _ if token.name("name").is_some() => {}
                _ => ranges.push(whole.range()),
            }
        }
    }
    ranges
}

/// Every expression in the values of each step's `variables`, at any depth.
fn variable_values(scenario: &Body) -> Vec<&Expression> {
    let mut found = Vec::new();
    for variables in scenario.blocks_of("step").filter_map(|it| it.body.attribute("variables")) {
        match &variables.value.kind {
            ExpressionKind::Object(entries) => found.extend(entries.iter().map(|(_, value)| value)),
            _ => found.push(&variables.value),
        }
    }
    let mut next = 0;
    while let Some(expression) = found.get(next) {
        match &expression.kind {
            ExpressionKind::Operation(Operator::Attribute, both) => found.extend(both.first()),
            _ => found.extend(expression.children()),
        }
        next += 1;
    }
    found
}
