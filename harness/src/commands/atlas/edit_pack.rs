//! The cells of one refactoring: its object is created once, and planned once for each block.

use tfprobe_provider_stub::Stub;
use tfprobe_results::{Combination, Severity};
use tfprobe_session::engine::{CommandOutput, Engine, PlanOptions, Workspace};
use tfprobe_session::{DEFAULT_TIMEOUT, Session};
use tfprobe_system::error::Result;
use tfprobe_system::files;
use tfprobe_system::process::{Deadline, Scratch};

use super::cells::refactoring::{self, source};
use super::cells::{Cell, Observed, PlannedEntry};
use crate::scenario::discover;

pub(super) struct EditPack<'a> {
    pub engine: &'a Engine,
    /// Never empty. All cells test the same edit.
    pub cells: Vec<refactoring::Cell>,
}

impl EditPack<'_> {
    /// Hands over each cell as soon as it is known.
    pub fn run(
        &self,
        session: &mut Session,
        mut record: impl FnMut(Vec<(Cell, Observed)>) -> Result<()>,
    ) -> Result<()> {
        let edit = self.cells[0].edit;
        session.workspace.favour_throughput();
        if source::new_type(edit).is_some() {
            declare_types(&session.stub, Cell::Refactoring(self.cells[0]))?;
        }
        session.workspace.set_variables(&Default::default())?;
        if write(&session.workspace, &source::before(edit))? {
            session.workspace.get()?.or_error()?;
        }
        session.workspace.apply_directly()?.or_error()?;
        session.restore_only(&session.checkpoint()?, |address| address.name() != source::TWIN)?;

        // The blocks change no module, so the first `get` that succeeds serves them all.
        let mut has_modules = false;
        for cell in &self.cells {
            session.workspace.deadline = Deadline::after(DEFAULT_TIMEOUT);
            let observed = observe(&session.workspace, *cell, &mut has_modules);
            let cell = Cell::Refactoring(*cell);
            let observed = observed
                .map_err(|error| error.context(format_args!("{cell} on {}", self.engine.id)))?;
            session.check_health()?;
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
    stub.declare(&steps[0].setup.declarations);
    Ok(())
}

/// Writes the files of a configuration, and returns whether it calls a module.
fn write(workspace: &Workspace, all: &[(String, String)]) -> Result<bool> {
    all.iter().try_for_each(|(path, text)| files::write(&workspace.root().join(path), text))?;
    Ok(all.len() > 1)
}

fn observe(
    workspace: &Workspace,
    cell: refactoring::Cell,
    has_modules: &mut bool,
) -> Result<Observed> {
    let refused = |ran: CommandOutput| {
        let errors = ran.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        Ok(Observed::refused(errors.map(|error| error.summary.as_str())))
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
    Observed::refactored(&Vec::from_iter(changes.iter().map(|entry| PlannedEntry {
        action: entry.change.action,
        is_moved: entry.previous_address.as_ref().is_some_and(|old| *old != entry.address),
        is_imported: entry.change.is_import,
    })))
}
