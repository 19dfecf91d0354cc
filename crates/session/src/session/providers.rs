//! Gives a session its real providers: chooses a build of each for every setup, and serves it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_model::{Constraint, ProviderBuild, ProviderSource, PublicRegistry, Reach};
use tfprobe_results::RanWith;
use tfprobe_simulator::Doubts;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::process::Deadline;
use tfprobe_system::toolchain::ProviderPackage;

use super::{Session, Summary};
use crate::ProviderChoice;
use crate::configuration::Requirements;
use crate::engine::{CommandOutput, Workspace};
use crate::providers::{Serving, is_called};
use crate::serving::{ProgramLauncher, ServedProvider, ServedProviders};
use crate::setup::Setup;

/// The build of each real provider, by its source.
pub type Builds = BTreeMap<String, ProviderBuild>;

#[derive(Default)]
pub(super) struct SessionProviders {
    pub served: ServedProviders,
    /// The builds of each setup so far, by source.
    by_load: Vec<Builds>,
    /// What each provider is now. One that is attached has no package.
    current: BTreeMap<ProviderSource, (Option<ProviderPackage>, ProviderBuild)>,
    requested: BuildRequests,
    /// What had been requested at the last setup whose configuration the engine accepted.
    accepted: BuildRequests,
    local_names: BTreeSet<(String, ProviderSource)>,
    /// The public registry that a provider's source names, if it names one.
    hosts: BTreeMap<ProviderSource, PublicRegistry>,
    /// A bare binary or an attached provider is taken to satisfy any constraint. These are the
    /// constraints that each has met so far, by its source and its file, if it has one.
    stood_for: BTreeMap<(ProviderSource, Option<PathBuf>), Constraint>,
    warnings: BTreeSet<String>,
    sockets_made: usize,
    is_tearing_down: bool,
}

/// What the setups so far and the rerun line have asked for. Of two requests the later one counts.
#[derive(Clone, Default)]
struct BuildRequests {
    choices: Vec<(String, ProviderChoice)>,
    ran_with: Vec<RanWith>,
}

impl BuildRequests {
    /// The build that the rerun line recorded for this provider, as of the present setup.
    fn recorded(&self, source: &ProviderSource) -> Option<&RanWith> {
        self.ran_with.iter().rfind(|it| it.source == *source)
    }
}

impl SessionProviders {
    /// Whether no setup has had a real provider.
    pub fn is_empty(&self) -> bool {
        self.current.is_empty()
    }

    pub fn builds(&self) -> Builds {
        self.current.iter().map(|(source, it)| (source.to_string(), it.1.clone())).collect()
    }

    pub fn begin_load(&mut self, setup: &Setup, ran_with: &[RanWith]) {
        self.by_load.push(Builds::new());
        self.requested.choices.extend(setup.providers.iter().cloned());
        let due = ran_with.iter().filter(|it| it.step == self.by_load.len());
        self.requested.ran_with.extend(due.cloned());
    }

    /// Forgets the setups so far, which were an attempt that failed.
    pub fn forget_loads(&mut self) {
        self.by_load.clear();
        self.requested = BuildRequests::default();
    }

    /// Has the next load start the provider of this name anew.
    pub fn forget_provider(&mut self, name: &str) {
        self.current.retain(|source, _| source.name != name);
    }

    /// The builds of this setup are about to write the state.
    pub fn accept(&mut self) {
        self.accepted = self.requested.clone();
    }

    /// Goes back to the builds that last wrote the state, and from those to the newest again. A
    /// build that could not even plan must not keep the objects of an earlier one alive. Returns whether
    /// the two may differ.
    pub fn swap_for_teardown(&mut self) -> bool {
        self.is_tearing_down = true;
        std::mem::swap(&mut self.requested, &mut self.accepted);
        self.requested.choices.len() != self.accepted.choices.len()
    }

    pub fn summarise(&self, summary: &mut Summary) {
        summary.builds.clone_from(&self.by_load);
        summary.warnings.extend(self.warnings.iter().cloned());
    }

    /// The source that a key of `providers` means: a local name, or else a type or a whole source.
    fn source_named(&self, name: &str, known: &[ProviderSource]) -> Result<ProviderSource> {
        let local = self.local_names.iter().filter(|it| it.0 == name).map(|it| &it.1);
        let mut meant = Vec::from_iter(local.filter(|source| known.contains(source)));
        if meant.is_empty() {
            meant.extend(known.iter().filter(|it| is_called(it, name)));
        }
        match meant[..] {
            [only] => Ok(only.clone()),
            [] => {
                let message = format!("providers: the configuration has no real provider `{name}`");
                Err(Error::new(message).suggest(name, known.iter().map(|it| &it.name)))
            }
            [one, other, ..] => {
                Err(Error::new(format!("providers: `{name}` could be {one} or {other}"))
                    .help(format!("use the source as the key, as in \"{one}\" = ...")))
            }
        }
    }

    /// A session that asks for two versions and gets one build would compare that build with itself.
    fn stand_for(
        &mut self,
        source: &ProviderSource,
        file: Option<PathBuf>,
        versions: &Constraint,
    ) -> Result<()> {
        let what = match &file {
            Some(file) => format!("the binary {} in --plugin-dir", name_of(file)),
            None => "the attached provider".to_owned(),
        };
        let earlier = self.stood_for.entry((source.clone(), file)).or_default();
        let mut both = earlier.clone();
        both.narrow(versions);
        if both.example().is_none() && !earlier.is_any() {
            let name = &source.name;
            return Err(Error::new(format!(
                "{what} would stand for both {source} {earlier} and {versions}, so the case would \
                 test one build against itself"
            ))
            .help(format!(
                "say in each step which build it runs with: `providers = {{ {name} = \"{}\" }}` \
                 for a release, `providers = {{ {name} = \"./terraform-provider-{name}\" }}` for \
                 your own",
                earlier.example().map_or("1.0.0".to_owned(), |it| it.to_string())
            )));
        }
        *earlier = both;
        Ok(())
    }
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().display().to_string()
}

impl Session<'_> {
    /// How this session serves a provider.
    pub(super) fn serving_of(&self, source: &ProviderSource) -> Serving {
        let is_simulated = self.simulation.as_ref().is_some_and(|it| it.covers(source));
        match Serving::of(source) {
            Serving::Relayed if is_simulated => Serving::Simulated,
            // Only through the relay can a simulation hold back a provider's actions.
            Serving::Relayed if !self.lab.options.relay && self.simulation.is_none() => {
                Serving::Direct
            }
            usual => usual,
        }
    }

    pub(super) fn require_providers(&mut self, requirements: Requirements) {
        self.providers.local_names.extend(requirements.local_names);
        self.providers.hosts.retain(|source, _| !requirements.providers.contains_key(source));
        self.providers.hosts.extend(requirements.hosts);
        for (source, versions) in requirements.providers {
            let serving = self.serving_of(&source);
            self.provider_table.require_as(source, serving, versions);
        }
    }

    /// Makes each real provider the build that is now wanted. Returns whether any has changed.
    pub(super) fn provide(&mut self) -> Result<bool> {
        let real = self.provider_table.real().map(|(source, it)| (source.clone(), it.clone()));
        let real = Vec::from_iter(real);
        let known = Vec::from_iter(real.iter().map(|it| it.0.clone()));
        let mut choices = BTreeMap::new();
        for (name, choice) in &self.providers.requested.choices {
            match self.providers.source_named(name, &known) {
                Ok(source) => drop(choices.insert(source, choice.clone())),
                Err(_) if self.providers.is_tearing_down => {}
                Err(error) => return Err(error),
            }
        }
        let mut has_changed = false;
        for (source, versions) in &real {
            has_changed |= self.provide_one(source, versions, choices.get(source))?;
        }

        self.attach(&self.providers.served)(&mut self.workspace);
        Ok(has_changed)
    }

    fn provide_one(
        &mut self,
        source: &ProviderSource,
        versions: &Constraint,
        choice: Option<&ProviderChoice>,
    ) -> Result<bool> {
        let mut deadline = self.workspace.deadline;
        let found = deadline.paused(|| self.find_build(source, versions, choice));
        self.workspace.deadline = deadline;
        let (package, build) = found?;
        let providers = &mut self.providers;
        if !providers.is_tearing_down {
            let is_any_version = package.as_ref().is_none_or(ProviderPackage::is_bare);
            if is_any_version && choice.is_none() {
                let file = package.as_ref().map(ProviderPackage::file).transpose()?;
                providers.stand_for(source, file, versions)?;
            }
            let then = providers.requested.recorded(source);
            providers.warnings.extend(then.filter(|it| !it.is(&build)).map(|then| {
                format!("{source} is now {build}, which is not the build of --ran-with {then}")
            }));
            if let Some(of_load) = providers.by_load.last_mut() {
                of_load.insert(source.to_string(), build.clone());
            }
        }
        if providers.current.get(source).is_some_and(|it| it.1 == build) {
            return Ok(false);
        }

        providers.sockets_made += 1;
        let socket = self.sockets.join(format!("relay{}", providers.sockets_made));
        let runtime = self.lab.runtime.handle();
        let served = match (self.provider_table.serving(Some(source)), &package) {
            (Serving::Stub | Serving::Direct, _) | (Serving::Simulated, None) => None,
            (Serving::Simulated, Some(package)) => {
                Some(self.serve_simulated(source, (package, &build), &socket))
            }
            (Serving::Relayed, Some(package)) => Some(self.relay(source, package, &socket)),
            (Serving::Relayed, None) => {
                let handshake = &self.lab.options.attachments.0[source];
                Some(ServedProvider::attached(runtime, &socket, handshake))
            }
        };
        if let Some(served) = served {
            let served = served.map_err(|error| error.context(format!("the provider {source}")))?;
            self.providers.served.insert(source, served);
        }
        self.providers.current.insert(source.clone(), (package, build));
        Ok(true)
    }

    fn relay(
        &self,
        source: &ProviderSource,
        package: &ProviderPackage,
        socket: &Path,
    ) -> Result<ServedProvider> {
        let command = self.workspace.provider(&self.lab.providers.program(package)?);
        let log = self.logs.as_ref().map(|logs| logs.of_provider(source));
        let launcher = ProgramLauncher::new(command, log);
        let (runtime, deadline) = (self.lab.runtime.handle(), &self.workspace.deadline);
        // Whoever tests a build of their own, or reads its log, gets the processes that an engine starts.
        let is_release = self.lab.providers.identify(package)?.path.is_none();
        match self.local_provider_rules() {
            None if source.trusted_reach() == Reach::State && is_release && self.logs.is_none() => {
                ServedProvider::kept_running(runtime, socket, launcher, deadline)
            }
            rules => ServedProvider::relayed(runtime, socket, launcher, rules, deadline),
        }
    }

    /// Serves each provider once more, on sockets whose names start with `name`, for an engine that
    /// runs beside the session's own.
    pub(super) fn serve_again(&self, name: &str, doubts: &Arc<Doubts>) -> Result<ServedProviders> {
        let all = ServedProviders::default();
        for (number, (source, (package, _))) in self.providers.current.iter().enumerate() {
            let socket = self.sockets.join(format!("{name}-{number}"));
            let simulated = self.simulation.as_ref().and_then(|it| it.providers.get(source));
            match (simulated, package) {
                (Some(provider), _) => {
                    all.insert(source, provider.serve(self.lab, &socket, doubts)?)
                }
                _ if self.provider_table.serving(Some(source)) == Serving::Direct => {}
                (None, Some(package)) => all.insert(source, self.relay(source, package, &socket)?),
                (None, None) => bail!("an attached provider cannot serve several engines at once"),
            }
        }
        self.serve_outputs(&all, name)?;
        Ok(all)
    }

    /// Has the workspace's engine use these providers, and the stub.
    pub(super) fn attach(&self, served: &ServedProviders) -> impl FnOnce(&mut Workspace) + use<> {
        let (mut entries, served) = (served.reattach_entries(), served.clone());
        let stubs = self.provider_table.stubs().into_iter();
        entries.extend(stubs.map(|source| (source.clone(), self.stub.reattach_entry())));
        move |workspace| {
            workspace.attach(&entries);
            workspace.after_command = Some(Arc::new(move |name| served.after_command(name)));
        }
    }

    pub(super) fn find_build(
        &self,
        source: &ProviderSource,
        versions: &Constraint,
        choice: Option<&ProviderChoice>,
    ) -> Result<(Option<ProviderPackage>, ProviderBuild)> {
        let mut wanted = versions.clone();
        // A new side stays with the old side's provider, unless it asks for a newer one.
        if let Some(older) =
            self.adaptation.as_ref().and_then(|adaptation| adaptation.older_versions.get(source))
        {
            let mut both = wanted.clone();
            both.narrow(older);
            wanted = if both.example().is_some() { both } else { wanted };
        }
        let then = self.providers.requested.recorded(source);
        match (choice, then.and_then(|it| it.version.as_ref())) {
            (Some(ProviderChoice::Release(version)), _) => wanted = Constraint::exactly(version),
            (_, Some(then)) if versions.selects(then) => wanted = Constraint::exactly(then),
            _ => {}
        }
        let hosted = &match self.providers.hosts.get(source) {
            Some(registry) => source.in_registry(*registry),
            None => source.clone(),
        };
        let fetch = |folder: &Path, deadline: &Deadline| {
            self.workspace.fetch_provider(hosted, &wanted, folder, deadline)
        };
        let providers = &self.lab.providers;
        let package = match choice {
            Some(ProviderChoice::Release(version)) => providers.release(hosted, version, &fetch)?,
            _ if self.lab.options.attachments.0.contains_key(source) => {
                return Ok((None, ProviderBuild { attached: true, ..ProviderBuild::default() }));
            }
            Some(ProviderChoice::Build(path)) => ProviderPackage::built_at(source, path)?,
            None => providers.get(hosted, &wanted, &fetch)?,
        };
        let build = providers.identify(&package)?;
        Ok((Some(package), build))
    }

    /// Installs the providers that the engine launches itself, if there is any.
    pub(super) fn install_direct_providers(&mut self) -> Result<Option<CommandOutput>> {
        let direct = Vec::from_iter(self.provider_table.served(Serving::Direct));
        if direct.is_empty() {
            return Ok(None);
        }
        let mirror = self.workspace.fresh_mirror()?;
        for (source, versions) in direct {
            if let Some((Some(package), _)) = self.providers.current.get(source) {
                package.link_into(&mirror, source, versions)?;
            }
        }
        let ran = self.workspace.init(&mirror)?;
        self.workspace.module_folders().map(|_| Some(ran))
    }

    /// A breakpoint in a provider that the session never calls would never be reached.
    pub(super) fn warn_of_unused_attachments(&mut self) {
        for source in self.lab.options.attachments.0.keys() {
            let mut builds = self.providers.by_load.iter().map(|it| it.get(&source.to_string()));
            if !builds.any(|build| build.is_some_and(|it| it.attached)) {
                let warning =
                    format!("--attach names {source}, which no step of the case ran with");
                self.providers.warnings.insert(warning);
            }
        }
    }

    /// Drops the provider calls of a command that is not to be recorded.
    pub(super) fn forget_calls(&self) {
        self.stub.forget_calls();
        self.providers.served.forget_calls();
    }
}
