//! Where an expression is evaluated.

use std::rc::Rc;

use tfprobe_model::Key;

use super::candidates::{Candidate, CandidateKind};
use super::trace::Trace;
use super::traced::Traced;
use crate::source::{Definition, Definitions};

/// One instance of a module.
pub struct ModuleInstance {
    /// Such as `module.app["a"].`; empty for the root.
    pub prefix: String,
    pub module: Rc<Definitions>,
    pub caller: Option<ModuleCall>,
    /// If `init` fetched it or a module around it, the outermost such call as an input.
    pub(super) fetched: Option<Trace>,
}

pub struct ModuleCall {
    pub instance: Rc<ModuleInstance>,
    /// Such as `module.app`.
    pub call: String,
    pub key: Option<Key>,
}

impl ModuleCall {
    pub fn block(&self) -> Option<&Definition> {
        self.instance.module.blocks.get(&self.call)
    }
}

impl ModuleInstance {
    pub fn root(module: Rc<Definitions>) -> Rc<Self> {
        Rc::new(Self { prefix: String::new(), module, caller: None, fetched: None })
    }

    /// One that the configuration no longer calls has an empty module.
    pub fn child(self: &Rc<Self>, name: &str, key: Option<&Key>) -> Rc<Self> {
        let index = key.map(ToString::to_string).unwrap_or_default();
        let fetched = self.fetched.clone().or_else(|| {
            let call = self.module.blocks.get(&format!("module.{name}"))?;
            let source = call.get("source")?.as_literal()?.as_str()?;
            let name = format!("the call of {}module.{name}", self.definition());
            (!source.starts_with('.'))
                .then(|| Candidate::trace(CandidateKind::Fetched, name, call.place.clone()))
        });
        Rc::new(Self {
            fetched,
            prefix: format!("{}module.{name}{index}.", self.prefix),
            module: self.module.children.get(name).cloned().unwrap_or_default(),
            caller: Some(ModuleCall {
                instance: self.clone(),
                call: format!("module.{name}"),
                key: key.cloned(),
            }),
        })
    }

    /// Its prefix without keys, such as `module.app.`.
    pub fn definition(&self) -> String {
        self.calls().iter().map(|(caller, _)| format!("{}.", caller.call)).collect()
    }

    /// The calls that lead here, from the root down, each with the instance that it makes.
    pub fn calls(&self) -> Vec<(&ModuleCall, &Self)> {
        let upwards = std::iter::successors(Some(self), |it| Some(&*it.caller.as_ref()?.instance));
        let mut calls: Vec<_> = upwards.filter_map(|it| Some((it.caller.as_ref()?, it))).collect();
        calls.reverse();
        calls
    }
}

#[derive(Clone)]
pub struct Scope {
    pub instance: Rc<ModuleInstance>,
    /// Whether each reference gives what it would be had nothing upstream changed.
    pub(super) is_earlier: bool,
    innermost: Option<Rc<Binding>>,
}

struct Binding {
    name: String,
    value: Traced,
    depth: usize,
    outer: Option<Rc<Binding>>,
}

impl Scope {
    pub fn of(instance: &Rc<ModuleInstance>) -> Self {
        Self { instance: instance.clone(), is_earlier: false, innermost: None }
    }

    pub(super) fn earlier(&self) -> Self {
        Self { is_earlier: true, ..self.clone() }
    }

    /// The same names, as they were, in the instance that this one was in a base.
    pub(super) fn earlier_in(&self, instance: Rc<ModuleInstance>) -> Self {
        Self { instance, ..self.earlier() }
    }

    /// How many names are bound.
    pub(super) fn depth(&self) -> usize {
        self.innermost.as_ref().map_or(0, |binding| binding.depth)
    }

    pub(super) fn with(&self, name: &str, value: Traced) -> Self {
        let (name, outer) = (name.to_owned(), self.innermost.clone());
        let binding = Binding { name, value, depth: self.depth() + 1, outer };
        Self { innermost: Some(Rc::new(binding)), ..self.clone() }
    }

    /// A bound name's value, and the depth at which it was bound.
    pub(super) fn get(&self, name: &str) -> Option<(&Traced, usize)> {
        std::iter::successors(self.innermost.as_ref(), |it| it.outer.as_ref())
            .find(|binding| binding.name == name)
            .map(|binding| (&binding.value, binding.depth))
    }
}
