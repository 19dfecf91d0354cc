//! What in a caller no longer fits the modules that it calls.
//!
//! The engine's errors say whether a caller fits. This reading picks what to leave out, so that the
//! engine can still plan the rest, and finds what a module has lost that the caller does not use.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_config::load::ModuleFile;
use tfprobe_config::syntax::{Block, Body, Expression, ExpressionKind, Operator, Span};

use super::literals::{expressions, text};
use super::sources::ModuleSources;

const META_ARGUMENTS: [&str; 6] =
    ["source", "version", "count", "for_each", "providers", "depends_on"];

/// A module's variables and outputs.
pub(super) struct Interface {
    /// Each variable, and whether it is required.
    variables: BTreeMap<String, bool>,
    outputs: BTreeSet<String>,
}

fn arguments(call: &Block) -> impl Iterator<Item = &str> {
    call.body.attributes().map(|it| it.name.as_str()).filter(|it| !META_ARGUMENTS.contains(it))
}

impl Interface {
    /// `None` if there is no module.
    pub fn of(module: &ModuleSources) -> Option<Self> {
        let (mut variables, mut outputs) = (BTreeMap::new(), BTreeSet::new());
        for block in module.written_blocks() {
            let name = block.label(0).to_owned();
            if block.kind == "variable" {
                *variables.entry(name).or_insert(true) &= block.body.attribute("default").is_none();
            } else if block.kind == "output" {
                outputs.insert(name);
            }
        }
        (!module.0.is_empty()).then_some(Self { variables, outputs })
    }

    /// What would break some caller of this module if it were given `new`.
    pub fn lost_in(&self, new: &Self) -> Vec<String> {
        let gone = self.variables.keys().filter(|name| !new.variables.contains_key(*name));
        let required = new.variables.iter().filter(|(name, is_required)| {
            **is_required && self.variables.get(*name) != Some(&true)
        });
        let outputs = self.outputs.difference(&new.outputs);
        (gone.map(|name| format!("the variable `{name}` is gone")))
            .chain(required.map(|(name, _)| format!("the variable `{name}` is now required")))
            .chain(outputs.map(|name| format!("the output `{name}` is gone")))
            .collect()
    }

    fn accepts(&self, call: &Block) -> bool {
        let mut required = self.variables.iter().filter(|(_, is_required)| **is_required);
        arguments(call).all(|name| self.variables.contains_key(name))
            && required.all(|(name, _)| call.body.attribute(name).is_some())
    }

    /// Whether the call gives some arguments, and just those that this module takes.
    pub fn is_meant_by(&self, call: &Block) -> bool {
        self.accepts(call) && arguments(call).next().is_some()
    }
}

/// A top-level block, or one local value.
pub(super) struct Declaration<'a> {
    /// As a reference spells it, such as `module.db`, `data.a.b` or `local.name`. An output is
    /// `output.NAME`. It is empty for a block that nothing can refer to.
    pub name: String,
    pub file: &'a ModuleFile,
    pub span: &'a Span,
    /// The names in each of its references, without keys: `module.db[0].id` is `module db id`.
    references: Vec<Vec<&'a str>>,
}

fn names_in(expression: &Expression) -> Option<Vec<&str>> {
    match &expression.kind {
        ExpressionKind::Variable(name) => Some(vec![name]),
        ExpressionKind::Operation(Operator::Index, operands) => names_in(operands.first()?),
        ExpressionKind::Operation(Operator::Attribute, operands) => {
            Some([names_in(operands.first()?)?, vec![text(operands.get(1)?)?]].concat())
        }
        ExpressionKind::Splat(splat) => {
            Some([&names_in(&splat.source)?, &names_in(&splat.each)?[1..]].concat())
        }
        _ => None,
    }
}

fn references(body: &Body) -> Vec<Vec<&str>> {
    expressions(body).into_iter().filter_map(names_in).collect()
}

fn references_of(expression: &Expression) -> Vec<Vec<&str>> {
    let inner = expression.children().into_iter().flat_map(references_of);
    names_in(expression).into_iter().chain(inner).collect()
}

fn declarations(file: &ModuleFile) -> Vec<(Declaration<'_>, &Block)> {
    let mut found = Vec::new();
    for block in file.body.blocks() {
        let labels = Vec::from_iter(block.labels.iter().map(|it| it.text.as_str())).join(".");
        let name = match block.kind.as_str() {
            "locals" => {
                found.extend(block.body.attributes().map(|it| {
                    let (name, references) =
                        (format!("local.{}", it.name), references_of(&it.value));
                    (Declaration { name, file, span: &it.span, references }, block)
                }));
                continue;
            }
            "resource" => labels,
            kind @ ("module" | "data" | "ephemeral" | "output") => format!("{kind}.{labels}"),
            _ => String::new(),
        };
        let references = references(&block.body);
        found.push((Declaration { name, file, span: &block.span, references }, block));
    }
    found
}

/// The calls that the modules do not accept, whatever reads an output that they lack, and all that
/// refers to any of those. `modules` has the local modules, by the name of their call.
pub(super) fn misfits<'a>(
    caller: &'a ModuleSources,
    modules: &BTreeMap<&str, Option<Interface>>,
) -> Vec<Declaration<'a>> {
    let lacks = |reference: &Vec<&str>| match reference[..] {
        ["module", call, output, ..] => modules
            .get(call)
            .and_then(Option::as_ref)
            .is_some_and(|it| !it.outputs.contains(output)),
        _ => false,
    };
    let is_refused = |block: &Block| {
        let called = modules.get(block.label(0)).filter(|_| block.kind == "module");
        called.is_some_and(|module| !module.as_ref().is_some_and(|it| it.accepts(block)))
    };
    let (mut found, mut rest) = (Vec::new(), Vec::new());
    for (declaration, block) in caller.parsed().flat_map(declarations) {
        let is_misfit = is_refused(block) || declaration.references.iter().any(lacks);
        if is_misfit { &mut found } else { &mut rest }.push(declaration);
    }
    let mut next = 0;
    while let Some(gone) = found.get(next).map(|it| it.name.clone()) {
        let gone = Vec::from_iter(gone.split('.'));
        let needs_it = |it: &mut Declaration| it.references.iter().any(|it| it.starts_with(&gone));
        found.extend(rest.extract_if(.., needs_it));
        next += 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(text: &str) -> ModuleSources {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        ModuleSources::as_written([("main.tf".to_owned(), file.path().to_owned())].into()).unwrap()
    }

    #[test]
    fn what_does_not_fit_takes_its_dependents_along_and_nothing_else() {
        let called = module("variable \"name\" {}\noutput \"id\" { value = 1 }");
        let caller = module(
            r#"module "fits" { name = "a" }
               module "renamed" { title = "a" }
               module "bare" {}
               module "gone" { name = "a" }
               locals {
                 kept = module.fits[0].id
                 lost = [for it in module.renamed : it.id]
               }
               resource "t" "user" { value = local.lost }
               output "kept" { value = local.kept }
               output "removed" { value = module.fits[*].arn }
               output "downstream" { value = t.user.id }"#,
        );
        let calls = ["fits", "renamed", "bare"].map(|name| (name, Interface::of(&called)));
        let modules = calls.into_iter().chain([("gone", None)]).collect();
        let names = Vec::from_iter(misfits(&caller, &modules).into_iter().map(|it| it.name));
        let expected = "module.renamed module.bare module.gone output.removed local.lost t.user output.downstream";
        assert_eq!(names.join(" "), expected);
    }
}
