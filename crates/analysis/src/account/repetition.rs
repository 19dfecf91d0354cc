//! The argument that decides which instances a block has.

use std::rc::Rc;

use tfprobe_config::syntax::Operator;
use tfprobe_config::tree::{Definition, ENABLED};

use crate::hash::hash_of;
use crate::provenance::{MadeUp, Meaning, ModuleInstance, Scope, Symbols, Traced, ValueTracer};

/// A block's `count`, `for_each` or `enabled`.
pub(super) struct Repetition {
    pub argument: &'static str,
    pub value: Traced,
}

impl Repetition {
    pub fn of(
        values: &ValueTracer,
        block: &Definition,
        module: &Rc<ModuleInstance>,
    ) -> Option<Self> {
        let scope = Scope::of(module);
        let (argument, value) = match block.repetition() {
            Some((argument, _)) => (argument, values.repetition(block, &scope)?),
            None => (ENABLED, values.enabled(block, &scope)?),
        };
        Some(Self { argument, value: value.if_unchanged() })
    }

    pub fn is_surely_off(&self) -> bool {
        self.value.to_index() == Some(0)
            || self.value.to_bool() == Some(false)
            || self.value.collection().is_some_and(|all| all.len() == 0)
    }

    /// Returns a made-up value that has a say in which instances there are.
    pub fn rests_on(&self, symbols: &Symbols) -> Option<MadeUp> {
        if self.value.is_opaque() { symbols.made_up_in(&self.value) } else { None }
    }

    /// Whether the argument may really give no instance, as `flag ? 1 : 0` may. A list that a service
    /// returns is taken to have an item.
    pub fn is_a_choice(&self, symbols: &Symbols) -> bool {
        self.argument == ENABLED
            || matches!(
                symbols.meaning(&self.value),
                Some(Meaning::Operation(Operator::Conditional, _))
            )
    }

    /// Returns a fingerprint of the keys. For a loop it covers the items too, unless the block has
    /// instances, whose arguments already show a difference in those items.
    pub fn keys(&self, symbols: &Symbols, has_instances: bool) -> u64 {
        match (self.value.collection(), symbols.meaning(&self.value)) {
            (Some(all), _) => hash_of(&all.keys),
            (_, Some(Meaning::Loop { keys, .. })) if has_instances => keys,
            _ => self.value.fingerprint(),
        }
    }
}

/// Whether the new side has every instance of the old one, whatever is made up. The engine moves a
/// resource between no key and the index 0 by itself, but not a module.
pub(super) fn only_grows(
    symbols: &Symbols,
    both: [Option<&Repetition>; 2],
    is_a_resource: bool,
) -> bool {
    let [old, new] =
        both.map(|side| side.map_or(Some(vec![1]), |count| possible_counts(symbols, &count.value)));
    (is_a_resource || both[0].is_some() == both[1].is_some())
        && old.zip(new).is_some_and(|(old, new)| old.iter().max() <= new.iter().min())
}

/// Returns each number that a `count` could give, if those are few and known.
fn possible_counts(symbols: &Symbols, count: &Traced) -> Option<Vec<usize>> {
    match symbols.meaning(count) {
        Some(Meaning::Operation(Operator::Conditional, operands)) => {
            let each = operands[1..].iter().map(|result| possible_counts(symbols, result));
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        }
        _ => Some(vec![count.to_index()?]),
    }
}
