//! A private working copy with a state of its own, an engine and its providers.
//!
//! A caller loads a [`Setup`], plans and applies. [`Session::observe`] records what the engine and
//! the providers did meanwhile. A [`Checkpoint`] saves all that a later plan depends on, and
//! [`Session::plan_each`] makes many plans from one state at the same time.

mod accounts;
mod applied;
mod apply;
mod checkpoint;
mod doubts;
mod faults;
mod files_read;
mod further_plan;
mod lessons;
mod lifetime;
mod load;
mod orphans;
mod outside;
mod ownership;
mod plan;
mod planner;
mod providers;
mod recording;
mod rehearsal;
mod secrets;
mod sharing;
mod simulation;
mod state;
mod teardown;
mod user_code;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tfprobe_model::state::StateFile;
use tfprobe_provider_stub::Stub;

use self::accounts::Accounting;
use self::applied::Applied;
pub use self::checkpoint::Checkpoint;
pub use self::faults::Fault;
use self::files_read::FilesRead;
pub use self::files_read::checksum_of_read;
pub use self::further_plan::FurtherPlan;
pub use self::lifetime::{Ended, Summary};
pub use self::load::UnreadVariable;
use self::orphans::Orphan;
use self::ownership::Ownership;
pub use self::plan::{Audience, TrialPlan};
pub use self::planner::{PlannedVariant, Planner, Variant};
pub use self::providers::Builds;
use self::providers::SessionProviders;
use self::recording::Recorder;
pub use self::recording::Recording;
pub use self::rehearsal::Rehearsal;
pub use self::secrets::KnownSecrets;
pub use self::sharing::CommonWork;
pub(crate) use self::sharing::Handovers;
pub(crate) use self::simulation::SimulatedProvider;
use self::simulation::Simulation;
pub use self::state::Reimported;
use self::user_code::Adaptation;
use crate::cluster::Namespace;
use crate::engine::Workspace;
use crate::lab::Lab;
use crate::logs::SessionLogs;
use crate::providers::ProviderTable;
use crate::setup::{Needs, Setup};

/// See the module's documentation. [`Lab::with_session`] opens one.
pub struct Session<'a> {
    /// Runs the engine directly. Nothing that a caller does through this is recorded or torn down.
    pub workspace: Workspace,
    pub stub: Stub,
    pub namespace: Option<Namespace<'a>>,
    pub secrets: KnownSecrets,
    lab: &'a Lab,
    needs: Needs,
    /// The state after the last command that could change it.
    state: StateFile,
    loaded: Option<Setup>,
    /// Teardown goes back to this setup.
    applied: Option<Arc<Applied>>,
    accounting: Accounting,
    /// `None` unless the session runs a user's own code.
    adaptation: Option<Adaptation>,
    files_read: Mutex<FilesRead>,
    recorder: Recorder,
    ownership: Ownership,
    /// The real objects that no state has, oldest first.
    orphans: Vec<Orphan>,
    providers: SessionProviders,
    provider_table: ProviderTable,
    simulation: Option<Simulation>,
    logs: Option<SessionLogs>,
    folder: PathBuf,
    sockets: PathBuf,
    /// What the user has to know about teardown.
    warnings: Vec<String>,
    /// Whether the engine has the modules and providers of the loaded configuration.
    is_initialised: bool,
}

impl Session<'_> {
    /// The temporary folder that holds everything of this session.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The state after the last command that could change it.
    pub fn state(&self) -> &StateFile {
        &self.state
    }

    /// Returns each text that differs from run to run, with what stands for it in results.
    fn places(&self) -> Vec<(String, &'static str)> {
        let folders = [
            (self.workspace.root(), "<config>"),
            (self.folder.clone(), "<tmp>"),
            (self.sockets.clone(), "<tmp>"),
        ];
        let mut places = folders.map(|(path, name)| (path.display().to_string(), name)).to_vec();
        if let Some(namespace) = &self.namespace {
            places.extend([
                (namespace.name.clone(), "<namespace>"),
                (namespace.cluster.server().to_owned(), "<cluster>"),
            ]);
        }
        places
    }
}
