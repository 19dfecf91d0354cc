//! Applies the saved plan.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tfprobe_config::load::{is_module_file, module_file_paths};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, Address};
use tfprobe_results::Phase;
use tfprobe_system::error::{Context, Error, Result};

use super::Session;
use super::applied::Applied;
use crate::engine::CommandOutput;

/// A root module's source files. Some roots write their own `backend.tf`, with a `local_file`.
struct RootSource {
    folder: PathBuf,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl RootSource {
    fn of(folder: PathBuf) -> Result<Self> {
        let paths = module_file_paths(&folder, is_module_file).map_err(Error::new)?;
        let read = |path: PathBuf| Some((path.clone(), std::fs::read(path).ok()?));
        Ok(Self { files: paths.into_values().filter_map(read).collect(), folder })
    }

    fn restore(self) -> Result<()> {
        let now = Self::of(self.folder)?.files;
        for added in now.keys().filter(|path| !self.files.contains_key(*path)) {
            std::fs::remove_file(added).cannot("remove", added)?;
        }
        let mut changed = self.files.iter().filter(|(path, bytes)| now.get(*path) != Some(bytes));
        changed.try_for_each(|(path, bytes)| std::fs::write(path, bytes).cannot("write", path))
    }
}

impl Session<'_> {
    /// Applies the saved plan, unless it destroys an object that was imported from outside the
    /// session. Returns whether the engine succeeded.
    pub fn apply(&mut self) -> Result<bool> {
        self.apply_with(&|_, _| false, |_, _| Ok(()))
    }

    /// Applies the saved plan, in which an imported object may go if `may_destroy` agrees.
    /// `alongside` runs on another thread meanwhile, with a flag that is set when the engine has
    /// ended.
    pub fn apply_with(
        &mut self,
        may_destroy: &dyn Fn(&Address, Action) -> bool,
        alongside: impl FnOnce(&Self, &AtomicBool) -> Result<()> + Send,
    ) -> Result<bool> {
        let planned = self.recorder.planned()?;
        self.check_simulated_files(&planned.plan)?;
        self.ownership.check_spares_imports(&planned.observed, &self.state, may_destroy)?;
        self.ownership.before_apply(&planned.observed);
        self.note_real_objects(&planned.plan)?;
        self.accept_loaded(Some(self.recorder.planned()?.plan.clone()));

        let armed = self.arm_faults(Phase::Apply);
        let has_faults = armed.is_some();
        let source =
            self.adaptation.as_ref().map(|_| RootSource::of(self.workspace.root())).transpose()?;
        let output = self.run_apply(alongside).map_err(|error| self.note_broken_apply(error));
        source.map(RootSource::restore).transpose()?;
        let relayed = self.providers.served.take_calls();
        if has_faults {
            self.note_orphans(&relayed, &self.workspace.state().unwrap_or_default());
        }
        self.disarm_faults(armed, Phase::Apply, output.as_ref().ok())?;
        let output = output?;
        self.ownership.after_apply(&output, &self.workspace.state()?);
        if let Some(planned) = &mut self.recorder.planned {
            planned.was_applied = true;
        }
        Ok(self.record_with(Phase::Apply, output, relayed))
    }

    /// Notes that the loaded setup is about to write the state, so that teardown goes back to it.
    pub(super) fn accept_loaded(&mut self, plan: Option<Arc<Plan>>) {
        self.applied =
            self.loaded.clone().map(|setup| Arc::new(Applied::new(setup, plan, &self.folder)));
        self.providers.accept();
    }

    fn run_apply(
        &self,
        alongside: impl FnOnce(&Self, &AtomicBool) -> Result<()> + Send,
    ) -> Result<CommandOutput> {
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let beside = scope.spawn(|| alongside(self, &is_over));
            let output = self.workspace.apply();
            is_over.store(true, Ordering::SeqCst);
            let done_beside =
                beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let output = output?;
            done_beside.map(|()| output)
        })
    }
}
