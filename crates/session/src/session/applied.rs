//! The source from which the state was made, for comparing with the one that is loaded.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tfprobe_config::load::DEFAULT_DATA_FOLDER;
use tfprobe_model::plan::Plan;
use tfprobe_system::error::{Context, Result};
use tfprobe_system::files;
use tfprobe_system::sync::lock;
use walkdir::WalkDir;

use crate::engine::Workspace;
use crate::setup::Setup;
use crate::simulation::leave_out_imports;

/// The last setup with which the engine wrote the state.
pub(super) struct Applied {
    pub setup: Setup,
    /// `None` if a command that plans nothing wrote the state.
    pub plan: Option<Arc<Plan>>,
    /// Where a copy of the source goes once the working copy has another.
    copy: PathBuf,
    is_copied: Mutex<bool>,
}

impl Drop for Applied {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.copy);
    }
}

impl Applied {
    pub fn new(setup: Setup, plan: Option<Arc<Plan>>, session_folder: &Path) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let copy = session_folder.join(format!("applied{}", COUNT.fetch_add(1, Ordering::Relaxed)));
        Self { setup, plan, copy, is_copied: Mutex::new(false) }
    }

    pub fn has_source_of(&self, other: &Setup) -> bool {
        Arc::ptr_eq(&self.setup.configuration, &other.configuration)
    }

    fn root_in_copy(&self) -> PathBuf {
        self.copy.join(self.setup.configuration.root())
    }

    /// Keeps the modules that were fetched for this source, before the engine fetches those of `next`.
    pub fn keep_fetched_modules(&self, workspace: &Workspace, next: &Setup) -> Result<()> {
        let modules = Path::new(DEFAULT_DATA_FOLDER).join("modules");
        let (from, to) = (workspace.root().join(&modules), self.root_in_copy().join(&modules));
        let has_any = self.setup.configuration.requirements.has_remote_modules;
        if !has_any || self.has_source_of(next) || to.exists() {
            return Ok(());
        }
        for entry in WalkDir::new(&from)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
        {
            let place = to.join(entry.path().strip_prefix(&from).unwrap_or(entry.path()));
            if entry.file_type().is_dir() {
                files::create_dir(&place)?;
            } else if entry.path().is_file() {
                std::fs::copy(entry.path(), &place).cannot("copy", entry.path())?;
            }
        }
        Ok(())
    }

    /// Returns a folder that holds the applied root module. `loaded` is in the working copy.
    pub fn root(&self, workspace: &Workspace, loaded: &Setup) -> Result<PathBuf> {
        if self.has_source_of(loaded) {
            return Ok(workspace.root());
        }
        let mut is_copied = lock(&self.is_copied);
        if !*is_copied {
            self.setup.configuration.write_to(&self.copy, None)?;
            // The working copy has none either, if it is simulated.
            if workspace.confinement.is_some() && self.setup.configuration.requirements.has_imports
            {
                leave_out_imports(&self.root_in_copy())?;
            }
            *is_copied = true;
        }
        Ok(self.root_in_copy())
    }
}
