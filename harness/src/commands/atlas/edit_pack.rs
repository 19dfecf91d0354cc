//! The cells of one refactoring: its object is created once, and planned once for each block.

use tfprobe_provider_stub::Stub;
use tfprobe_results::{Combination, Severity};
use tfprobe_session::engine::{Engine, PlanOptions, Ran, Workspace};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;
use tfprobe_system::process::{Deadline, Scratch};

use super::cells::refactoring::{self, source};
use super::cells::{Cell, Observed, PlannedEntry};
use crate::scenario::discover;
use crate::scenario::run::{DEFAULT_TIMEOUT, Runner};

pub(super) struct EditPack<'a> {
    pub engine: &'a Engine,
    /// They have one edit, and there is at least one.
    pub cells: Vec<refactoring::Cell>,
}

impl EditPack<'_> {
    /// Hands over each cell as soon as it is known.
    pub fn run(
        &self,
        runner: &Runner,
        mut record: impl FnMut(Vec<(Cell, Observed)>) -> Result<()>,
    ) -> Result<()> {
        let (mut scratch, edit) = (runner.scratch_workspace(self.engine)?, self.cells[0].edit);
        scratch.workspace.favour_throughput();
        if source::new_type(edit).is_some() {
            declare_types(&scratch.stub, Cell::Refactoring(self.cells[0]))?;
        }
        scratch.workspace.set_variables(&Default::default())?;
        if write(&scratch.workspace, &source::before(edit))? {
            scratch.workspace.get()?.or_error()?;
        }
        scratch.workspace.apply_directly()?.or_error()?;
        let state = scratch.workspace.save_state()?;
        scratch.workspace.restore_state(&state, |address| address.name() != source::TWIN)?;

        // The blocks change no module, so the first `get` that succeeds serves them all.
        let mut has_modules = false;
        for cell in &self.cells {
            scratch.workspace.deadline = Deadline::after(DEFAULT_TIMEOUT);
            let observed = observe(&scratch.workspace, *cell, &mut has_modules);
            let cell = Cell::Refactoring(*cell);
            let observed = observed
                .map_err(|error| error.context(format_args!("{cell} on {}", self.engine.id)))?;
            scratch.stub.fault().map_or(Ok(()), |fault| Err(Error::new(fault)))?;
            record(vec![(cell, observed)])?;
        }
        Ok(())
    }
}

/// Gives the stub the types that the cell's scenario declares.
fn declare_types(stub: &Stub, cell: Cell) -> Result<()> {
    let scratch = Scratch::new()?;
    let folder = scratch.path().join("cell");
    cell.write_scenario(&folder)?;
    let steps = discover(&[folder])?[0].steps(&Combination::new(), None)?;
    stub.declare(&steps[0].declarations);
    Ok(())
}

/// Returns whether they call a module.
fn write(workspace: &Workspace, all: &[(String, String)]) -> Result<bool> {
    all.iter().try_for_each(|(path, text)| files::write(&workspace.root().join(path), text))?;
    Ok(all.len() > 1)
}

fn observe(
    workspace: &Workspace,
    cell: refactoring::Cell,
    has_modules: &mut bool,
) -> Result<Observed> {
    let refused = |ran: Ran| {
        let errors = ran.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        Ok(Observed::refused(errors.map(|it| it.summary.as_str())))
    };
    if write(workspace, &source::after(cell))? && !*has_modules {
        let fetched = workspace.get()?;
        if !fetched.succeeded {
            return refused(fetched);
        }
        *has_modules = true;
    }
    let planned = workspace.plan(&PlanOptions::default())?;
    if !planned.succeeded {
        return refused(planned);
    }
    let changes = workspace.show_plan()?.or_error()?.shown_plan()?.resource_changes;
    Observed::refactored(&Vec::from_iter(changes.iter().map(|it| PlannedEntry {
        action: it.change.action,
        is_moved: it.previous_address.as_ref().is_some_and(|old| *old != it.address),
        is_imported: it.change.is_import,
    })))
}
