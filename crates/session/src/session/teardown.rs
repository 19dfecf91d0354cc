//! Destroys what the session created, and nothing else.

use std::collections::BTreeSet;
use std::sync::Arc;

use tfprobe_model::plan::Plan;
use tfprobe_model::state::StoredInstance;
use tfprobe_model::{Address, AttributePath, ProviderSource, Reach};
use tfprobe_system::error::{Error, ErrorKind, Result};
use tfprobe_system::process::{Deadline, protect_state, remove_tree};
use tfprobe_system::progress;

use super::Session;
use crate::configuration::Configuration;
use crate::engine::{CommandOutput, StateCommand};
use crate::providers::Serving;
use crate::setup::Setup;

/// Teardown has at least this long, however short the session's own timeout is.
const MIN_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(120);

/// The namespace of an object of hashicorp/kubernetes, or of a release of hashicorp/helm.
fn namespace_of(instance: &StoredInstance) -> Option<&str> {
    let places = ["metadata[0].namespace", "manifest.value.metadata.namespace", "namespace"];
    let mut paths = places.into_iter().flat_map(str::parse::<AttributePath>);
    paths.find_map(|path| instance.attributes.at(&path.0)?.as_str())
}

fn is_in_a_cluster(instance: &StoredInstance) -> bool {
    instance.provider.as_ref().is_some_and(ProviderSource::talks_to_a_cluster)
}

const INCOMPLETE_STATE: &str =
    "the apply was cut short before its state was saved, so objects that it created may remain";

impl Session<'_> {
    /// An engine that is asked to stop saves its state. One that is killed does not.
    pub(super) fn note_broken_apply(&mut self, error: Error) -> Error {
        let lost_a_provider =
            error.kind == ErrorKind::ProviderCrashed && !self.providers.is_empty();
        if self.simulation.is_some() || !lost_a_provider && !self.workspace.state_is_locked() {
            return error;
        }
        self.ownership.is_incomplete = true;
        error.followed_by(format_args!("\n{INCOMPLETE_STATE}"))
    }

    /// Has the state outlive even a kill of this run, if the plan may make something that does too.
    pub(super) fn note_real_objects(&self, plan: &Plan) -> Result<()> {
        let has_own_cluster =
            self.namespace.as_ref().is_some_and(|namespace| namespace.cluster.is_ours());
        let outlives = |source: &ProviderSource| {
            let goes_with_the_run = source.reach() == Reach::NamedFiles
                || has_own_cluster && source.talks_to_a_cluster();
            !self.keeps_nothing(Some(source)) && !goes_with_the_run
        };
        let is_real = self.ownership.has_provisioners
            || plan
                .resource_changes
                .iter()
                .filter_map(|entry| entry.provider.as_ref())
                .any(outlives);
        if is_real && self.simulation.is_none() {
            protect_state(&self.folder, &self.workspace.state_path())?;
        }
        Ok(())
    }

    pub(super) fn close(&mut self, name: &str) -> Result<()> {
        let _span = tracing::info_span!("teardown").entered();
        let deadline = Deadline::for_teardown(self.lab.options.timeout.max(MIN_TIMEOUT));
        self.workspace.deadline = deadline;
        let _ = self.logs.as_ref().map(|logs| logs.heading("teardown"));
        // An orphan may depend on objects of the state, and a later one of those on the orphan.
        self.remove_orphans();
        let destroyed = self.destroy();
        self.remove_orphans();
        let destroyed = destroyed.and(self.check_no_orphan_is_left());
        self.providers.served.clear();
        self.simulation.iter().for_each(|simulation| simulation.end_processes());
        let cleaned =
            self.namespace.as_ref().map_or(Ok(()), |namespace| namespace.close(&deadline));
        remove_tree(&self.sockets);
        let warning = if self.ownership.is_incomplete {
            Some(format!("warning: {INCOMPLETE_STATE}"))
        } else if destroyed.is_err() {
            Some("not everything was destroyed".to_owned())
        } else if self.ownership.forgotten.is_empty() {
            None
        } else {
            let blocks = BTreeSet::from_iter(
                self.ownership.forgotten.iter().map(|it| it.without_keys().to_string()),
            );
            let warning = format!(
                "teardown only forgot {}, because of `destroy = false`",
                Vec::from_iter(blocks).join(", ")
            );
            self.warnings.push(warning.clone());
            Some(format!("warning: {warning}"))
        };
        if let Some(warning) = warning {
            self.lab.scratch.keep();
            progress::note(&format!(
                "{name}: {warning}; the state is kept in {}",
                self.workspace.state_path().display()
            ));
        } else if self.lab.options.keep {
            self.lab.scratch.keep();
            progress::note(&format!("{name}: kept {}", self.workspace.root().display()));
        } else {
            remove_tree(&self.folder);
        }
        destroyed.map_err(|error| error.context("teardown")).and(cleaned)
    }

    /// Whether the object exists only in the state or in the session's stub.
    fn is_state_only(&self, instance: &StoredInstance) -> bool {
        self.keeps_nothing(instance.provider.as_ref())
    }

    pub(super) fn keeps_nothing(&self, provider: Option<&ProviderSource>) -> bool {
        matches!(self.provider_table.serving(provider), Serving::Stub | Serving::Simulated)
            || provider.is_some_and(|source| source.trusted_reach().keeps_nothing())
    }

    /// Whether the object would outlive the session, or meet a later one, unless the engine destroys it.
    fn is_real(&self, instance: &StoredInstance) -> bool {
        let goes_with_the_namespace = self.namespace.as_ref().is_some_and(|namespace| {
            // A chart can also hold cluster-wide objects, which only an exclusive session has swept.
            let is_chart = instance.provider.as_ref().is_some_and(|source| source.name == "helm");
            let is_contained = is_in_a_cluster(instance) && (!is_chart || namespace.is_swept());
            is_contained
                && namespace.cluster.is_ours()
                && namespace_of(instance) == Some(&namespace.name)
        });
        // A simulation can have made only files, and those are in the working copy.
        let goes_with_the_copy = self.simulation.is_some();
        self.ownership.has_provisioners
            || !(self.is_state_only(instance) || goes_with_the_namespace || goes_with_the_copy)
    }

    fn destroy_with(&mut self, configuration: &Arc<Configuration>, refresh: bool) -> Result<()> {
        self.use_configuration(configuration)?.map(CommandOutput::or_error).transpose()?;
        for address in self.ownership.not_ours(&self.workspace.state()?) {
            self.workspace.change_state(&StateCommand::Remove(address))?.or_error()?;
        }
        let before = self.workspace.state()?;
        let saved = self.workspace.save_state()?;
        let destroyed = self.workspace.destroy(refresh)?;
        let is_real = |address: &&Address| {
            before.instances.iter().any(|it| it.address == **address && self.is_real(it))
        };
        let forgotten = Vec::from_iter(destroyed.forgotten.iter().filter(is_real).cloned());
        if !forgotten.is_empty() {
            // The objects still exist, and the state is all that the user has to find them by.
            let left =
                self.workspace.state()?.instances.into_iter().map(|instance| instance.address);
            let kept =
                Vec::from_iter(left.chain(forgotten.clone()).map(|address| address.with_key(None)));
            self.workspace.restore_state(saved.as_ref(), |resource| kept.contains(resource))?;
            self.ownership.forgotten.extend(forgotten);
        }
        destroyed.destroyed_or_error().map(drop)
    }

    fn destroy(&mut self) -> Result<()> {
        let Some(Setup { configuration, variables, declarations, .. }) =
            self.applied.as_ref().map(|applied| applied.setup.clone())
        else {
            return Ok(());
        };
        self.stub.declare(&declarations);
        let state = match self.workspace.state() {
            // With no real provider, a broken state has lost nothing.
            Err(_)
                if self.providers.is_empty()
                    && !self.ownership.has_provisioners
                    && !self.needs_a_real_provider(&configuration) =>
            {
                return Ok(());
            }
            other => other?,
        };
        let not_ours = self.ownership.not_ours(&state);
        let ours = state.instances.iter().filter(|instance| !not_ours.contains(&instance.address));
        let real: Vec<_> = ours.filter(|instance| self.is_real(instance)).collect();
        if real.is_empty() {
            return Ok(());
        }

        // A plain destroy runs provisioners, so it is tried first. Its refresh could import again
        // what was just forgotten.
        self.workspace.set_variables(&variables)?;
        let may_refresh = not_ours.is_empty() && !configuration.requirements.has_imports;
        let has_other_builds = self.providers.swap_for_teardown();
        let mut destroyed = self.destroy_with(&configuration, may_refresh);
        let bare = Arc::new(configuration.providers_only());
        if destroyed.is_err() {
            destroyed = self.destroy_with(&bare, false);
        }
        if destroyed.is_err() && has_other_builds {
            self.providers.swap_for_teardown();
            destroyed = self.destroy_with(&bare, false);
        }
        let goes_with_the_cluster =
            self.namespace.as_ref().is_some_and(|namespace| namespace.cluster.is_ours())
                && real
                    .iter()
                    .all(|instance| is_in_a_cluster(instance) || self.is_state_only(instance));
        if goes_with_the_cluster { Ok(()) } else { destroyed }
    }
}
