//! The state of a walk over both configurations. `objects`, `blocks` and `providers` add its rules.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::{BlockAddress, Definition, IGNORE_CHANGES, Traversal};
use tfprobe_model::{Address, AttributePath, PathStep, Value};

use super::differences::{Difference, DifferenceKind, differences};
use super::edits::Edits;
use super::readers::readers_of;
use super::{Account, OpenEdit, OpenQuestion};
use crate::provenance::{ModuleInstance, Scope, Symbols, Traced, ValueTracer};

pub(super) struct Walk<'a> {
    pub symbols: &'a Symbols<'a>,
    pub old: &'a ValueTracer<'a>,
    pub new: &'a ValueTracer<'a>,
    pub edits: Edits<'a>,
    pub account: Account,
    /// The arguments of each block that differ in some instance.
    pub differing: HashMap<BlockAddress, HashSet<String>>,
    /// The blocks of the objects that the plan leaves alone, although an argument may really change.
    pub maybe_updated: HashSet<BlockAddress>,
}

fn ignores(block: &Definition, path: &AttributePath) -> bool {
    let entries = block.listed(IGNORE_CHANGES).iter().filter_map(Traversal::of);
    entries.filter(|entry| entry.steps.len() <= path.0.len()).any(|entry| entry.covers(&path.0))
}

/// Returns the name of the argument in which a path starts.
pub(super) fn argument_of(path: &AttributePath) -> &str {
    match path.0.first() {
        Some(PathStep::Key(name)) => name,
        _ => "",
    }
}

/// Returns the scope of an instance of which nothing is known.
fn any_instance(module: &Rc<ModuleInstance>) -> Scope {
    ["count", "each"]
        .into_iter()
        .fold(Scope::of(module), |scope, name| scope.with(name, Traced::opaque(name)))
}

impl<'a> Walk<'a> {
    pub fn run(
        symbols: &'a Symbols<'a>,
        old: &'a ValueTracer<'a>,
        new: &'a ValueTracer<'a>,
    ) -> Account {
        let edits = Edits::between(
            (&old.root.module, old.root_variables()),
            (&new.root.module, new.root_variables()),
        );
        let (account, differing, maybe_updated) = Default::default();
        let mut walk = Self { symbols, old, new, edits, account, differing, maybe_updated };
        (0..new.objects.all.len()).for_each(|id| walk.object(id));
        walk.root_module();

        let Self { edits, mut account, maybe_updated, .. } = walk;
        let mut listed = HashSet::new();
        account.switched_off.retain(|off| {
            !account.in_use.contains(&off.source) && listed.insert(off.block.clone())
        });
        account.readers = readers_of(&edits.graph, &maybe_updated);
        (account.tried, account.inert) = edits.counts();
        account
    }

    pub fn note(&mut self, address: &Address, place: String, question: OpenQuestion) {
        self.account.open.push(OpenEdit { address: address.clone(), place, question });
    }

    /// Compares each argument of an old and a new block. `evaluate` gets the side, 0 or 1, and the argument.
    pub fn compare(
        &self,
        blocks: [&Definition; 2],
        evaluate: impl Fn(usize, &Rc<Expression>) -> Traced,
    ) -> Vec<Difference> {
        let names = blocks.iter().flat_map(|block| block.settings()).map(|(name, _)| name);
        let mut found = Vec::new();
        for name in BTreeSet::from_iter(names) {
            let [old, new] = [0, 1].map(|side| match blocks[side].get(name) {
                Some(written) => evaluate(side, written),
                None => Traced::scalar(Value::NULL),
            });
            let path = AttributePath(vec![PathStep::Key(name.clone())]);
            let is_no_longer_ignored = ignores(blocks[0], &path) && !ignores(blocks[1], &path);
            match self.symbols.made_up_in(&new) {
                // The real value may have moved on since the object was made.
                Some(made_up) if is_no_longer_ignored => {
                    found.push(Difference { path, kind: DifferenceKind::Open(made_up) })
                }
                _ => found.extend(differences(self.symbols, &old, &new, &path.0)),
            }
        }
        found.retain(|difference| !ignores(blocks[1], &difference.path));
        found
    }

    /// Returns the paths at which two blocks may differ for an instance that the plan does not have.
    pub fn compare_any_instance(
        &self,
        blocks: [&Definition; 2],
        modules: [&Rc<ModuleInstance>; 2],
    ) -> Vec<AttributePath> {
        let tracers = [self.old, self.new];
        let scopes = modules.map(any_instance);
        let found = self.compare(blocks, |side, written| {
            tracers[side].evaluate_planned(written, &scopes[side])
        });
        let known =
            found.into_iter().filter(|difference| difference.kind != DifferenceKind::Unknown);
        known.map(|difference| difference.path).collect()
    }
}
