//! Keeps a value that a template puts into a configuration from being read as code.
//!
//! A template is text, and `${matrix.link}` is often meant as code. Between quotes, or through
//! `jsonencode`, it is meant as data.

use hcl::eval::{Context, Func, FuncArgs, FuncDef, ParamType};
use hcl::expr::{Expression, FuncCall};
use hcl::template::{Directive, Element};
use hcl::{Template, Value};

use super::value::to_json;
use crate::error::Error;

/// The function that is put around each interpolation between quotes.
pub(super) const QUOTED: &str = "tfprobe_quoted";

/// Where on its line the rendered text has got to.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Code,
    Quotes,
    /// After the engine's own `${`, where quotes nest.
    Unsure,
}

/// `is_json` says that the template renders to JSON syntax.
pub(super) fn protect(template: &mut Template, context: &mut Context, is_json: bool) {
    let define = |function: Func| FuncDef::builder().param(ParamType::Any).build(function);
    context.declare_func(QUOTED, define(refuse_syntax));
    context.declare_func("jsonencode", define(if is_json { for_json } else { for_native }));
    wrap_quoted(template, Place::Code);
}

/// The error for a call of [`QUOTED`] that refused `value`, and the text to point at.
pub(super) fn explain(value: &str, call: Option<&Expression>) -> (Error, String) {
    let written = match call {
        Some(Expression::FuncCall(call)) => call.args.first().map(ToString::to_string),
        _ => None,
    };
    let written = written.unwrap_or_default();
    let error =
        Error::new(format!("between quotes, the engine would read part of {value} as code"));
    let help = format!(
        "write `${{jsonencode({written})}}` without the quotes; if it is meant as code, put the quotes in the value"
    );
    (error.help(help), format!("${{{written}}}"))
}

fn wrap_quoted(template: &mut Template, mut place: Place) -> Place {
    for element in template.elements_mut() {
        match element {
            Element::Literal(text) => place = after(text, place),
            Element::Interpolation(it) if place == Place::Quotes => {
                it.expr = FuncCall::builder(QUOTED).arg(it.expr.clone()).build().into();
            }
            Element::Interpolation(_) => {}
            Element::Directive(directive) => match &mut **directive {
                Directive::For(it) => place = wrap_quoted(&mut it.template, place),
                Directive::If(it) => {
                    if let Some(otherwise) = &mut it.false_template {
                        wrap_quoted(otherwise, place);
                    }
                    place = wrap_quoted(&mut it.true_template, place);
                }
            },
        }
    }
    place
}

fn after(text: &str, mut place: Place) -> Place {
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (place, c) {
            (_, '\n') | (Place::Quotes, '"') => place = Place::Code,
            (Place::Code, '"') => place = Place::Quotes,
            (Place::Quotes, '\\') => drop(chars.next()),
            (Place::Quotes, '$' | '%') if chars.peek() == Some(&'{') => place = Place::Unsure,
            _ => {}
        }
    }
    place
}

fn refuse_syntax(args: FuncArgs) -> Result<Value, String> {
    match args[0].as_str() {
        Some(text) if ["\"", "\\", "\n", "\r", "${", "%{"].iter().any(|it| text.contains(it)) => {
            Err(format!("{text:?}"))
        }
        _ => Ok(args[0].clone()),
    }
}

/// Still JSON for the same value, but without what HCL would expand or lacks an escape for.
fn for_native(args: FuncArgs) -> Result<Value, String> {
    let json = to_json(&args[0]).to_string();
    let escapes = [("${", r"\u0024{"), ("%{", r"\u0025{"), (r"\b", r"\u0008"), (r"\f", r"\u000c")];
    let escape =
        |part: &str| escapes.iter().fold(part.to_owned(), |it, (from, to)| it.replace(from, to));
    Ok(json.split(r"\\").map(escape).collect::<Vec<_>>().join(r"\\").into())
}

/// Here the engine decodes a string first and expands it then, so JSON's escapes do not help.
fn for_json(args: FuncArgs) -> Result<Value, String> {
    Ok(to_json(&args[0]).to_string().replace("${", "$${").replace("%{", "%%{").into())
}
