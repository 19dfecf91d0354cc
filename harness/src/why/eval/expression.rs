//! Evaluates expressions.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::functions::call;
use super::operation::{Depth, Operation};
use super::scope::{Instance, Scope};
use super::trace::{Node, Remark, Route, Trace};
use super::value::{Shape, Value};
use crate::files;
use crate::hcl::Source;
use crate::why::objects::{ObjectId, Objects};
use crate::why::source::{self, Expr, Kind, Module, Place};

/// Locals that refer to each other nest this deep at most; the analysis has the stack for it.
const MAX_DEPTH: usize = 30_000;

pub struct Evaluator<'a> {
    pub objects: &'a Objects<'a>,
    pub root: Rc<Instance>,
    folder: &'a Path,
    /// By address. `None` while it is being evaluated.
    pub(super) named: RefCell<HashMap<String, Option<Value>>>,
    /// What every instance of a block would compute alike, by expression, module and moment.
    shared: RefCell<HashMap<(*const Expr, String, bool), Value>>,
    templates: RefCell<HashMap<String, Option<Rc<Expr>>>>,
    /// The depth of the outermost bound name that the current expression has read.
    pub(super) outermost_read: Cell<usize>,
    depth: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(objects: &'a Objects<'a>, root: Rc<Module>, folder: &'a Path) -> Self {
        Self {
            objects,
            root: Instance::root(root),
            folder,
            named: RefCell::default(),
            shared: RefCell::default(),
            templates: RefCell::default(),
            outermost_read: Cell::new(usize::MAX),
            depth: Cell::new(0),
        }
    }

    pub fn evaluate(&self, expr: &Expr, scope: &Scope) -> Value {
        if self.depth.get() >= MAX_DEPTH {
            return unseen(format!("values refer to each other more than {MAX_DEPTH} deep"));
        }
        let is_costly = scope.depth() > 0 && matches!(expr.kind, Kind::Call { .. } | Kind::For(_));
        let key =
            is_costly.then(|| (&raw const *expr, scope.instance.prefix.clone(), scope.is_earlier));
        if let Some(known) = key.as_ref().and_then(|key| self.shared.borrow().get(key).cloned()) {
            return known;
        }
        let read_before = self.outermost_read.replace(usize::MAX);
        self.depth.update(|depth| depth + 1);
        let value = self.compute(expr, scope);
        self.depth.update(|depth| depth - 1);
        if let Some(key) = key.filter(|_| self.outermost_read.get() > scope.depth()) {
            self.shared.borrow_mut().insert(key, value.clone());
        }
        self.outermost_read.update(|read| read.min(read_before));
        value
    }

    fn all(&self, exprs: &[Expr], scope: &Scope) -> Vec<Value> {
        exprs.iter().map(|expr| self.evaluate(expr, scope)).collect()
    }

    fn compute(&self, expr: &Expr, scope: &Scope) -> Value {
        if let Some(reference) = expr.as_reference() {
            return self.resolve(&reference, scope);
        }
        match &expr.kind {
            Kind::Literal(json) => json.into(),
            Kind::Name(_) => Shape::Failed.into(),
            Kind::List(items) => {
                let items = self.all(items, scope);
                items
                    .iter()
                    .find(|it| it.is_failed())
                    .cloned()
                    .unwrap_or_else(|| Value::list(items))
            }
            Kind::Object(entries) => {
                let (keys, values): (Vec<_>, Vec<_>) = entries
                    .iter()
                    .map(|(key, value)| (self.evaluate(key, scope), self.evaluate(value, scope)))
                    .unzip();
                let failed = values.iter().find(|it| it.is_failed()).cloned();
                let lists = [Value::list(keys), Value::list(values)];
                failed.unwrap_or_else(|| build_object(&lists, &expr.place))
            }
            Kind::Index(base, key) => {
                call("[]", &[self.evaluate(base, scope), self.evaluate(key, scope)], &expr.place)
            }
            Kind::For(each) => self.repeat(each, &expr.place, scope),
            Kind::Mentions(mentioned) => {
                let all = Value::list(self.all(mentioned, scope));
                made_from(expr, &all, "without the source, only the reference is known")
            }
            Kind::Call { name, arguments: written, expands } => {
                let mut arguments = self.all(written, scope);
                if *expands {
                    return expanded(name, &arguments, &expr.place);
                }
                if matches!(name.as_str(), "try" | "can") && self.objects.plan.has_timid_try() {
                    self.widen_tried(written, &mut arguments, &expr.place, scope);
                }
                self.read_file(name, &arguments, scope)
                    .unwrap_or_else(|| call(name, &arguments, &expr.place))
            }
        }
    }

    /// Everything that an expression refers to, whether or not it comes to use it.
    pub fn mentioned(&self, expr: &Expr, scope: &Scope) -> Value {
        Value::list(expr.references().iter().map(|it| self.resolve(it, scope)))
    }

    /// An argument of one object. The engine did evaluate it, so any failure is ours.
    pub fn argument(&self, object: ObjectId, expr: &Expr, scope: &Scope) -> Value {
        self.remembered(format!("{object} {expr:p}"), || {
            let value = self.evaluate(expr, scope);
            if !value.is_failed() {
                return value;
            }
            let why = "tfprobe cannot evaluate this argument, and knows only what it refers to";
            made_from(expr, &self.mentioned(expr, scope), why)
        })
    }

    /// Before 1.6, `try` gives up on an argument that merely mentions something partly unknown.
    fn widen_tried(
        &self,
        written: &[Expr],
        tried: &mut [Value],
        at: &Option<Place>,
        scope: &Scope,
    ) {
        for (expr, value) in written.iter().zip(tried) {
            let unknowns = self.mentioned(expr, scope).unknowns();
            if !unknowns.is_empty() {
                let widened = || Remark::Widened("`try`, before version 1.6,".into(), at.clone());
                *value = Value::unknown(unknowns.remark(widened), value.clone());
            }
        }
    }

    /// `file` and `templatefile`, where the file is at hand.
    fn read_file(&self, name: &str, arguments: &[Value], scope: &Scope) -> Option<Value> {
        let named = arguments.first().filter(|_| matches!(name, "file" | "templatefile"))?;
        let path = named.as_text().filter(|_| !named.is_changed())?;
        let read = || {
            let file = Some(self.folder.join(&*path)).filter(|it| it.is_file())?;
            let name = path.trim_start_matches("./").to_owned();
            Some(Source { name, text: files::read_exact_text(&file).ok()? })
        };
        let route = Route::named(format!("the file {}", path.trim_start_matches("./")), None, None);
        let input = Value::text("").using(Node::Input.into()).via(&route).all_inputs();
        if name == "file" {
            return Some(Value::text(&read()?.text).using(input));
        }
        let parse = || Some(Rc::new(source::template(&read()?)?));
        let template =
            self.templates.borrow_mut().entry(path.to_string()).or_insert_with(parse).clone()?;
        let variables = arguments.get(1)?;
        let bound = variables.collection()?.keys.iter().zip(variables.items()?);
        let scope = bound.fold(scope.clone(), |scope, (name, value)| scope.with(name, value));
        // Whole, or an edit to the file's own text would lead to a part that is not named.
        let rendered = self.evaluate(&template, &scope);
        Some(rendered.without_parts().using(input))
    }
}

/// Some value that `expr` makes from `mentioned`.
fn made_from(expr: &Expr, mentioned: &Value, doubt: &str) -> Value {
    let from = |all: &Value| Value::opaque((&raw const *expr, all.fingerprint()));
    let changes = mentioned.all_changes().remark(|| Remark::Doubt(doubt.to_owned()));
    from(mentioned).compared(changes, from(&mentioned.earlier())).using(mentioned.all_inputs())
}

pub(super) fn unseen(why: String) -> Value {
    Value::opaque(&why).using(Trace::from(Node::Unseen(why)))
}

fn build_object(keys_and_values: &[Value; 2], place: &Option<Place>) -> Value {
    let run = |lists: &[Value]| {
        Some(Value::map(super::collections::texts(&lists[0])?.into_iter().zip(lists[1].items()?)))
    };
    let depths = &[Depth::Whole, Depth::Surface];
    Operation::new("{}", place, depths, &run).apply(keys_and_values)
}

/// A call whose last argument is followed by `...`.
fn expanded(name: &str, arguments: &[Value], place: &Option<Place>) -> Value {
    let run = |arguments: &[Value]| {
        let (last, others) = arguments.split_last()?;
        Some(call(name, &[others, &last.items()?].concat(), place))
    };
    let depths =
        &[vec![Depth::Passed; arguments.len().saturating_sub(1)], vec![Depth::Surface]].concat();
    Operation::new(name, place, depths, &run).apply(arguments)
}
