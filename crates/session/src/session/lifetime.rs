//! Opens a session, lends it to its caller, and closes it whatever happens.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use tfprobe_model::state::StateFile;
use tfprobe_results::{ClusterInfo, Redactor, Simulated};
use tfprobe_system::error::{Error, Result};
use tfprobe_system::process::Deadline;
use tfprobe_system::sync::lock;

use super::ownership::Ownership;
use super::providers::SessionProviders;
use super::recording::Recorder;
use super::{Builds, KnownSecrets, Session};
use crate::cluster::Namespace;
use crate::engine::{Engine, Workspace};
use crate::lab::Lab;
use crate::logs::SessionLogs;
use crate::providers::ProviderTable;
use crate::setup::{ClusterNeed, Needs};

/// A session that has been closed.
pub struct Ended<T> {
    /// What the caller's work returned, or why the session could not open.
    pub result: Result<T>,
    /// Whether all that the session made was destroyed, and its logs were written.
    pub teardown: Result<()>,
    pub summary: Summary,
}

impl<T> Ended<T> {
    /// An error of the work wins over one of teardown.
    pub fn into_result(self) -> Result<T> {
        let value = self.result?;
        self.teardown.map(|()| value)
    }
}

/// What a session ran with. Nothing in it has been redacted.
#[derive(Default)]
pub struct Summary {
    pub cluster: Option<ClusterInfo>,
    /// The real providers of each setup that was loaded, in order.
    pub builds: Vec<Builds>,
    pub simulated: Option<Simulated>,
    /// The checksum of each path or pattern that was read outside a configuration's folder.
    pub files_read: std::collections::BTreeMap<String, String>,
    pub warnings: Vec<String>,
    /// How long the session ran, without the time that it waited for its turn.
    pub took: Duration,
    pub secrets: KnownSecrets,
    places: Vec<(String, &'static str)>,
}

impl Summary {
    /// The summary of a session that never opened.
    pub fn unopened(secrets: KnownSecrets) -> Self {
        Self { secrets, ..Self::default() }
    }

    /// Hides the secrets, and the folders and names that differ from run to run.
    pub fn redactor(&self) -> Redactor {
        Redactor::new(&self.secrets.met, self.places.clone())
    }
}

/// A panic ends only the session in which it happened.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::new("tfprobe panicked, which is a bug; the message is on standard error"))
    })
}

impl Lab {
    /// Runs `work` in a new session, and then destroys what it created. `name` is what messages and
    /// the folder of its logs call the session, and `secrets` are those known beforehand.
    pub fn with_session<T>(
        &self,
        name: &str,
        engine: &Engine,
        needs: &Needs,
        secrets: KnownSecrets,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Ended<T> {
        let _shared = (needs.cluster == ClusterNeed::Shared)
            .then(|| self.cluster_lock.read().unwrap_or_else(PoisonError::into_inner));
        let _alone = (needs.cluster == ClusterNeed::Exclusive)
            .then(|| self.cluster_lock.write().unwrap_or_else(PoisonError::into_inner));
        let _turn = (!self.options.attachments.0.is_empty()).then(|| lock(&self.attachment_lock));
        let started = Instant::now();

        let mut summary = Summary::unopened(secrets);
        for scratch in [&self.scratch, &self.sockets] {
            summary.places.push((scratch.path().display().to_string(), "<tmp>"));
        }
        let mut session =
            match without_panic(|| Session::open(self, engine, needs, &summary.secrets)) {
                Ok(session) => session,
                Err(error) => return Ended { result: Err(error), teardown: Ok(()), summary },
            };
        summary.places.extend(session.places());
        let result = without_panic(|| work(&mut session));
        if result.is_ok() {
            session.warn_of_unused_attachments();
        }
        // Only now is it known where the configuration has put its root module.
        summary.places.extend(session.places());
        session.keep_secrets_whole();
        let teardown = without_panic(|| session.close(name));
        let logged = session.publish_logs(name);
        session.summarise(&mut summary);
        summary.took = started.elapsed();
        Ended { result, teardown: teardown.and(logged), summary }
    }
}

impl<'a> Session<'a> {
    fn open(lab: &'a Lab, engine: &Engine, needs: &Needs, secrets: &KnownSecrets) -> Result<Self> {
        let cluster = (needs.cluster != ClusterNeed::None).then(|| lab.cluster()).transpose()?;
        let deadline = Deadline::after(lab.options.timeout);
        let (folder, sockets) = lab.new_folders()?;
        let is_exclusive = needs.cluster == ClusterNeed::Exclusive;
        let namespace = cluster
            .map(|cluster| Namespace::create(cluster, is_exclusive, &deadline))
            .transpose()?;
        let kubeconfig = namespace.as_ref().map(Namespace::kubeconfig);
        let access = kubeconfig.as_deref().zip(namespace.as_ref().map(|it| it.name.as_str()));
        let mut workspace =
            Workspace::create(engine.clone(), deadline, &folder, &sockets, access, &lab.passed)?;
        workspace.select(needs.workspace.as_ref().unwrap_or(&lab.options.workspace).clone());

        let mut logs = None;
        if let Some(options) = &lab.options.logs {
            let created =
                logs.insert(SessionLogs::create(folder.with_extension("logs"), options.level)?);
            workspace.log_to(&created.of_engine(), &created.level.to_string());
        }
        let scope = namespace.as_ref().map(|namespace| namespace.scope.clone());
        let stub = lab.serve_stub(&sockets, scope)?;
        let provider_table = ProviderTable::default();
        workspace.attach_stub(&stub.reattach_entry(), &provider_table.stubs());
        let mut secrets = secrets.clone();
        if let Some(namespace) = &namespace {
            secrets.met.extend(namespace.cluster.secrets());
        }

        let mut session = Self {
            workspace,
            stub,
            namespace,
            secrets,
            lab,
            needs: needs.clone(),
            state: StateFile::default(),
            loaded: None,
            applied: None,
            accounting: Default::default(),
            adaptation: None,
            files_read: Default::default(),
            recorder: Recorder::start(),
            ownership: Ownership::default(),
            orphans: Vec::new(),
            providers: SessionProviders::default(),
            provider_table,
            simulation: None,
            logs,
            folder,
            sockets,
            warnings: Vec::new(),
            is_initialised: false,
        };
        session.keep_secrets_whole();
        if let Some(choice) = lab.options.simulation.choice_for(needs) {
            session.start_simulation(choice)?;
        }
        Ok(session)
    }

    fn publish_logs(&mut self, name: &str) -> Result<()> {
        let (Some(logs), Some(options)) = (self.logs.take(), &self.lab.options.logs) else {
            return Ok(());
        };
        let redactor = Redactor::new(&self.secrets.met, Vec::new());
        logs.publish(&options.folder, name, &redactor).map(drop)
    }

    fn summarise(mut self, summary: &mut Summary) {
        summary.cluster = self.namespace.as_ref().map(|namespace| namespace.cluster.info.clone());
        self.providers.summarise(summary);
        summary.warnings.append(&mut self.warnings);
        if let Some(simulation) = &self.simulation {
            simulation.summarise(self.lab, summary);
        }
        summary.secrets = self.secrets;
        summary.files_read =
            std::mem::take(&mut tfprobe_system::sync::lock(&self.files_read).surroundings);
        let redactor = summary.redactor();
        summary.files_read.retain(|path, _| !redactor.finds_any(path));
    }
}
