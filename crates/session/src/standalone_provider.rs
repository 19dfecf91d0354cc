//! A provider in the simulation's sandbox, for work that needs no engine and no session.

use std::path::Path;
use std::sync::Arc;

use tfprobe_model::{Constraint, ProviderBuild, ProviderSource};
use tfprobe_simulator::{Cloud, Simulator};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::files;
use tfprobe_system::process::Deadline;
use tfprobe_system::toolchain::ProviderPackage;

use crate::session::{Session, SimulatedProvider};
use crate::setup::Needs;
use crate::simulation::{Surroundings, without_logs};
use crate::{Lab, ProviderChoice};

/// Returns settings for a Go program that gets one call at a time and a core of its own. It then
/// collects garbage only when its heap is full, and goes past that size if it has to.
fn throughput(heap_mib: u32) -> Vec<(String, String)> {
    let all = [("GOMAXPROCS", "1"), ("GOGC", "off"), ("GOMEMLIMIT", &format!("{heap_mib}MiB"))];
    all.map(|it| (it.0.into(), it.1.into())).into()
}

/// A simulated provider whose processes end when this is dropped.
pub struct StandaloneProvider {
    pub simulator: Arc<Simulator>,
    pub build: ProviderBuild,
    _processes: SimulatedProvider,
}

impl Lab {
    /// Finds or fetches a provider. With `takes_any_build`, a bare binary in a plugin folder stands
    /// for any version.
    pub fn provider_package(
        &self,
        source: &ProviderSource,
        choice: Option<&ProviderChoice>,
        takes_any_build: bool,
    ) -> Result<ProviderPackage> {
        let wanted = match choice {
            Some(ProviderChoice::Build(path)) => return ProviderPackage::built_at(source, path),
            Some(ProviderChoice::Release(version)) => Constraint::exactly(version),
            None => Constraint::default(),
        };
        let fetch = |folder: &Path, deadline: &Deadline| {
            let usual = EngineSpec::parse_list(&[] as &[&str]).map_err(Error::new)?;
            let engine = self.engine(&usual[0])?;
            let work = |session: &mut Session| {
                session.workspace.fetch_provider(source, &wanted, folder, deadline)
            };
            self.with_session("fetch", &engine, &Needs::default(), self.known_secrets(), work)
                .into_result()
        };
        match choice {
            Some(ProviderChoice::Release(version)) if !takes_any_build => {
                self.providers.release(source, version, &fetch)
            }
            _ => self.providers.get(source, &wanted, &fetch),
        }
    }

    pub fn standalone_provider(
        &self,
        (source, package): (&ProviderSource, &ProviderPackage),
        heap_mib: u32,
    ) -> Result<StandaloneProvider> {
        let (build, (folder, sockets)) = (self.providers.identify(package)?, self.new_folders()?);
        files::create_dir(&folder)?;
        let surroundings = Surroundings {
            writable_folders: vec![folder.clone(), sockets.clone()],
            own_folder: folder.join("simulated"),
            working_folder: folder,
            temporary_folder: sockets,
            log: None,
            tuning: [without_logs(&source.name), throughput(heap_mib)].concat(),
        };
        let (cloud, deadline) = (Cloud::new(Vec::new()), Deadline::after(self.options.timeout));
        let started = self.simulate(source, (package, &build), surroundings, cloud, &deadline);
        let provider = started.map_err(|error| error.context(format!("the provider {source}")))?;
        Ok(StandaloneProvider {
            simulator: provider.simulator.clone(),
            build,
            _processes: provider,
        })
    }
}
