//! One provider binary in one case: its schemas, and a process for each distinct configuration.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use prost::Message;
use tfprobe_model::{Type, Value};
use tfprobe_plugin::messages::{ConfigureRequest, DiagnosticMessage, DynamicValue, SchemaOutcome};
use tfprobe_plugin::{Bytes, CallError, Endpoint, Malfunction, Method, Protocol, RawMessage};
use tokio::sync::Mutex;

use crate::cloud::Cloud;
use crate::connection::SimulatedConnection;
use crate::doubts::Doubts;
use crate::ids::IdFormat;
use crate::mocks;
use crate::process::{Process, ProcessSpec, Sandbox, has_error};
use crate::profile::{Placement, Profile, Setup};
use crate::schemas::{Fetched, Mode, Schemas};
use crate::session::{Session, error};
use crate::stand_in::first_error;

/// How many processes are kept that no engine is using. Each holds 70 to 300 MB.
const MAX_IDLE_PROCESSES: usize = 4;

/// The settings from which a [`Simulator`] is made.
pub struct Settings {
    /// The provider's source, such as `registry.opentofu.org/hashicorp/aws`. The last segment
    /// decides how the provider is configured.
    pub source: String,
    /// The provider's version, such as `6.46.0`.
    pub version: Option<String>,
    /// The sandbox that starts the provider's program.
    pub sandbox: Arc<dyn Sandbox>,
    /// A folder for the schemas of this binary and no other.
    pub schema_cache: Option<PathBuf>,
    /// The cloud, which is shared with the case's other simulated providers.
    pub cloud: Arc<Cloud>,
}

/// A simulated provider. Its processes end when it is dropped.
pub struct Simulator {
    pub(super) provider: Arc<SimulatedProvider>,
    pool: Mutex<Pool>,
}

/// The parts of a simulated provider that do not depend on its configuration.
pub(super) struct SimulatedProvider {
    pub profile: Profile,
    /// The provider's version, or failing that something else that tells two builds apart.
    pub release: String,
    pub sandbox: Arc<dyn Sandbox>,
    pub cloud: Arc<Cloud>,
    pub schemas: Schemas,
    /// The format of each type's ids, as far as the importers have told.
    pub id_formats: std::sync::Mutex<BTreeMap<String, Option<IdFormat>>>,
}

struct Pool {
    /// A process that validates, until the first configuration takes it over.
    unconfigured: Option<Arc<Process>>,
    /// Configured provider processes with their arguments, least recently used first.
    sessions: Vec<(Value, Arc<Session>)>,
}

fn spec(profile: &Profile, sandbox: &dyn Sandbox, placement: &Placement) -> ProcessSpec {
    let env = profile.environment(&sandbox.api_url());
    ProcessSpec { env, programs: profile.programs(placement), api: Arc::default() }
}

async fn fetch(process: &Process) -> Result<Fetched, CallError> {
    let schemas = process.call(Method::GetSchema, Bytes::new()).await?;
    let diagnostics = SchemaOutcome::decode(schemas.clone())?.diagnostics;
    if let Some(error) = diagnostics.into_iter().find(DiagnosticMessage::is_error) {
        return Err(Malfunction::NotStarted(format!("it has no schema: {}", error.summary)).into());
    }
    let identities = match process.call(Method::GetIdentitySchemas, Bytes::new()).await {
        Err(error) if error.is_unimplemented() => None,
        answer => Some(answer?),
    };
    let protocol = process.relay().await?.client().protocol().number();
    Ok(Fetched { schemas, identities, protocol })
}

impl Simulator {
    /// Creates the simulator. A process is started only if the schemas are not in the cache.
    pub async fn new(settings: Settings) -> Result<Arc<Self>, Malfunction> {
        let Settings { source, version, sandbox, schema_cache, cloud } = settings;
        let profile = Profile::new(&source, version.as_deref());
        let mut unconfigured = None;
        let schemas = match schema_cache.as_deref().and_then(Schemas::load) {
            Some(cached) => cached,
            None => {
                let spec = spec(&profile, &*sandbox, &profile.default_placement());
                let process = unconfigured.insert(Process::new(sandbox.clone(), spec, true));
                let fetched = fetch(process).await.map_err(|error| match error {
                    CallError::Malfunction(fault) => fault,
                    CallError::Status(_) => Malfunction::NotStarted(format!("it {error}")),
                })?;
                if let Some(folder) = &schema_cache {
                    fetched.save(folder);
                }
                Schemas::new(fetched).map_err(Malfunction::Refused)?
            }
        };
        let release = version.unwrap_or_else(|| format!("build {}", schemas.size()));
        let id_formats = Default::default();
        let provider =
            Arc::new(SimulatedProvider { profile, release, sandbox, cloud, schemas, id_formats });
        let pool = Mutex::new(Pool { unconfigured, sessions: Vec::new() });
        Ok(Arc::new(Self { provider, pool }))
    }

    /// Returns the version of the protocol that the real provider speaks, and so this one.
    pub fn protocol(&self) -> Protocol {
        self.provider.schemas.protocol
    }

    /// Adds to the resource, data source and ephemeral types whose schemas engines are given. Until
    /// this is called they get all.
    pub fn keep_types(&self, types: impl IntoIterator<Item = String>) {
        self.provider.schemas.keep(types);
    }

    /// Returns the endpoint for one connection of an engine. The doubts about that engine's plans
    /// go to `doubts`.
    pub fn connect(self: &Arc<Self>, doubts: &Arc<Doubts>) -> impl Endpoint + use<> {
        SimulatedConnection::new(self.clone(), doubts.clone())
    }

    /// Whether the provider has a resource, data source or ephemeral resource of this name.
    pub fn has_type(&self, type_name: &str) -> bool {
        let all = &self.provider.schemas.wire.response;
        [&all.resource_schemas, &all.data_source_schemas, &all.ephemeral_resource_schemas]
            .iter()
            .any(|types| types.contains_key(type_name))
    }

    /// Returns the type of a resource's or a data source's objects.
    pub fn type_of(&self, is_data_source: bool, type_name: &str) -> Option<Type> {
        let mode = if is_data_source { Mode::Data } else { Mode::Managed };
        Some(self.provider.schemas.of(mode, type_name).ok()?.ty.clone())
    }

    /// Checks the mocks of this provider's types. The error names the first that does not fit its
    /// schema.
    pub fn check_mocks(&self) -> Result<(), String> {
        self.provider.cloud.mocks.iter().try_for_each(|mock| {
            let mode = if mock.is_data_source { Mode::Data } else { Mode::Managed };
            let Ok(schema) = self.provider.schemas.of(mode, &mock.type_name) else { return Ok(()) };
            mocks::check(&Value::object(mock.defaults.clone()), &schema.ty, &[]).map_err(
                |problem| {
                    let block = mocks::block_name(mock.is_data_source);
                    format!("{block} \"{}\": {problem}", mock.type_name)
                },
            )
        })
    }

    fn new_process(&self, spec: ProcessSpec) -> Arc<Process> {
        let SimulatedProvider { sandbox, schemas, .. } = &*self.provider;
        Process::new(sandbox.clone(), spec, schemas.is_needed_by_each_process())
    }

    /// Returns a process for the calls that need no configuration.
    pub(super) async fn any_process(&self) -> Arc<Process> {
        let mut pool = self.pool.lock().await;
        if let Some((_, session)) = pool.sessions.last() {
            return session.process.clone();
        }
        let SimulatedProvider { profile, sandbox, .. } = &*self.provider;
        let spec = || spec(profile, &**sandbox, &profile.default_placement());
        pool.unconfigured.get_or_insert_with(|| self.new_process(spec())).clone()
    }

    /// Answers an engine's `Configure`, of which the real provider sees only what is harmless.
    pub(super) async fn session(
        &self,
        request: Bytes,
    ) -> Result<Result<Arc<Session>, Vec<DiagnosticMessage>>, CallError> {
        let SimulatedProvider { profile, sandbox, schemas, cloud, .. } = &*self.provider;
        let schema = schemas.wire.provider()?.block;
        let ty = schema.implied_type();
        let given = ConfigureRequest::decode(request.clone())?.config;
        let given = DynamicValue::read(given.as_ref(), &ty)?;
        let Setup { attempts, placement, advice } = profile.setup(&schema, &given, cloud);

        let mut pool = self.pool.lock().await;
        let is_same = |(arguments, session): &(Value, Arc<Session>)| {
            *arguments == attempts[0] && session.placement == placement
        };
        if let Some(index) = pool.sessions.iter().position(is_same) {
            let known = pool.sessions.remove(index);
            pool.sessions.push(known.clone());
            return Ok(Ok(known.1));
        }
        let spec = spec(profile, &**sandbox, &placement);
        let spare =
            pool.unconfigured.take().filter(|process| process.spec().programs == spec.programs);
        let process = spare.unwrap_or_else(|| self.new_process(spec));
        process.spec().api.set_placement(placement.clone());
        let mut diagnostics = Vec::new();
        for arguments in &attempts {
            let mut message = RawMessage::parse(request.clone())?;
            message.overlay(&ConfigureRequest { config: Some(DynamicValue::of(arguments, &ty)?) });
            diagnostics = process.configure(message.to_bytes()).await?;
            if !has_error(&diagnostics) {
                break;
            }
        }
        let failure = (!process.is_configured()).then(|| first_error(&diagnostics));
        if failure.is_some() && !cloud.excuses(format!("configure {}", profile.name), &diagnostics)
        {
            diagnostics
                .push(error("This provider cannot be simulated as it is configured", advice));
            return Ok(Err(diagnostics));
        }
        let is_idle = |(_, session): &(Value, Arc<Session>)| Arc::strong_count(session) == 1;
        if pool.sessions.iter().filter(|entry| is_idle(entry)).count() >= MAX_IDLE_PROCESSES
            && let Some(oldest) = pool.sessions.iter().position(is_idle)
        {
            pool.sessions.remove(oldest);
        }
        let session = Arc::new(Session::new(self.provider.clone(), process, placement, failure));
        pool.sessions.push((attempts[0].clone(), session.clone()));
        Ok(Ok(session))
    }
}
