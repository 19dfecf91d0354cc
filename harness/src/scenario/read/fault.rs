//! `fault` blocks.

use tfprobe_config::syntax::Block;
use tfprobe_model::{Address, FaultKind, Word};
use tfprobe_results::{Operation, StepCommand};
use tfprobe_session::Fault;
use tfprobe_system::error::Result;

use super::reader::Reader;
use super::step::Step;

pub(super) const KEYS: [&str; 3] = ["when", "on", "with"];
const CALLS: [Operation; 4] =
    [Operation::Create, Operation::Update, Operation::Delete, Operation::Read];

/// Reads a block of this step.
pub(super) fn read(reader: &Reader, block: &Block, step: &Step) -> Result<Fault> {
    let label = reader.label(block, "stub_resource.db")?;
    let address: Address = label.parse()?;
    if address.is_module() {
        return Err(label.error("a fault is for one instance, and this is a module"));
    }
    let written = reader.required("on")?;
    let on = Operation::from_word(written.str()?)
        .filter(|operation| CALLS.contains(operation))
        .ok_or_else(|| written.unknown_word("a call that can fail", CALLS.map(Operation::word)))?;
    if on.writes() && !address.is_managed() {
        return Err(written.error("a data source is only read"));
    }
    if on.writes() && !step.can_write() {
        let command = if step.command == StepCommand::Plan { "plans" } else { "refreshes" };
        return Err(written.error(format!("this step only {command}, so it makes no {on}")));
    }
    if step.faults.iter().any(|earlier| earlier.address == address && earlier.on == on) {
        return Err(reader.error(format!("the {on} of {address} already has a fault in this step")));
    }
    let with = reader.optional("with", |item| item.word("a way to fail"))?;
    Ok(Fault { address, on, with: with.unwrap_or(FaultKind::Error) })
}
