//! Resolves names: locals, variables, module outputs and resources.

use std::rc::Rc;

use tfprobe_model::Key;

use super::convert::convert;
use super::expression::{Evaluator, unseen};
use super::scope::{Instance, Scope};
use super::trace::{Node, Route, Trace};
use super::value::{Shape, Value};
use crate::why::source::{Block, Reference};

/// A `count` beyond this is taken from the plan and not from the source.
const MAX_COUNT: usize = 1 << 20;

impl Evaluator<'_> {
    pub(super) fn resolve(&self, reference: &Reference, scope: &Scope) -> Value {
        let (value, used) = match scope.get(reference.word(0)) {
            Some((value, depth)) => {
                self.outermost_read.update(|read| read.min(depth));
                (value.clone(), 1)
            }
            None => self.find(reference, &scope.instance),
        };
        let value = reference.steps.iter().skip(used).fold(value, |value, step| value.child(step));
        if scope.is_earlier { value.earlier() } else { value }
    }

    /// The value that a reference starts with, and how many of its steps that takes.
    fn find(&self, reference: &Reference, instance: &Rc<Instance>) -> (Value, usize) {
        let (name, used) = reference.block();
        let address = format!("{}{name}", instance.prefix);
        let value = match (reference.word(0), instance.module.blocks.get(&name)) {
            ("path", _) if reference.word(1) == "module" => Value::text(&instance.module.folder),
            ("path", _) if reference.word(1) == "root" => Value::text("."),
            ("path" | "terraform" | "tofu" | "ephemeral", _) => Value::opaque(&address),
            ("var", block) => self.remembered(address, || self.variable(&name, block, instance)),
            (_, None) => unseen(format!("{address} is not in the plan or the source")),
            ("local", Some(block)) => self.defined(address, block, instance),
            ("module", Some(call)) => {
                // One output alone, since another may depend on the block that asks for this one.
                let key = call.repetition().and(reference.steps.get(2)).map(Key::from);
                let used = if key.is_some() { 3 } else { 2 };
                let planned = self.objects.module_instance(&address, &key);
                let child = (key.is_none() == call.repetition().is_none()
                    && (key.is_none() || planned.is_some_and(|it| it.stays && it.existed)))
                .then(|| instance.child(reference.word(1), key.as_ref()));
                match child.and_then(|child| self.output(&child, reference.word(used))) {
                    Some(output) => return (output, used + 1),
                    None => {
                        self.remembered(address, || self.module(reference.word(1), call, instance))
                    }
                }
            }
            (_, Some(block)) => self.remembered(address.clone(), || self.resource(&address, block)),
        };
        (value, used)
    }

    pub(super) fn remembered(&self, address: String, compute: impl FnOnce() -> Value) -> Value {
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

    /// A local or an output.
    fn defined(&self, address: String, block: &Block, instance: &Rc<Instance>) -> Value {
        self.remembered(address.clone(), || match block.get("value") {
            Some(expr) => {
                let mut value = self.evaluate(expr, &Scope::of(instance));
                if expr.references().is_empty() && !value.is_changed() {
                    value = value.using(Node::Input.into());
                }
                value.via(&Route::named(address, Some(expr.clone()), None))
            }
            None => Shape::Null.into(),
        })
    }

    fn output(&self, instance: &Rc<Instance>, name: &str) -> Option<Value> {
        let block = instance.module.blocks.get(&format!("output.{name}"))?;
        Some(self.defined(format!("{}output.{name}", instance.prefix), block, instance))
    }

    fn variable(&self, name: &str, block: Option<&Block>, instance: &Rc<Instance>) -> Value {
        let (short, own) = (name.trim_start_matches("var."), Scope::of(instance));
        let setting = |key: &str| block.and_then(|block| block.get(key));
        let call = instance.caller.as_ref().and_then(|caller| Some((caller, caller.block()?)));
        let written = call.and_then(|(_, call)| call.get(short));
        let given = match call {
            Some((caller, call)) => written.map(|expr| {
                let scope = self.enter(call, caller.key.as_ref(), &Scope::of(&caller.instance));
                self.evaluate(expr, &scope)
            }),
            None => self.objects.plan.variables[short].get("value").map(Value::from),
        };
        let nullable = setting("nullable").and_then(|it| it.as_literal()?.as_bool());
        let refuses_null = nullable == Some(false);
        let given = given.filter(|it| !(refuses_null && matches!(it.shape, Shape::Null)));
        let value = given.or_else(|| Some(self.evaluate(setting("default")?, &own)));
        let mut value = value.unwrap_or_else(|| Value::opaque((&instance.prefix, name)));
        if let Some(wanted) = setting("type") {
            value = convert(value, wanted, &|default| self.evaluate(default, &own));
        }
        if call.is_none() {
            value = value.using(Node::Input.into());
        }
        let place = block.and_then(|block| block.place.clone());
        value.via(&Route::named(format!("{}{name}", instance.prefix), written.cloned(), place))
    }

    /// The keys of a module call's instances; `[None]` if it is not repeated.
    pub fn keys_of(&self, name: &str, call: &Block, caller: &Rc<Instance>) -> Vec<Option<Key>> {
        let Some(all) = self.repetition(call, &Scope::of(caller)) else { return vec![None] };
        match (all.as_index().filter(|count| *count <= MAX_COUNT), all.collection()) {
            (Some(count), _) => (0..count as u64).map(|at| Some(Key::Index(at))).collect(),
            (_, Some(map)) => map.keys.iter().map(|key| Some(Key::Name(key.clone()))).collect(),
            _ => {
                let planned =
                    self.objects.module_instances(&format!("{}module.{name}", caller.prefix));
                planned.filter(|(_, it)| it.stays).map(|(key, _)| key.clone()).collect()
            }
        }
    }

    fn module(&self, name: &str, call: &Block, caller: &Rc<Instance>) -> Value {
        let outputs = |key: Option<&Key>| {
            let instance = caller.child(name, key);
            let names = instance.module.blocks.keys().filter_map(|it| it.strip_prefix("output."));
            Value::map(names.filter_map(|it| Some((it.to_owned(), self.output(&instance, it)?))))
        };
        let mut members: Vec<_> = self
            .keys_of(name, call, caller)
            .into_iter()
            .map(|key| Member { now: Some(outputs(key.as_ref())), key, ..Member::default() })
            .collect();
        let present = members.len();
        for (key, planned) in
            self.objects.module_instances(&format!("{}module.{name}", caller.prefix))
        {
            let because = Trace::from(Node::Instance(planned.first));
            match members[..present].binary_search_by(|it| it.key.cmp(key)) {
                Ok(at) if !planned.existed => members[at].comes_or_goes = because,
                Ok(_) => {}
                Err(_) => {
                    let was = Some(Value::opaque((name, key)));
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

/// One instance of a repeated block.
#[derive(Default)]
pub(super) struct Member {
    pub key: Option<Key>,
    /// `None` for one that goes.
    pub now: Option<Value>,
    /// For one that goes.
    pub was: Option<Value>,
    pub comes_or_goes: Trace,
}

/// What a reference to the whole block gives: its one instance, or a list or map of them.
pub(super) fn assemble(block: &Block, mut members: Vec<Member>) -> Value {
    members.sort_by(|a, b| a.key.cmp(&b.key));
    let build = |pick: &dyn Fn(&Member) -> Option<Value>| {
        let mut picked = members.iter().filter_map(|it| Some((it.key.as_ref(), pick(it)?)));
        match block.repetition() {
            None => picked.find(|(key, _)| key.is_none()).map_or(Shape::Failed.into(), |it| it.1),
            Some(("count", _)) => Value::list(
                picked
                    .filter_map(|(key, value)| matches!(key, Some(Key::Index(_))).then_some(value)),
            ),
            Some(_) => Value::map(picked.filter_map(|(key, value)| match key? {
                Key::Name(key) => Some((key.clone(), value)),
                _ => None,
            })),
        }
    };
    let now = build(&|it| it.now.clone());
    let changes = Trace::any(members.iter().map(|it| it.comes_or_goes.clone()));
    if changes.is_empty() || block.repetition().is_none() {
        return now;
    }
    let was = build(&|it| match &it.now {
        Some(now) => it.comes_or_goes.is_empty().then(|| now.earlier()),
        None => it.was.clone(),
    });
    now.blame(changes, was)
}
