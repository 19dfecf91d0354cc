//! Where an expression is evaluated.

use std::rc::Rc;

use tfprobe_config::tree::{BlockName, Definition, Definitions, ModulePath};
use tfprobe_model::Key;

use super::trace::{Candidate, CandidateKind, Trace};
use super::traced::Traced;

/// One instance of a module.
pub struct ModuleInstance {
    /// The start of each address in this instance, such as `module.app["a"].`. The root's is empty.
    pub prefix: String,
    /// The module's place in the configuration, which all of its instances share.
    pub path: ModulePath,
    pub module: Rc<Definitions>,
    pub caller: Option<ModuleCall>,
    /// The input that stands for the outermost call that `init` fetched, if this module is inside
    /// one.
    pub(super) fetched: Option<Trace>,
}

pub struct ModuleCall {
    pub instance: Rc<ModuleInstance>,
    /// The call's name, such as `module.app`.
    pub call: BlockName,
    pub key: Option<Key>,
}

impl ModuleCall {
    pub fn block(&self) -> Option<&Definition> {
        self.instance.module.blocks.get(&self.call)
    }

    /// Returns the address of the call, without the key of this instance.
    pub fn address(&self) -> String {
        self.instance.address_of(&self.call)
    }
}

impl ModuleInstance {
    pub fn root(module: Rc<Definitions>) -> Rc<Self> {
        let path = ModulePath::default();
        Rc::new(Self { prefix: String::new(), path, module, caller: None, fetched: None })
    }

    /// Returns an instance of a called module. If the configuration no longer has the call, the
    /// module is empty.
    pub fn child(self: &Rc<Self>, name: &str, key: Option<&Key>) -> Rc<Self> {
        let index = key.map(ToString::to_string).unwrap_or_default();
        let call = BlockName::Module(name.to_owned());
        let fetched = self.fetched.clone().or_else(|| {
            let block = self.module.call(name)?;
            let shown = || format!("the call of {}", self.path.block(call.clone()));
            (!block.source()?.starts_with('.'))
                .then(|| Candidate::trace(CandidateKind::Fetched, shown(), block.place.clone()))
        });
        Rc::new(Self {
            fetched,
            prefix: format!("{}{index}.", self.address_of(&call)),
            path: self.path.child(name),
            module: self.module.children.get(name).cloned().unwrap_or_default(),
            caller: Some(ModuleCall { instance: self.clone(), call, key: key.cloned() }),
        })
    }

    /// Returns the address of a block in this instance, such as `module.app["a"].var.region`.
    pub fn address_of(&self, name: &BlockName) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Returns the instances around this one from the root down, and then this one.
    pub fn with_callers(&self) -> impl Iterator<Item = &Self> {
        self.calls().into_iter().map(|(caller, _)| &*caller.instance).chain([self])
    }

    /// Returns the calls that lead here, from the root down, each with the instance that it makes.
    pub fn calls(&self) -> Vec<(&ModuleCall, &Self)> {
        let upwards = std::iter::successors(Some(self), |instance| {
            Some(&*instance.caller.as_ref()?.instance)
        });
        let mut calls: Vec<_> =
            upwards.filter_map(|instance| Some((instance.caller.as_ref()?, instance))).collect();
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

    /// Returns a scope with the same names at their earlier values, in the matching instance of a
    /// base.
    pub(super) fn earlier_in(&self, instance: Rc<ModuleInstance>) -> Self {
        Self { instance, ..self.earlier() }
    }

    /// Returns how many names are bound.
    pub(super) fn depth(&self) -> usize {
        self.innermost.as_ref().map_or(0, |binding| binding.depth)
    }

    pub fn with(&self, name: &str, value: Traced) -> Self {
        let name = name.to_owned();
        let outer = self.innermost.clone();
        let binding = Binding { name, value, depth: self.depth() + 1, outer };
        Self { innermost: Some(Rc::new(binding)), ..self.clone() }
    }

    /// Returns a bound name's value, and the depth at which it was bound.
    pub(super) fn get(&self, name: &str) -> Option<(&Traced, usize)> {
        std::iter::successors(self.innermost.as_ref(), |binding| binding.outer.as_ref())
            .find(|binding| binding.name == name)
            .map(|binding| (&binding.value, binding.depth))
    }
}
