//! Accounts for every edit between a configuration that was applied and one that was planned.
//!
//! An edit is *inert* if it changes nothing that the engine acts on, and *tried* if it reaches an
//! object, a `count` or an output of the plan. It is *open* where the plan cannot be trusted with
//! it, because it meets a made-up value on the way. `differences` compares two symbolic values,
//! `walk` goes over both configurations with it, and `edits` finds the lines. `readers` follows an update
//! that the plan may lack, and `switches` finds inputs for a block that has no instance.

mod blocks;
mod differences;
mod edits;
mod formats;
mod objects;
mod outputs;
mod providers;
mod readers;
mod repetition;
mod walk;

mod switches;

use std::collections::BTreeSet;
use std::rc::Rc;

use tfprobe_config::tree::{BlockAddress, BlockName};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, AttributePath};

pub use self::outputs::{MadeUpOutputs, made_up_outputs};
pub use self::readers::Reader;
pub use self::switches::{OtherValues, Reachability};
use self::walk::Walk;
use crate::objects::Objects;
use crate::provenance::{
    FileRead, MadeUp, MadeUpValues, ModuleInstance, Scope, Symbolic, Symbols, ValueTracer,
};
use crate::source::Sources;
use crate::stack::with_stack;

/// A plan, with the source that it was made from.
#[derive(Clone, Copy)]
pub struct PlannedSide<'a> {
    pub plan: &'a Plan,
    pub sources: &'a Sources<'a>,
}

#[derive(Default)]
pub struct Account {
    pub tried: usize,
    pub inert: usize,
    pub open: Vec<OpenEdit>,
    pub switched_off: Vec<SwitchedOff>,
    /// The resource blocks that have an instance, and the edited defaults that a call leaves in place.
    pub in_use: BTreeSet<SourceBlock>,
    /// What reads an object that the plan leaves alone, and that has an open argument.
    pub readers: Vec<Reader>,
    /// The objects and outputs that differ from their old side whatever the real values are.
    pub surely_changed: BTreeSet<Address>,
}

/// An edit whose effect on one object, output or block the plan does not decide.
#[derive(Clone, Debug)]
pub struct OpenEdit {
    pub address: Address,
    /// The edit's `file:line`.
    pub place: String,
    pub question: OpenQuestion,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OpenQuestion {
    /// Whether this argument changes, of an object that the plan keeps.
    Argument(AttributePath, MadeUp),
    /// Whether the arguments change for which the plan replaces the object. `only` is false if an
    /// unknown argument replaces it too.
    Replacement {
        path: AttributePath,
        made_up: MadeUp,
        only: bool,
    },
    Output(MadeUp),
    /// Which instances the block has.
    Instances(MadeUp),
    /// Whether the block, which has no instance here, really has one.
    Absent(MadeUp),
    /// Whether the object that the plan destroys really exists.
    Present(MadeUp),
    /// Whether the provider still reaches the same account, with this setting changed.
    Provider(String),
}

/// A block of the old source, however often its module is called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceBlock {
    /// The module's folder, from the root module.
    pub folder: String,
    pub name: BlockName,
}

impl SourceBlock {
    fn of(instance: &ModuleInstance, name: BlockName) -> Self {
        Self { folder: instance.module.folder.clone(), name }
    }
}

/// An edited block that the inputs surely leave without an instance, or a variable whose edited
/// default they override.
#[derive(Clone, Debug)]
pub struct SwitchedOff {
    pub block: BlockAddress,
    pub source: SourceBlock,
    pub place: String,
}

impl SwitchedOff {
    fn of(instance: &ModuleInstance, name: &BlockName, place: String) -> Self {
        let source = SourceBlock::of(instance, name.clone());
        Self { block: instance.path.block(name.clone()), source, place }
    }
}

/// Accounts for each edit between the sides. Applying `old` made the state that `new` starts from.
pub fn account(old: PlannedSide, new: PlannedSide, made_up: MadeUpValues) -> Account {
    with_stack(|| {
        let objects = Objects::of(new.plan);
        let applied = objects.as_last_applied_with_reads();
        let symbols = Symbols::new(made_up);
        Walk::run(&symbols, &tracer(old, &applied, &symbols), &tracer(new, &objects, &symbols))
    })
}

/// Says of each block how it could be switched on in `old`. The inputs that may change are those of
/// the root module's call if `is_called`, and else the root module's own.
pub fn reachability(
    (old, new): (PlannedSide, &Plan),
    blocks: &[SwitchedOff],
    is_called: bool,
    other_values: OtherValues,
) -> Vec<Reachability> {
    let applied = Objects::of(new).as_last_applied_with_reads();
    let root = old.sources.load(old.plan);
    let of = |off: &SwitchedOff| {
        let call = off.block.module.0.first().filter(|_| is_called);
        switches::reachability(old, &applied, &root, (off, call.map(String::as_str)), other_values)
    };
    blocks.iter().map(of).collect()
}

/// Returns the paths that a plan's configuration reads with a file function.
pub fn files_read(side: PlannedSide, workspace: &str) -> BTreeSet<FileRead> {
    with_stack(|| {
        let objects = Objects::of(side.plan);
        let symbols =
            Symbols::new(MadeUpValues { workspace: Some(workspace), ..MadeUpValues::NONE });
        let values = tracer(side, &objects, &symbols).in_working_folder();
        evaluate_all(&values, &values.root);
        symbols.reads.take()
    })
}

/// Evaluates all that the engine does in a module and below it.
fn evaluate_all(values: &ValueTracer, instance: &Rc<ModuleInstance>) {
    let scope = Scope::of(instance);
    for (name, block) in &instance.module.blocks {
        values.repetition(block, &scope);
        match name {
            BlockName::Module(call) => {
                for key in values.keys_of(name, block, instance) {
                    evaluate_all(values, &instance.child(call, key.as_ref()));
                }
            }
            BlockName::Resource { .. } => drop(values.whole_resource(name, block, instance)),
            BlockName::Output(_) => {
                drop(block.get("value").map(|value| values.evaluate(value, &scope)))
            }
            _ => {}
        }
    }
}

fn tracer<'a>(
    side: PlannedSide<'a>,
    objects: &'a Objects<'a>,
    symbols: &'a Symbols<'a>,
) -> ValueTracer<'a> {
    let symbolic = Symbolic { symbols, variables: &side.plan.variables, inputs: None };
    ValueTracer::new(objects, side.sources.load(side.plan), side.sources).with_symbols(symbolic)
}
