//! Evaluation in which each made-up value is a symbol: an opaque value that only equals itself.
//!
//! Two expressions that then give the same value do so whatever the real service answers. Where
//! they differ in a symbol, the engine's plan shows only one of the ways in which it could go.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use tfprobe_config::syntax::Operator;
use tfprobe_config::tree::{BlockName, Definition, ModulePath};
use tfprobe_model::{Address, AttributePath, Key, PathStep, Value};

use super::file_read::FileRead;
use super::scope::Scope;
use super::trace::{Origin, Trace};
use super::traced::{Shape, Traced};
use super::tracer::ValueTracer;
use crate::hash::hash_of;
use crate::objects::ObjectId;
use crate::stack::with_stack;

/// No two living objects of one type have the same value for one of these attributes.
const IDENTIFYING: [&str; 9] =
    ["id", "arn", "self_link", "name", "email", "member", "unique_id", "key_id", "bucket"];

/// A longer slice of a made-up list is not spelt out.
const MAX_SLICE: usize = 1_000;

/// A value that the trial had, and that reality need not have.
#[derive(Clone, Debug, PartialEq)]
pub enum MadeUp {
    /// An invented or a mocked attribute.
    Attribute(Address, AttributePath),
    /// `terraform.workspace`, where nobody has chosen one.
    Workspace,
}

impl std::fmt::Display for MadeUp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Attribute(address, path) => write!(f, "{address}.{path}"),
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
    /// The accounts and regions that were made up. Each is the same in all objects of a provider.
    pub assumed: &'a [String],
    /// `None` if nobody has chosen the workspace.
    pub workspace: Option<&'a str>,
}

impl MadeUpValues<'_> {
    pub const NONE: Self = Self { paths: &|_, _| Vec::new(), assumed: &[], workspace: None };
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
    made_up: MadeUpValues<'a>,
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

    fn define(&self, value: &Traced, meaning: impl FnOnce() -> Meaning) {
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

/// One object, while its attributes are being turned into symbols.
struct SymbolicObject<'a> {
    symbols: &'a Symbols<'a>,
    id: ObjectId,
    address: &'a Address,
    /// A data source goes by its query, so that a renamed one gives the same and an edited one does not.
    owner: u64,
    /// The `provider` argument, as it is written.
    provider: Option<&'a str>,
    made_up: Vec<AttributePath>,
}

impl SymbolicObject<'_> {
    /// `given` is what the configuration gives for this part.
    fn part(&self, value: &Value, path: &[PathStep], given: Option<Traced>) -> Traced {
        let owned = || AttributePath(path.to_vec());
        if value.is_unknown() {
            return Traced::unknown(
                Origin::Attribute(self.id, owned()).into(),
                self.symbol(value, path),
            );
        }
        let given = given.filter(|given| given.has_opaque() && !given.is_unknown());
        let is_one_block = |given: &Traced| {
            given.collection().is_some_and(|all| {
                all.has_keys()
                    || given.child(&PathStep::Index(0)).collection().is_some() && all.len() == 1
            })
        };
        match &given {
            Some(given) if !is_one_block(given) => return given.clone(),
            None if self.made_up.iter().any(|own| own.0 == path) => {
                return self.symbol(value, path);
            }
            None if !value.has_unknown()
                && !self.made_up.iter().any(|own| own.0.starts_with(path)) =>
            {
                return Traced::from(value).untyped(true);
            }
            _ => {}
        }
        let child = |(step, part): (PathStep, &Value)| {
            let given = given.as_ref().map(|given| given.child(&step));
            self.part(part, &[path, &[step]].concat(), given)
        };
        let parts = value.children().map(child);
        match value.entries() {
            Some(entries) => Traced::object(entries.keys().cloned().zip(parts)).untyped(true),
            None if value.is_collection() => Traced::tuple(parts).untyped(true),
            None => Traced::from(value),
        }
    }

    fn symbol(&self, value: &Value, path: &[PathStep]) -> Traced {
        let path = AttributePath(path.to_vec());
        let made_up = MadeUp::Attribute(self.address.clone(), path.clone());
        let assumed = self.symbols.made_up.assumed.iter().find(|text| value.as_str() == Some(text));
        let symbol = match assumed {
            Some(text) => Traced::opaque((text, self.provider)),
            None if self.address.is_managed() => Traced::opaque((self.owner, path.to_string())),
            // The same query gives another result once a program or a provider block is edited.
            None => Traced::opaque((self.owner, path.to_string(), value.to_string())),
        };
        let symbol = symbol.using(Origin::MadeUp(made_up).into());
        self.define(&symbol, value, path);
        symbol
    }

    fn define(&self, symbol: &Traced, value: &Value, path: AttributePath) {
        for (step, part) in value.children() {
            let inner = AttributePath([&path.0[..], std::slice::from_ref(&step)].concat());
            self.define(&symbol.child(&step), part, inner);
        }
        let identifies =
            self.address.is_managed() && IDENTIFYING.contains(&path.to_string().as_str());
        let text = value.as_str().map(str::to_owned);
        self.symbols.define(symbol, || Meaning::Symbol {
            owner: self.owner,
            path,
            identifies,
            text,
        });
    }
}

/// Returns the attributes that repeat an argument which rests on a made-up value, as a bucket's `id`
/// and `arn` repeat its name.
fn echoes(
    object: &Value,
    arguments: &BTreeMap<String, Traced>,
    made_up: &[AttributePath],
    owner: u64,
) -> Vec<(String, Traced)> {
    let text_of = |name: &str| object.get(name)?.as_str().filter(|text| !text.is_empty());
    let opaque = arguments.iter().filter(|(_, given)| given.is_opaque());
    let opaque = Vec::from_iter(opaque.filter_map(|(name, given)| Some((text_of(name)?, given))));
    let echo = |name: &String| {
        let own = text_of(name).filter(|_| !arguments.contains_key(name))?;
        let (text, given) = opaque
            .iter()
            .filter(|(text, _)| own.contains(text))
            .max_by_key(|(text, _)| text.len())?;
        let is_made_up = made_up.iter().any(|path| path.0 == [PathStep::Key(name.clone())]);
        let echoed = match own == *text {
            true => (*given).clone(),
            false => Traced::opaque((owner, name)).using(given.all_inputs()),
        };
        (!is_made_up).then(|| (name.clone(), echoed))
    };
    object.entries().into_iter().flat_map(|entries| entries.keys()).filter_map(echo).collect()
}

impl ValueTracer<'_> {
    /// Returns the scope of an instance's arguments.
    pub fn scope_of(&self, block: &Definition, address: &Address) -> Scope {
        self.enter(block, address.key(), &Scope::of(&self.instance_of(address)))
    }

    /// Returns an object's attributes, with a symbol for each that is or holds a made-up value.
    pub(super) fn symbolic_object(
        &self,
        symbols: &Symbols,
        id: ObjectId,
        block: &Definition,
    ) -> Traced {
        let (address, value) = (&self.objects[id].address, self.objects[id].sides.planned);
        let scope = self.scope_of(block, address);
        let settings = block
            .settings()
            .map(|(name, written)| (name.clone(), self.argument(id, written, &scope)));
        let mut arguments = BTreeMap::from_iter(settings.filter(|(_, given)| !given.is_null()));
        let query = Traced::object(arguments.clone());
        let provider = block
            .get("provider")
            .and_then(|written| written.span.text().split_whitespace().next_back());
        let owner = match address.is_managed() {
            true => hash_of(id),
            false => hash_of((address.type_name(), provider, query.fingerprint())),
        };
        let made_up = (symbols.made_up.paths)(address, value);

        if address.type_name() == "terraform_data" {
            arguments
                .extend(arguments.get("input").cloned().map(|input| ("output".to_owned(), input)));
        } else if let Some(found) = self.looked_up(id) {
            arguments.extend(found);
        } else if !address.is_managed()
            && made_up.is_empty()
            && symbols.made_up_in(&query).is_some()
        {
            for name in value.entries().into_iter().flat_map(|entries| entries.keys()) {
                let computed = Traced::opaque((owner, name)).using(query.all_inputs());
                symbols.define(&computed, || Meaning::Computed(query.clone()));
                arguments.entry(name.clone()).or_insert(computed);
            }
        }
        arguments.extend(echoes(value, &arguments, &made_up, owner));
        let is_own = |path: &AttributePath| !matches!(&path.0[..], [PathStep::Key(name)] if arguments.get(name).is_some_and(|given| given.as_scalar().is_some()));
        let made_up = made_up.into_iter().filter(is_own).collect();
        SymbolicObject { symbols, id, address, owner, provider, made_up }.part(
            value,
            &[],
            Some(Traced::object(arguments)),
        )
    }

    /// Returns what a data source has from the managed object that it found, if it found one.
    fn looked_up(&self, id: ObjectId) -> Option<Vec<(String, Traced)>> {
        let lookup = &self.objects[id];
        let result = lookup.sides.planned;
        let found_id = result.get("id").filter(|_| !lookup.address.is_managed())?.as_str()?;
        let object = self.objects.all.iter().find(|object| {
            object.address.is_managed()
                && object.address.type_name() == lookup.address.type_name()
                && object.sides.planned.get("id").and_then(Value::as_str) == Some(found_id)
        })?;
        let instance = self.instance_of(&object.address);
        let block = instance.module.block_of(&object.address)?;
        let all = self.whole_resource(&BlockName::of(&object.address), block, &instance);
        let whole = match object.address.key() {
            Some(Key::Index(index)) => all.child(&PathStep::Index(*index as usize)),
            Some(Key::Name(name)) => all.child(&PathStep::Key(name.clone())),
            Some(Key::Any) | None => all,
        };
        let shared = result.entries()?.iter().filter(|(name, value)| {
            object.sides.planned.get(name).is_some_and(|own| own.has_same_content(value))
        });
        let attribute =
            |(name, _): (&String, _)| (name.clone(), whole.child(&PathStep::Key(name.clone())));
        Some(shared.map(attribute).filter(|(_, value)| !value.is_failed()).collect())
    }
}
