//! What in a caller no longer fits the modules that it calls.
//!
//! The engine's errors say whether a caller fits. This reading picks what to leave out, so that the
//! engine can still plan the rest, and finds what a module has lost that the caller does not use.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_config::load::ModuleFile;
use tfprobe_config::syntax::{Block, Expression, Span};
use tfprobe_config::tree::{
    BlockName, CallBlock, DependencyGraph, ModulePath, Node, Traversal, WrittenModule, expressions,
    with_parts,
};
use tfprobe_model::PathStep;

/// A module's variables and outputs.
pub(super) struct Interface {
    /// Each variable, and whether it is required.
    variables: BTreeMap<String, bool>,
    outputs: BTreeSet<String>,
}

impl Interface {
    /// Returns `None` if the folder holds no module.
    pub fn of(module: &WrittenModule) -> Option<Self> {
        let mut variables = BTreeMap::new();
        let mut outputs = BTreeSet::new();
        for block in module.blocks() {
            let name = block.label(0).to_owned();
            if block.kind == "variable" {
                *variables.entry(name).or_insert(true) &= block.body.attribute("default").is_none();
            } else if block.kind == "output" {
                outputs.insert(name);
            }
        }
        (!module.0.is_empty()).then_some(Self { variables, outputs })
    }

    /// Returns what would break some caller of this module if it were given `new`.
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

    fn accepts(&self, call: CallBlock) -> bool {
        let mut required = self.variables.iter().filter(|(_, is_required)| **is_required);
        call.inputs().all(|input| self.variables.contains_key(&input.name))
            && required.all(|(name, _)| call.0.body.attribute(name).is_some())
    }

    /// Whether the call gives some arguments, and just those that this module takes.
    pub fn is_meant_by(&self, call: CallBlock) -> bool {
        self.accepts(call) && call.inputs().next().is_some()
    }
}

/// A top-level block, or one local value.
pub(super) struct Declaration<'a> {
    /// The name of a resource, a module call, a local value or an output. Other blocks have none.
    pub name: Option<BlockName>,
    pub file: &'a ModuleFile,
    pub span: &'a Span,
    block: &'a Block,
    /// The declaration's references, without their keys.
    references: Vec<Traversal>,
}

impl Declaration<'_> {
    fn dependencies(&self) -> impl Iterator<Item = Node> {
        self.references.iter().filter_map(Traversal::block).map(|(name, _)| node(name))
    }

    /// Whether this is a call that its module does not accept, or reads an output that is not there.
    fn is_incompatible_with(&self, modules: &BTreeMap<&str, Option<Interface>>) -> bool {
        let is_refused = |call: CallBlock| match modules.get(call.name()) {
            Some(Some(interface)) => !interface.accepts(call),
            Some(None) => true,
            None => false,
        };
        let is_missing = |reference: &Traversal| match reference.block() {
            Some((BlockName::Module(call), [PathStep::Key(output), ..])) => {
                let interface = modules.get(call.as_str()).and_then(Option::as_ref);
                interface.is_some_and(|interface| !interface.outputs.contains(output))
            }
            _ => false,
        };
        CallBlock::of(self.block).is_some_and(is_refused) || self.references.iter().any(is_missing)
    }
}

fn node(name: BlockName) -> Node {
    Node::Block(ModulePath::default().block(name))
}

fn declarations(file: &ModuleFile) -> Vec<Declaration<'_>> {
    let mut found = Vec::new();
    for block in file.body.blocks() {
        let mut declare = |name, span, parts: Vec<&Expression>| {
            let references = parts.into_iter().filter_map(Traversal::without_keys).collect();
            found.push(Declaration { name, file, span, block, references });
        };
        if block.kind == "locals" {
            for local in block.body.attributes() {
                let name = BlockName::Local(local.name.clone());
                declare(Some(name), &local.span, with_parts(vec![&local.value]));
            }
        } else {
            let name = BlockName::declared_by(block).filter(|name| {
                !matches!(name, BlockName::Variable(_) | BlockName::Provider { .. })
            });
            declare(name, &block.span, expressions(&block.body));
        }
    }
    found
}

/// Returns the calls that the modules do not accept and whatever reads an output that they lack,
/// followed by all that depends on those. `modules` has the local modules, by the name of their call.
pub(super) fn incompatible_blocks<'a>(
    caller: &'a WrittenModule,
    modules: &BTreeMap<&str, Option<Interface>>,
) -> Vec<Declaration<'a>> {
    let (mut found, mut rest): (Vec<_>, Vec<_>) = (caller.files().flat_map(declarations))
        .partition(|declaration| declaration.is_incompatible_with(modules));
    let mut graph = DependencyGraph::default();
    for declaration in &rest {
        if let Some(name) = &declaration.name {
            declaration.dependencies().for_each(|needed| graph.add(node(name.clone()), needed));
        }
    }
    let incompatible = found.iter().filter_map(|declaration| declaration.name.clone());
    for gone in graph.dependents_of(incompatible.map(node)) {
        found
            .extend(rest.extract_if(.., |other| other.dependencies().any(|needed| needed == gone)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(text: &str) -> WrittenModule {
        let file = ModuleFile::parse("".as_ref(), "main.tf", text);
        WrittenModule([("main.tf".to_owned(), file)].into())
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
        let found = incompatible_blocks(&caller, &modules);
        let names = Vec::from_iter(found.into_iter().map(|block| block.name.unwrap().to_string()));
        let expected = "module.renamed module.bare module.gone output.removed local.lost t.user output.downstream";
        assert_eq!(names.join(" "), expected);
    }
}
