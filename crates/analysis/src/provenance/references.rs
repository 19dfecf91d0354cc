//! Resolves names: locals, variables, module outputs and resources.

use std::rc::Rc;

use tfprobe_config::eval::TypeConstraint;
use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::{BlockName, Definition, Reference, ResourceMode, Traversal, calls};
use tfprobe_model::{Key, Value};

use super::candidates::without_keys;
use super::construct::unseen;
use super::members::{Member, assemble};
use super::operation::{Depth, Operation};
use super::scope::{ModuleInstance, Scope};
use super::trace::CandidateKind::{Ambient, Location, Optional, Secret};
use super::trace::{Candidate, Origin, Route, Trace};
use super::traced::Traced;
use super::tracer::ValueTracer;
use crate::source::{GIVEN, IF_NULL};

/// A `count` beyond this is taken from the plan and not from the source.
const MAX_COUNT: usize = 1 << 20;

impl ValueTracer<'_> {
    pub(super) fn resolve(&self, reference: &Traversal, scope: &Scope) -> Traced {
        let (value, used) = match scope.get(reference.word(0)) {
            Some((value, depth)) => {
                self.outermost_read.update(|read| read.min(depth));
                (value.clone(), 1)
            }
            None => self.find(reference, &scope.instance),
        };
        let value = reference.steps.iter().skip(used).fold(value, |value, step| value.index(step));
        if scope.is_earlier { value.earlier() } else { value }
    }

    /// Returns the value that a traversal starts with, and how many of its steps name that value.
    fn find(&self, traversal: &Traversal, instance: &Rc<ModuleInstance>) -> (Traced, usize) {
        let (reference, used) = traversal.reference();
        let address = format!("{}{reference}", instance.prefix);
        let of_the_run =
            |value: Traced, kind| value.using(Candidate::trace(kind, reference.to_string(), None));
        let missing = || unseen(format!("{address} is not in the plan or the source"));
        let value = match &reference {
            Reference::ModuleFolder => {
                of_the_run(Traced::scalar(instance.module.folder.as_str()), Location)
            }
            Reference::RootFolder => of_the_run(Traced::scalar("."), Location),
            Reference::WorkingFolder if let Some(folder) = self.environment.working_folder() => {
                Traced::scalar(folder)
            }
            Reference::WorkingFolder => of_the_run(Traced::opaque(&address), Ambient),
            Reference::Run { attribute, .. }
                if attribute == "workspace"
                    && let Some(side) = self.symbolic =>
            {
                side.symbols.workspace()
            }
            Reference::Run { .. } => of_the_run(Traced::opaque(&address), Location),
            Reference::Instance { .. } => missing(),
            Reference::Block(name) => match (name, instance.module.blocks.get(name)) {
                (BlockName::Resource { mode: ResourceMode::Ephemeral, .. }, _) => {
                    Traced::opaque(&address)
                }
                (BlockName::Variable(_), block) => {
                    self.remembered(address, || self.variable(name, block, instance))
                }
                (_, None) => missing(),
                (BlockName::Local(_), Some(block)) => self.defined(address, block, instance),
                (BlockName::Module(_), Some(call)) => {
                    if let Some(found) = self.one_output(traversal, &address, call, instance) {
                        return found;
                    }
                    self.remembered(address, || self.module(name, call, instance))
                }
                (_, Some(block)) => self.whole_resource(name, block, instance),
            },
        };
        (value, used)
    }

    /// Returns what a reference to a resource or a data source gives.
    pub fn whole_resource(
        &self,
        name: &BlockName,
        block: &Definition,
        instance: &ModuleInstance,
    ) -> Traced {
        let address = instance.address_of(name);
        self.remembered(address.clone(), || self.resource(&address, block))
    }

    /// Returns the one output that a traversal into the call at `address` names, and the number of
    /// steps to it. The other outputs are left alone, since they may depend on the block that asks.
    fn one_output(
        &self,
        traversal: &Traversal,
        address: &str,
        call: &Definition,
        caller: &Rc<ModuleInstance>,
    ) -> Option<(Traced, usize)> {
        let key = match call.repetition() {
            Some(_) => Some(Key::from(traversal.steps.get(2)?)),
            None => None,
        };
        let used = if key.is_some() { 3 } else { 2 };
        let is_always_there = key.is_none() && call.enabled().is_none();
        let planned = self.objects.module_instance(address, &key);
        if !is_always_there && !planned.is_some_and(|planned| planned.stays && planned.existed) {
            return None;
        }
        let child = caller.child(traversal.word(1), key.as_ref());
        Some((self.output(&child, traversal.word(used))?, used + 1))
    }

    pub(super) fn remembered(&self, address: String, compute: impl FnOnce() -> Traced) -> Traced {
        if let Some(known) = self.named.borrow().get(&address) {
            return known.clone().unwrap_or_else(|| unseen(format!("{address} refers to itself")));
        }
        self.named.borrow_mut().insert(address.clone(), None);
        let read = self.outermost_read.get();
        let value = compute();
        self.outermost_read.set(read);
        self.named.borrow_mut().insert(address, Some(value.clone()));
        value
    }

    /// Evaluates a local value or an output.
    fn defined(
        &self,
        address: String,
        block: &Definition,
        instance: &Rc<ModuleInstance>,
    ) -> Traced {
        self.remembered(address.clone(), || match block.get("value") {
            Some(expression) => {
                let mut value = self.evaluate_planned(expression, &Scope::of(instance));
                if let Some(wanted) = block.get("type") {
                    value = self.with_type(value, wanted, &address, instance);
                }
                let value = value.using(secret(&address, Some(block)));
                value.via(&Route::named(address, Some(expression.clone()), None))
            }
            None => Traced::scalar(Value::NULL),
        })
    }

    fn output(&self, instance: &Rc<ModuleInstance>, name: &str) -> Option<Traced> {
        let name = BlockName::Output(name.to_owned());
        let block = instance.module.blocks.get(&name)?;
        Some(self.defined(instance.address_of(&name), block, instance))
    }

    /// Returns a variable's value, if all of it is known.
    pub fn variable_value(&self, name: &str, instance: &Rc<ModuleInstance>) -> Option<Value> {
        let name = BlockName::Variable(name.to_owned());
        let value = self.variable(&name, instance.module.blocks.get(&name), instance).value()?;
        (!value.has_unknown()).then(|| value.unmarked_deeply())
    }

    fn variable(
        &self,
        name: &BlockName,
        block: Option<&Definition>,
        instance: &Rc<ModuleInstance>,
    ) -> Traced {
        let address = instance.address_of(name);
        let own = Scope::of(instance);
        let setting = |key: &str| block.and_then(|block| block.get(key));
        let call = instance.caller.as_ref().and_then(|caller| Some((caller, caller.block()?)));
        let written = call.and_then(|(_, call)| call.get(name.label()));
        let given = match call {
            Some((caller, call)) => written.map(|expression| {
                let scope = self.enter(call, caller.key.as_ref(), &Scope::of(&caller.instance));
                self.evaluate_planned(expression, &scope)
            }),
            None => match setting(GIVEN) {
                Some(written) => Some(self.evaluate(written, &own)),
                None => self.root_variables().get(name.label()).map(|value| {
                    let invented =
                        self.symbolic.and_then(|side| side.symbols.variable(name.label(), value));
                    invented.unwrap_or_else(|| Traced::from(value))
                }),
            },
        };
        let free =
            self.symbolic.and_then(|side| side.inputs?.value_of(&instance.path, name.label()));
        let given = free.map_or(given, |value| value.as_ref().map(Traced::from));
        let refuses_null = block.and_then(|block| block.flag("nullable")) == Some(false);
        let if_null = setting(IF_NULL).or(if refuses_null { setting("default") } else { None });
        let given = given.map(|value| match if_null {
            Some(default) => value.or_if_null(|| self.evaluate(default, &own)),
            None => value,
        });
        let value = given.or_else(|| Some(self.evaluate(setting("default")?, &own)));
        let mut value = value.unwrap_or_else(|| Traced::opaque((&instance.prefix, name)));
        if let Some(wanted) = setting("type") {
            value = self.with_type(value, wanted, &address, instance);
        } else if instance.module.no_source.is_some() {
            // An outline does not have the type to which the engine converted it.
            value = value.untyped(true);
        }
        if call.is_none() {
            value = value.using(Origin::Input.into());
        }
        let place = block.and_then(|block| block.place.clone());
        value.using(secret(&address, block)).via(&Route::named(address, written.cloned(), place))
    }

    /// Returns the value of the variable or output at `address`, which declares the type `wanted`.
    fn with_type(
        &self,
        value: Traced,
        wanted: &Expression,
        address: &str,
        instance: &ModuleInstance,
    ) -> Traced {
        let converted = self.constrained(value.clone(), wanted);
        if !calls(wanted, "optional") {
            return converted;
        }
        let name = format!("the type of {}", without_keys(address));
        let own = || Candidate::trace(Optional, name, wanted.span.place());
        converted.defaulted_from(&value, &instance.fetched.clone().unwrap_or_else(own))
    }

    /// Returns a value with its `optional` defaults and converted to its type.
    pub(super) fn constrained(&self, value: Traced, written: &Expression) -> Traced {
        if let Some(converted) = self.under_edited_type(&value, written) {
            return converted;
        }
        let constraint = TypeConstraint::parse(written, &self.environment).ok();
        let convert = |operands: &[Traced]| {
            let value = operands.first()?;
            let constraint = constraint.as_ref()?;
            Some(match constraint.convert(&value.value()?) {
                Ok(converted) => {
                    value.conformed(&converted.unmarked_deeply()).typed(&constraint.ty())
                }
                // The engine did convert it, so it had other types than we could tell.
                Err(_) => value.clone().untyped(true),
            })
        };
        if value.is_opaque() {
            return value;
        }
        Operation::new("a variable's type", &written.span, &[Depth::Surface], &convert)
            .apply(&[value])
    }

    /// Returns a block's `lifecycle.enabled`, which only OpenTofu has.
    pub fn enabled(&self, block: &Definition, scope: &Scope) -> Option<Traced> {
        Some(self.evaluate_planned(block.enabled()?, scope))
    }

    /// Returns the outputs that a module gave before it was removed. Its resources are there only
    /// as they were.
    fn earlier_outputs(&self, instance: &Rc<ModuleInstance>) -> Traced {
        let output = |(name, block): (&str, &Definition)| {
            let was = self.evaluate_planned(block.get("value")?, &Scope::of(instance).earlier());
            Some((name.to_owned(), was.earlier()))
        };
        Traced::object(instance.module.outputs().filter_map(output))
    }

    /// Returns the keys of a module call's instances; `[None]` if it is not repeated.
    pub fn keys_of(
        &self,
        name: &BlockName,
        call: &Definition,
        caller: &Rc<ModuleInstance>,
    ) -> Vec<Option<Key>> {
        let Some(all) = self.repetition(call, &Scope::of(caller)) else {
            let enabled = self.enabled(call, &Scope::of(caller)).map(|enabled| enabled.to_bool());
            let planned = self.objects.module_instance(&caller.address_of(name), &None);
            let is_there = enabled
                .is_none_or(|is_on| is_on.unwrap_or(planned.is_none_or(|module| module.stays)));
            return Vec::from_iter(is_there.then_some(None));
        };
        match (all.to_index().filter(|count| *count <= MAX_COUNT), all.collection()) {
            (Some(count), _) => (0..count as u64).map(|at| Some(Key::Index(at))).collect(),
            (_, Some(map)) => map.keys.iter().map(|key| Some(Key::Name(key.clone()))).collect(),
            _ => {
                let planned = self.objects.module_instances(&caller.address_of(name));
                planned.filter(|(_, module)| module.stays).map(|(key, _)| key.clone()).collect()
            }
        }
    }

    fn module(&self, name: &BlockName, call: &Definition, caller: &Rc<ModuleInstance>) -> Traced {
        let outputs = |key: Option<&Key>| {
            let instance = caller.child(name.label(), key);
            let named =
                |(name, _): (&str, _)| Some((name.to_owned(), self.output(&instance, name)?));
            Traced::object(instance.module.outputs().filter_map(named))
        };
        let mut members: Vec<_> = self
            .keys_of(name, call, caller)
            .into_iter()
            .map(|key| Member { now: Some(outputs(key.as_ref())), key, ..Member::default() })
            .collect();
        let present = members.len();
        for (key, planned) in self.objects.module_instances(&caller.address_of(name)) {
            let because = Trace::from(Origin::Instance(planned.first));
            match members[..present].binary_search_by(|member| member.key.cmp(key)) {
                Ok(at) if !planned.existed => members[at].comes_or_goes = because,
                Ok(_) => {}
                Err(_) => {
                    let was = Some(match key {
                        None => self.earlier_outputs(&caller.child(name.label(), None)),
                        Some(_) => Traced::opaque((name, key)),
                    });
                    members.push(Member {
                        key: key.clone(),
                        now: None,
                        was,
                        comes_or_goes: because,
                    });
                }
            }
        }
        assemble(call, members)
    }
}

/// Returns the input that stands for a variable or an output being sensitive, if it is.
fn secret(address: &str, block: Option<&Definition>) -> Trace {
    let marked = block.filter(|block| block.flag("sensitive") == Some(true));
    let trace =
        |marked: &Definition| Candidate::trace(Secret, without_keys(address), marked.place.clone());
    marked.map(trace).unwrap_or_default()
}
