//! Functions that read files. No plan records what a file held before, so each file is an input.

use std::rc::Rc;

use tfprobe_config::syntax::{Expression, Source, Span, parse_template};

use super::expression::ValueTracer;
use super::operators::uncomputed;
use super::scope::Scope;
use super::trace::{Origin, Route, Trace};
use super::traced::Traced;

pub(super) fn reads_a_file(function: &str) -> bool {
    function.starts_with("file") || function == "templatefile"
}

impl ValueTracer<'_> {
    pub(super) fn read_file(
        &self,
        name: &str,
        operands: &[Traced],
        span: &Span,
        scope: &Scope,
    ) -> Traced {
        // Here a missing file does not show that the engine missed it too.
        if !self.has_folder {
            return uncomputed(&format!("`{name}`"), operands, span);
        }
        let Some(path) = operands.first().and_then(Traced::to_text) else {
            return self.call(name, operands, span);
        };
        let shown = path.trim_start_matches("./");
        let noun = if name == "fileset" { "the files in" } else { "the file" };
        let input = Trace::from(Origin::Input)
            .through(&Route::named(format!("{noun} {shown}"), None, None), crate::Effect::Changed);
        let rendered = (name == "templatefile").then(|| self.render(shown, operands, span, scope));
        rendered.flatten().unwrap_or_else(|| self.call(name, operands, span)).using(input)
    }

    /// Traces each variable through the template, so that one which it does not use is no cause.
    fn render(
        &self,
        name: &str,
        operands: &[Traced],
        span: &Span,
        scope: &Scope,
    ) -> Option<Traced> {
        let [path, variables] = operands else { return None };
        let names =
            &variables.collection().filter(|all| all.has_keys() && !path.is_changed())?.keys;
        let parse = || -> Option<Rc<Expression>> {
            let text = self.call("file", std::slice::from_ref(path), span).to_text()?;
            let template = parse_template(&Source::new(name, text)).ok()?;
            // Whether a template may render another is left to the evaluator.
            (!crate::source::calls(&template, "templatefile")).then(|| Rc::new(template))
        };
        let template =
            self.templates.borrow_mut().entry(name.to_owned()).or_insert_with(parse).clone()?;
        let is_given = |it: &crate::source::Reference| names.iter().any(|name| name == it.word(0));
        if !crate::source::references(&template).iter().all(is_given) {
            return None;
        }
        let bound = names.iter().zip(variables.items()?);
        let scope = bound.fold(scope.clone(), |scope, (name, value)| scope.with(name, value));
        // Without its parts, or an edit to the file's own text would lead to a part that is not named.
        Some(self.evaluate(&template, &scope).with_parts(None))
    }
}
