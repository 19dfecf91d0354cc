//! `templatefile` and `templatestring`.

use tfprobe_model::{Feature, Type, Value};

use super::files::read_text;
use super::{Call, Function, Parameter};
use crate::eval::{Environment, EvalError, EvalResult, Scope, evaluate, references, root_name};
use crate::syntax::{Source, is_identifier, parse_template};

pub(super) fn functions() -> Vec<Function> {
    let vars = || Parameter::any("vars");
    let converting = [Parameter::any("template").allow_unknown().allow_dynamic(), vars()];
    let plain = [Parameter::string("template").lose_marks(), vars().allow_marked()];
    let parameters = [Parameter::string("path").lose_marks(), vars()];
    vec![
        Function::new("templatefile", parameters, Type::Dynamic, templatefile).may_be_null(),
        Function::new("templatestring", converting, Type::String, converted_templatestring)
            .needs(Feature::TemplateStringConverts),
        Function::new("templatestring", plain, Type::Dynamic, templatestring)
            .needs(Feature::TemplateString)
            .may_be_null(),
    ]
}

fn templatefile(call: &Call) -> EvalResult {
    let path = call.string(0)?;
    let text = Value::from(read_text(path, call.environment)?);
    let result = render(path, text.as_str().unwrap_or_default(), call)?;
    if result.is_null() && call.environment.has(Feature::NullTemplatesFail) {
        return Err(EvalError::invalid("the template's result is null"));
    }
    Ok(result)
}

fn templatestring(call: &Call) -> EvalResult {
    if !call.arguments[1].marks().is_empty() {
        return Err(EvalError::invalid(
            "this engine cannot take `vars` that are marked as a whole",
        ));
    }
    render("", call.string(0)?, call)
}

fn converted_templatestring(call: &Call) -> EvalResult {
    if call.arguments[0].is_unknown() {
        return Ok(call.unknown());
    }
    match templatestring(call)?.convert(&Type::String)? {
        result if result.is_null() => Err(EvalError::invalid("the template's result is null")),
        result => Ok(result),
    }
}

fn render(name: &str, text: &str, call: &Call) -> EvalResult {
    let environment = call.environment.inside_template()?;
    environment.spend(text.len() / 16)?;
    let template =
        parse_template(&Source::new(name, text)).map_err(|error| within(error.into()))?;
    let variables = Variables(&call.arguments[1]);
    let names = variables.0.entries().ok_or_else(|| EvalError::invalid("`vars` must be a map"))?;
    if let Some(name) = names.keys().find(|name| !is_identifier(name)) {
        return Err(EvalError::invalid(format!("{name:?} cannot be the name of a variable")));
    }
    // A name has to be given even if the branch that uses it is not taken.
    let mut used = references(&template).into_iter().filter_map(root_name);
    if let Some(name) = used.find(|name| !names.contains_key(*name)) {
        return Err(EvalError::invalid(format!("the template uses `{name}`, which `vars` lacks")));
    }
    evaluate(&template, &variables, &environment).map_err(within)
}

/// Moves the place in the template to the message, so that the error's own place is the call.
pub(super) fn within(error: EvalError) -> EvalError {
    match error.is_invalid() {
        true => EvalError::invalid(error),
        false => EvalError::new(error.kind.clone(), error),
    }
}

struct Variables<'a>(&'a Value);

impl Scope for Variables<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        self.0.get(name).cloned()
    }

    fn call(&self, name: &str, _: &[Value], environment: &Environment) -> Option<EvalResult> {
        let renders =
            matches!(name.trim_start_matches("core::"), "templatefile" | "templatestring");
        (renders && !environment.has(Feature::NestedTemplates)).then(|| {
            Err(EvalError::invalid(format!("this engine allows no `{name}` in a template")))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::functions::examples;

    #[test]
    fn templates_see_only_their_variables() {
        examples::tofu(
            r#"
            templatefile("hello.tpl", { names = ["a", "b"] }) => "Hello, A\nHello, B\n"
            templatefile("sum.tpl", { a = 1 }) => 2
            templatefile("sum.tpl", {}) => error
            templatefile("sum.tpl", { a = 1, "b c" = 1 }) => error
            templatefile("sum.tpl", []) => error
            templatestring("$${a}!", { a = 1 }) => "1!"
            templatestring("$${", {}) => error
            "#,
        );
    }

    #[test]
    fn only_opentofu_nests_templates() {
        examples::tofu(
            r#"
            templatefile("outer.tpl", {}) => 2
            templatefile("loop.tpl", {}) => limit
            "#,
        );
        examples::terraform("1.15.5", r#"templatefile("outer.tpl", {}) => error"#);
    }
}
