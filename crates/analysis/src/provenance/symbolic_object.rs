//! Turns the made-up attributes of an object into symbols.

use std::collections::BTreeMap;

use tfprobe_config::tree::{BlockName, Definition};
use tfprobe_model::{Address, AttributePath, Key, PathStep, Value};

use super::scope::Scope;
use super::symbols::{MadeUp, Meaning, Symbols};
use super::trace::Origin;
use super::traced::Traced;
use super::tracer::ValueTracer;
use crate::hash::hash_of;
use crate::objects::ObjectId;

/// No two living objects of one type have the same value for one of these attributes.
const IDENTIFYING: [&str; 9] =
    ["id", "arn", "self_link", "name", "email", "member", "unique_id", "key_id", "bucket"];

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
        if !self.address.is_managed()
            && let Some(symbol) = self.symbols.of_another_root(value, made_up.clone())
        {
            return symbol;
        }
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
        let is_own = |path: &AttributePath| match &path.0[..] {
            [PathStep::Key(name)] => arguments.get(name).and_then(Traced::as_scalar).is_none(),
            _ => true,
        };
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
        if lookup.address.is_managed() {
            return None;
        }
        let result = lookup.sides.planned;
        let found_id = result.get("id")?.as_str()?;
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
