//! Keeps a value that a template puts into a configuration from being read as code.
//!
//! A template is text, and `${matrix.link}` is often meant as code. Between quotes, or through
//! `jsonencode`, it is meant as data.

use tfprobe_config::eval::{EvalError, EvalResult};
use tfprobe_config::syntax::{Expression, ExpressionKind, Operator};
use tfprobe_model::Value;

/// The function that is put around each interpolation between quotes. No identifier is spelt so.
pub(super) const QUOTED: &str = "a quoted value";

/// The reader of the text that `jsonencode` gives.
#[derive(Clone, Copy)]
pub(super) enum Destination {
    Scenario,
    NativeSyntax,
    JsonSyntax,
}

impl Destination {
    pub fn json(self, value: &Value) -> String {
        let json = value.to_string();
        match self {
            Self::Scenario => json,
            // It is still JSON for the same value, but without what HCL would expand or lacks an
            // escape for.
            Self::NativeSyntax => {
                let escapes = [
                    ("${", r"\u0024{"),
                    ("%{", r"\u0025{"),
                    (r"\b", r"\u0008"),
                    (r"\f", r"\u000c"),
                ];
                let escape = |part: &str| {
                    escapes.iter().fold(part.to_owned(), |text, (from, to)| text.replace(from, to))
                };
                json.split(r"\\").map(escape).collect::<Vec<_>>().join(r"\\")
            }
            // The engine decodes a string first and expands it then, so JSON's escapes do not help.
            Self::JsonSyntax => json.replace("${", "$${").replace("%{", "%%{"),
        }
    }
}

/// Writes an expression that gives this value.
pub fn as_hcl(value: &Value) -> String {
    Destination::NativeSyntax.json(value)
}

/// The place on its line that the rendered text has reached.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Code,
    Quotes,
    /// The text is after the engine's own `${`, where quotes nest.
    Unsure,
}

/// Makes a parsed template file give a string, and check what it puts between quotes.
pub(super) fn protected(mut template: Expression) -> Expression {
    // A file that is one interpolation is parsed as just the expression inside it.
    if template.span.range.start > 0 {
        let span = template.span.clone();
        let kind = ExpressionKind::Operation(Operator::Template, vec![template]);
        return Expression { kind, span };
    }
    protect_section(&mut template, Context::Code);
    template
}

/// Makes a heredoc in a scenario check what it puts between quotes.
pub(super) fn protected_heredoc(mut string: Expression) -> Expression {
    if string.span.text().starts_with("<<") {
        protect_section(&mut string, Context::Code);
    }
    string
}

/// Protects the whole file or the inside of a directive, and returns the context at its end. A
/// section without operands is text.
fn protect_section(section: &mut Expression, context: Context) -> Context {
    match &mut section.kind {
        ExpressionKind::Operation(Operator::Template, parts) => {
            parts.iter_mut().fold(context, |context, part| protect_part(part, context))
        }
        _ => after(section.span.text(), context),
    }
}

fn protect_part(part: &mut Expression, context: Context) -> Context {
    // Text starts the file or a heredoc, or follows a sequence. An interpolated expression does not.
    let before = &part.span.source.text()[..part.span.range.start];
    let starts_a_line = before.trim_end_matches([' ', '\t']).ends_with('\n');
    let is_text = before.is_empty() || before.ends_with('}') || starts_a_line;
    let is_directive = part.span.text().starts_with("%{");
    match &mut part.kind {
        ExpressionKind::Literal(_) if is_text => return after(part.span.text(), context),
        ExpressionKind::Operation(_, operands) if is_directive => match &mut operands[..] {
            [_, if_true, if_false] => {
                protect_section(if_false, context);
                return protect_section(if_true, context);
            }
            [Expression { kind: ExpressionKind::For(each), .. }] => {
                return protect_section(&mut each.value, context);
            }
            _ => {}
        },
        _ if context == Context::Quotes => {
            let kind = ExpressionKind::Literal(part.span.text().into());
            let operands = vec![part.clone(), Expression { kind, span: part.span.clone() }];
            let check = Operator::Call { name: QUOTED.to_owned(), expands: false };
            part.kind = ExpressionKind::Operation(check, operands);
        }
        _ => {}
    }
    context
}

fn after(text: &str, mut context: Context) -> Context {
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (context, c) {
            (_, '\n') | (Context::Quotes, '"') => context = Context::Code,
            (Context::Code, '"') => context = Context::Quotes,
            (Context::Quotes, '\\') => drop(chars.next()),
            (Context::Quotes, '$' | '%') if chars.peek() == Some(&'{') => context = Context::Unsure,
            _ => {}
        }
    }
    context
}

/// Refuses a value that the engine would read as code between quotes. `written` is the source of
/// the expression that gave the value.
pub(super) fn refuse_syntax(value: &Value, written: &str) -> EvalResult {
    match value.as_str() {
        Some(text)
            if ["\"", "\\", "\n", "\r", "${", "%{"].iter().any(|syntax| text.contains(syntax)) =>
        {
            Err(EvalError::invalid(format!(
                "between quotes, the engine would read part of {text:?} as code; write \
                 `${{jsonencode({written})}}` without the quotes, or if it is meant as code, put \
                 the quotes in the value"
            )))
        }
        _ => Ok(value.clone()),
    }
}
