//! Functions that read files. No plan records what a file held before, so each file is an input.

use std::rc::Rc;

use tfprobe_config::syntax::{Expression, Source, Span, parse_template};
use tfprobe_config::tree::{Traversal, calls, references};

use super::construct::uncomputed;
use super::file_read::FileRead;
use super::scope::Scope;
use super::trace::{Candidate, CandidateKind};
use super::traced::Traced;
use super::tracer::ValueTracer;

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
        let path = operands.first().and_then(Traced::to_text);
        if let Some(side) = self.symbolic {
            let pattern = operands.get(1).and_then(Traced::to_text);
            side.symbols.reads.borrow_mut().insert(FileRead::of(
                name,
                path.as_deref(),
                pattern.as_deref(),
            ));
        }
        let shown = path.as_deref().map(|path| path.trim_start_matches("./"));
        let input = match shown {
            // A path may be made from a secret.
            Some(_) if self.may_be_secret(&operands[0]) => format!("what `{name}` reads"),
            Some(folder) if name == "fileset" => {
                let pattern = operands.get(1).filter(|pattern| !self.may_be_secret(pattern));
                let pattern = pattern.and_then(Traced::to_text).unwrap_or_else(|| "*".to_owned());
                format!(
                    "the set of files {}",
                    format!("{folder}/{pattern}").trim_start_matches("./")
                )
            }
            Some(shown) => format!("the file {shown}"),
            None => format!("what `{name}` reads"),
        };
        let place = if shown.is_none() || name == "fileset" { span.place() } else { None };
        let input = match &scope.instance.fetched {
            Some(call) if shown.is_some_and(|path| path.starts_with(".terraform/")) => call.clone(),
            _ => Candidate::trace(CandidateKind::File, input, place),
        };
        // Here a missing file does not show that the engine missed it too.
        if !self.has_folder {
            return uncomputed(&format!("`{name}`"), operands, span).using(input);
        }
        let Some(shown) = shown else { return self.call(name, operands, span).using(input) };
        // The file's name says all that its folder and the literals beside it would.
        let is_plain = |candidate: &Rc<Candidate>| {
            candidate.name.is_empty() || candidate.name.starts_with("path.")
        };
        let plain = |(at, operand): (usize, &Traced)| {
            let is_path = (at == 0 || name == "fileset") && !operand.is_changed();
            let candidates =
                is_path.then(|| self.candidates.borrow_mut().of(&operand.all_inputs()));
            let is_named = |candidate: &Rc<Candidate>| {
                matches!(candidate.kind, CandidateKind::Read(_)) || !is_plain(candidate)
            };
            match (candidates.is_some_and(|all| !all.iter().any(is_named)), operand.as_scalar()) {
                (true, Some(text)) => Traced::from(text),
                _ => operand.clone(),
            }
        };
        let operands = &Vec::from_iter(operands.iter().enumerate().map(plain));
        let rendered = (name == "templatefile").then(|| self.render(shown, operands, span, scope));
        rendered.flatten().unwrap_or_else(|| self.call(name, operands, span)).using(input)
    }

    fn may_be_secret(&self, value: &Traced) -> bool {
        let candidates = self.candidates.borrow_mut().of(&value.all_inputs());
        candidates.iter().any(|candidate| candidate.kind == CandidateKind::Secret)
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
            (!calls(&template, "templatefile")).then(|| Rc::new(template))
        };
        let template =
            self.templates.borrow_mut().entry(name.to_owned()).or_insert_with(parse).clone()?;
        let is_given = |used: &Traversal| names.iter().any(|name| name == used.word(0));
        if !references(&template).iter().all(is_given) {
            return None;
        }
        let bound = names.iter().zip(variables.items()?);
        let scope = bound.fold(scope.clone(), |scope, (name, value)| scope.with(name, value));
        Some(self.evaluate(&template, &scope))
    }
}
