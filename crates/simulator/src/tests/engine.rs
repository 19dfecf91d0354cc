//! Makes the calls that an engine would.

use std::path::PathBuf;
use std::sync::Arc;

use prost::Message;
use serde_json::Value as Json;
use tfprobe_model::Value;
use tfprobe_model::schema::Schema;
use tfprobe_plugin::codec::json::with_type;
use tfprobe_plugin::messages::*;
use tfprobe_plugin::{Endpoint, Method};
use tokio::runtime::Handle;

use super::fake::{FakeSandbox, SCHEMA, Seen};
use crate::values::{map_steps, slot};
use crate::{Cloud, Doubts, Settings, Simulator};

pub const SERVER: &str = "fake_server";

pub struct Engine {
    pub cloud: Arc<Cloud>,
    pub doubts: Arc<Doubts>,
    pub seen: Arc<Seen>,
    pub simulator: Arc<Simulator>,
    connection: Box<dyn Endpoint>,
}

#[derive(Clone)]
pub struct Object {
    pub state: Value,
    private: Vec<u8>,
}

impl Object {
    pub fn text(&self, name: &str) -> &str {
        self.state.get(name).unwrap().as_str().unwrap()
    }
}

fn typed(schema: &Schema, json: &Json) -> Value {
    with_type(&json.into(), &schema.block.implied_type()).unwrap()
}

fn wire(value: &Value) -> Option<DynamicValue> {
    Some(DynamicValue::of(value, &value.ty()).unwrap())
}

fn read(schema: &Schema, message: Option<DynamicValue>) -> Value {
    DynamicValue::read(message.as_ref(), &schema.block.implied_type()).unwrap()
}

fn checked<T>(value: T, diagnostics: &[DiagnosticMessage]) -> Result<T, String> {
    let texts = Vec::from_iter(
        diagnostics
            .iter()
            .map(|diagnostic| format!("{}: {}", diagnostic.summary, diagnostic.detail)),
    );
    if texts.is_empty() { Ok(value) } else { Err(texts.join("\n")) }
}

impl Engine {
    pub async fn start(
        cloud: Arc<Cloud>,
        name: &str,
        version: &str,
        cache: Option<PathBuf>,
    ) -> Self {
        let seen = Arc::<Seen>::default();
        let settings = Settings {
            source: format!("example.com/acme/{name}"),
            version: Some(version.into()),
            sandbox: Arc::new(FakeSandbox(Handle::current(), seen.clone())),
            schema_cache: cache,
            cloud: cloud.clone(),
        };
        let simulator = Simulator::new(settings).await.unwrap();
        let doubts = Arc::default();
        Self { cloud, seen, connection: Box::new(simulator.connect(&doubts)), doubts, simulator }
    }

    pub async fn configured(cloud: Arc<Cloud>, version: &str) -> Self {
        let mut engine = Self::start(cloud, "fake", version, None).await;
        engine.connect(serde_json::json!({})).await.unwrap();
        engine
    }

    pub async fn call<T: Message + Default>(&self, method: Method, request: impl Message) -> T {
        T::decode(self.connection.call(method, request.encode_to_vec().into()).await.unwrap())
            .unwrap()
    }

    pub async fn connect(&mut self, block: Json) -> Result<(), String> {
        self.connection = Box::new(self.simulator.connect(&self.doubts));
        let config = wire(&typed(&SCHEMA.provider, &block));
        let validation = ValidateProviderRequest { config: config.clone() };
        self.call::<ValidateProviderResponse>(Method::ValidateProvider, validation).await;
        let answer: DiagnosticsResponse =
            self.call(Method::Configure, ConfigureRequest { config }).await;
        checked((), &answer.diagnostics)
    }

    pub async fn validate(&self, config: Json) -> Result<(), String> {
        let config = wire(&typed(&SCHEMA.resources[SERVER], &config));
        let request = ConfigRequest { type_name: SERVER.into(), config };
        checked(
            (),
            &self.call::<DiagnosticsResponse>(Method::ValidateResource, request).await.diagnostics,
        )
    }

    /// Returns the request that would apply the plan.
    pub async fn plan(
        &self,
        prior: Option<&Object>,
        config: Json,
    ) -> Result<ChangeMessage, String> {
        let schema = &SCHEMA.resources[SERVER];
        let config = typed(schema, &config);
        let proposed = map_steps(&config, |step, given| {
            let is_computed =
                slot(&schema.block, std::slice::from_ref(&step)).presence.is_computed();
            match prior.and_then(|object| object.state.child(&step)) {
                Some(kept) if is_computed && given.is_null() => kept.clone(),
                _ => given.clone(),
            }
        });
        let request = ChangeMessage {
            type_name: SERVER.into(),
            prior_state: prior.and_then(|object| wire(&object.state)),
            next_state: wire(&proposed),
            config: wire(&config),
            private: prior.map(|object| object.private.clone()).unwrap_or_default(),
        };
        let plan: PlanResponse = self.call(Method::Plan, request.clone()).await;
        let (next_state, private) = (plan.planned_state, plan.planned_private);
        checked(ChangeMessage { next_state, private, ..request }, &plan.diagnostics)
    }

    pub async fn apply(&self, prior: Option<&Object>, config: Json) -> Object {
        let answer: ApplyResponse =
            self.call(Method::Apply, self.plan(prior, config).await.unwrap()).await;
        Object { state: read(&SCHEMA.resources[SERVER], answer.new_state), private: answer.private }
    }

    pub async fn refresh(&self, object: &Object) -> Result<Object, String> {
        let (current_state, private) = (wire(&object.state), object.private.clone());
        let request = ReadRequest { type_name: SERVER.into(), current_state, private };
        let answer: ReadResponse = self.call(Method::Read, request).await;
        let state = read(&SCHEMA.resources[SERVER], answer.new_state);
        checked(Object { state, private: answer.private }, &answer.diagnostics)
    }

    /// Returns the id that the data source finds.
    pub async fn look_up(&self, query: &str) -> Result<String, String> {
        let schema = &SCHEMA.data_sources["fake_lookup"];
        let config = wire(&typed(schema, &serde_json::json!({"query": query})));
        let request = ConfigRequest { type_name: "fake_lookup".into(), config };
        let answer: StateResponse = self.call(Method::ReadDataSource, request).await;
        let state = checked(read(schema, answer.state), &answer.diagnostics)?;
        Ok(state.get("id").unwrap().as_str().unwrap().to_owned())
    }

    /// Returns the reason for doubting the plan of this change, which is empty if there is none.
    pub async fn doubt(&self, object: &Object, config: Json) -> String {
        self.doubts.take();
        self.plan(Some(&self.refresh(object).await.unwrap()), config).await.unwrap();
        self.doubts.take().into_iter().map(|doubt| doubt.reason).collect()
    }
}
