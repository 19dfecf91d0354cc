//! Evaluation in which each made-up value is a symbol: an opaque value that only equals itself.
//!
//! Two expressions that then give the same value do so whatever the real service answers. Where
//! they differ in a symbol, the engine's plan shows only one of the ways in which it could go.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use tfprobe_config::syntax::Operator;
use tfprobe_config::tree::ModulePath;
use tfprobe_model::{Address, AttributePath, PathStep, Value};

use super::file_read::FileRead;
use super::trace::{Origin, Trace};
use super::traced::{Shape, Traced};
use crate::hash::hash_of;
use crate::stack::with_stack;

/// A longer slice of a made-up list is not spelt out.
const MAX_SLICE: usize = 1_000;

/// A shorter made-up text may stand inside another by chance.
const SHORTEST_TELLING: usize = 8;

/// A value that the trial had, and that reality need not have.
#[derive(Clone, Debug, PartialEq)]
pub enum MadeUp {
    /// An invented or a mocked attribute.
    Attribute(Address, AttributePath),
    /// A required root variable to which nobody has given a value.
    Variable(String),
    /// A root variable that holds a value which was made up for another root.
    Input(String),
    /// `terraform.workspace`, where nobody has chosen one.
    Workspace,
}

impl std::fmt::Display for MadeUp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Attribute(address, path) => write!(f, "{address}.{path}"),
            Self::Variable(name) | Self::Input(name) => write!(f, "var.{name}"),
            Self::Workspace => f.write_str("terraform.workspace"),
        }
    }
}

/// What an opaque value stands for.
#[derive(Clone)]
pub enum Meaning {
    /// A made-up value itself. `owner` tells its object from every other.
    Symbol {
        owner: u64,
        path: AttributePath,
        identifies: bool,
        /// What the trial had, if that is a string.
        text: Option<String>,
    },
    Operation(Operator, Rc<[Traced]>),
    /// What a provider computes by itself from a data source's arguments.
    Computed(Traced),
    /// A `for` over a made-up collection. `keys` is a fingerprint of all that decides its keys, and
    /// `item` is its value for an item of which nothing is known.
    Loop {
        keys: u64,
        item: Traced,
    },
}

/// What a trial has made up.
#[derive(Clone, Copy)]
pub struct MadeUpValues<'a> {
    /// Returns the parts of an object that were made up for it.
    pub paths: &'a dyn Fn(&Address, &Value) -> Vec<AttributePath>,
    /// The values that were invented for root variables.
    pub variables: Option<&'a BTreeMap<String, Value>>,
    /// The texts that were made up for the roots that this one reads. One that identifies an object
    /// has the attribute that holds it.
    pub upstream: Option<&'a BTreeMap<String, Option<AttributePath>>>,
    /// The accounts and regions that were made up. Each is the same in all objects of a provider.
    pub assumed: &'a [String],
    /// `None` if nobody has chosen the workspace.
    pub workspace: Option<&'a str>,
}

impl MadeUpValues<'_> {
    pub const NONE: Self = Self {
        paths: &|_, _| Vec::new(),
        variables: None,
        upstream: None,
        assumed: &[],
        workspace: None,
    };
}

/// Values for the variables of one module, in place of those that it is given.
#[derive(Clone, Debug, PartialEq)]
pub struct FreeInputs {
    /// The root module's call of that module, or `None` for the root module itself.
    pub call: Option<String>,
    /// A variable without a value gets its default.
    pub values: BTreeMap<String, Option<Value>>,
}

impl FreeInputs {
    pub(super) fn value_of(&self, module: &ModulePath, name: &str) -> Option<&Option<Value>> {
        self.values.get(name).filter(|_| module.0 == self.call.as_slice())
    }
}

/// What the tracers of two sides share.
pub struct Symbols<'a> {
    pub(super) made_up: MadeUpValues<'a>,
    meanings: RefCell<HashMap<u64, Meaning>>,
    /// The first made-up value in each origin that was visited. Each entry keeps its key's
    /// allocation alive, so that the address is not used again.
    found: RefCell<HashMap<*const Origin, (Trace, Option<MadeUp>)>>,
    pub reads: RefCell<BTreeSet<FileRead>>,
}

/// One side of a symbolic evaluation.
#[derive(Clone, Copy)]
pub struct Symbolic<'a> {
    pub symbols: &'a Symbols<'a>,
    /// The values of this side's root variables.
    pub variables: &'a BTreeMap<String, Value>,
    pub inputs: Option<&'a FreeInputs>,
}

impl<'a> Symbols<'a> {
    pub fn new(made_up: MadeUpValues<'a>) -> Self {
        let (meanings, found, reads) = Default::default();
        Self { made_up, meanings, found, reads }
    }

    pub fn meaning(&self, value: &Traced) -> Option<Meaning> {
        let Shape::Opaque(identity, _) = value.shape else { return None };
        self.meanings.borrow().get(&identity).cloned()
    }

    pub(super) fn define(&self, value: &Traced, meaning: impl FnOnce() -> Meaning) {
        if value.is_opaque() {
            self.meanings.borrow_mut().entry(value.fingerprint()).or_insert_with(meaning);
        }
    }

    pub(super) fn note_operation(&self, operator: &Operator, operands: &[Traced], result: &Traced) {
        self.define(result, || Meaning::Operation(operator.clone(), operands.into()));
    }

    pub(super) fn note_loop(&self, result: &Traced, keys: &[Traced], item: &Traced) {
        let keys = Traced::tuple(keys.to_vec()).fingerprint();
        self.define(result, || Meaning::Loop { keys, item: item.clone() });
    }

    /// Returns the item of a loop at this key. What is the same for every item stays known.
    pub(super) fn item_of_loop(&self, all: &Traced, key: &str) -> Option<Traced> {
        fn at_key(item: &Traced, identity: (u64, &str), inputs: &Trace) -> Traced {
            let Some(entries) = item.entries().filter(|_| item.has_opaque()) else {
                let own = || Traced::opaque((identity, item.fingerprint())).using(inputs.clone());
                return if item.is_opaque() { own() } else { item.clone() };
            };
            let parts = entries.iter().map(|(_, part)| at_key(part, identity, inputs));
            match item.collection().filter(|all| all.has_keys()) {
                Some(object) => Traced::object(object.keys.iter().cloned().zip(parts)),
                None => Traced::tuple(parts),
            }
        }
        let Meaning::Loop { keys, item } = self.meaning(all)? else { return None };
        Some(at_key(&item, (keys, key), &all.all_inputs()))
    }

    /// Returns the result of a function that is known although an operand is a made-up value.
    pub(super) fn call(&self, name: &str, operands: &[Traced]) -> Option<Traced> {
        let first_with = |is_passed_over: fn(&Traced) -> bool| {
            let first = operands.iter().find(|operand| !is_passed_over(operand))?;
            let Meaning::Symbol { identifies, .. } = self.meaning(first)? else { return None };
            Some((first.clone(), identifies))
        };
        match (name, operands) {
            // A made-up value is no error, and one that identifies its object is not empty.
            ("try", _) => Some(first_with(Traced::is_failed)?.0),
            ("coalesce", _) => {
                let is_blank = |operand: &Traced| {
                    operand.is_null() || operand.to_text().is_some_and(|text| text.is_empty())
                };
                first_with(is_blank).filter(|(_, identifies)| *identifies).map(|(first, _)| first)
            }
            // The real list is long enough, or the configuration could not have been applied.
            ("slice", [list, start, end])
                if matches!(self.meaning(list)?, Meaning::Symbol { .. }) =>
            {
                let range = start.to_index()?..end.to_index().filter(|end| *end <= MAX_SLICE)?;
                Some(
                    Traced::tuple(range.map(|index| list.child(&PathStep::Index(index))))
                        .untyped(true),
                )
            }
            _ => None,
        }
    }

    pub(super) fn workspace(&self) -> Traced {
        let unchosen =
            || Traced::opaque("workspace").using(Origin::MadeUp(MadeUp::Workspace).into());
        self.made_up.workspace.map_or_else(unchosen, Traced::scalar)
    }

    /// Returns a root variable with a symbol for all that is made up in it, if anything is.
    pub(super) fn variable(&self, name: &str, value: &Value) -> Option<Traced> {
        if self
            .made_up
            .variables?
            .get(name)
            .is_some_and(|invented| invented.has_same_content(value))
        {
            let origin = Origin::MadeUp(MadeUp::Variable(name.to_owned()));
            return Some(Traced::opaque(("variable", name)).using(origin.into()));
        }
        self.made_up.upstream.filter(|texts| !texts.is_empty())?;
        Some(self.input(name, value)).filter(Traced::has_opaque)
    }

    fn input(&self, name: &str, value: &Value) -> Traced {
        let parts = value.children().map(|(_, part)| self.input(name, part));
        match value.entries() {
            Some(entries) => Traced::object(entries.keys().cloned().zip(parts)),
            None if value.is_collection() => Traced::tuple(parts),
            None => self
                .of_another_root(value, MadeUp::Input(name.to_owned()))
                .unwrap_or_else(|| Traced::from(value)),
        }
    }

    /// Returns the symbol for a text that was made up for another root, or that holds such a one. It
    /// is the same by whichever way the text has come.
    pub(super) fn of_another_root(&self, value: &Value, made_up: MadeUp) -> Option<Traced> {
        let (text, all) = (value.as_str()?, self.made_up.upstream?);
        let holds_one =
            || all.keys().any(|known| known.len() >= SHORTEST_TELLING && text.contains(known));
        let identity = all.get(text).cloned().or_else(|| holds_one().then_some(None))?;
        let symbol = Traced::opaque(("upstream", text)).using(Origin::MadeUp(made_up).into());
        self.define(&symbol, || Meaning::Symbol {
            owner: hash_of(text),
            identifies: identity.is_some(),
            path: identity.unwrap_or_default(),
            text: Some(text.to_owned()),
        });
        Some(symbol)
    }

    pub fn is_made_up(&self, address: &Address, object: &Value, path: &[PathStep]) -> bool {
        (self.made_up.paths)(address, object).iter().any(|own| path.starts_with(&own.0))
    }

    /// Returns a made-up value on which this one rests.
    pub fn made_up_in(&self, value: &Traced) -> Option<MadeUp> {
        value.has_opaque().then(|| self.first_in(&value.all_inputs()))?
    }

    fn first_in(&self, trace: &Trace) -> Option<MadeUp> {
        let origin = trace.0.as_ref()?;
        if let Some((_, known)) = self.found.borrow().get(&Rc::as_ptr(origin)) {
            return known.clone();
        }
        let found = with_stack(|| match &**origin {
            Origin::MadeUp(made_up) => Some(made_up.clone()),
            Origin::Any(all) => all.iter().find_map(|inner| self.first_in(inner)),
            Origin::Through(.., inner) | Origin::Remark(_, inner) => self.first_in(inner),
            _ => None,
        });
        self.found.borrow_mut().insert(Rc::as_ptr(origin), (trace.clone(), found.clone()));
        found
    }
}
