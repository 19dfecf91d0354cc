//! A provider that stands in for a cloud's, and a sandbox that serves it in this process.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use tfprobe_model::schema::{AttributeSchema, BlockSchema, Presence, ProviderSchema, Schema};
use tfprobe_model::{AttributePath, Type, Value};
use tfprobe_plugin::{
    Answer, ChangeRequest, Diagnostic, Handshake, PlannedObject, Protocol, Provider,
    ProviderProcess, Refusal, ResourceObject, Served, Server, Severity, lock,
};
use tokio::runtime::Handle;

use crate::values::{key, text, with_part};
use crate::{ApiRequest, MockApi, ProcessSpec, Sandbox};

fn schema(attributes: &[(&str, Type, Presence)]) -> Schema {
    let attributes = attributes.iter().map(|(name, ty, presence)| {
        let sensitive = *name == "password";
        (
            (*name).to_owned(),
            AttributeSchema { sensitive, ..AttributeSchema::new(ty.clone(), *presence) },
        )
    });
    Schema {
        version: 0,
        block: BlockSchema { attributes: attributes.collect(), blocks: BTreeMap::new() },
    }
}

pub static SCHEMA: LazyLock<ProviderSchema> = LazyLock::new(|| {
    use Presence::{Computed, Optional, OptionalComputed};
    use Type::{Bool, Number, String as Text};
    let server = schema(&[
        ("id", Text, Computed),
        ("arn", Text, Computed),
        ("status", Text, Computed),
        ("label", Text, Optional),
        ("name", Text, OptionalComputed),
        ("name_prefix", Text, OptionalComputed),
        ("parent", Text, Optional),
        ("parents", Type::set(Text), Optional),
        ("script", Text, Optional),
        ("search_version", Text, Optional),
        ("tenancy", Text, OptionalComputed),
        ("password", Text, OptionalComputed),
        ("engine_version", Text, OptionalComputed),
        ("size", Number, OptionalComputed),
        ("encrypted", Bool, OptionalComputed),
    ]);
    let lookup = schema(&[("id", Text, Computed), ("query", Text, Optional)]);
    let provider =
        ["region", "token", "secret_key", "profile", "endpoint", "credentials", "client_secret"];
    ProviderSchema {
        provider: schema(&provider.map(|name| (name, Text, Optional))),
        resources: [("fake_server".into(), server.clone()), ("fake_other".into(), server)].into(),
        data_sources: [("fake_lookup".into(), lookup)].into(),
        ..ProviderSchema::default()
    }
});

/// A record of what the processes of a test have seen.
#[derive(Default)]
pub struct Seen {
    pub launches: AtomicU64,
    pub provider_blocks: Mutex<Vec<Value>>,
    pub servers: Mutex<Vec<Server>>,
}

struct Fake {
    api: Arc<MockApi>,
    seen: Arc<Seen>,
}

type Answered<T> = Result<Answer<T>, Refusal>;

fn answer<T>(value: T, error: Option<String>) -> Answered<T> {
    let diagnostic =
        |summary| Diagnostic { severity: Severity::Error, summary, detail: String::new() };
    Ok(Answer::new(value, error.map(diagnostic)))
}

#[allow(refining_impl_trait_internal, reason = "an `async fn` is the plainest `Reply`")]
impl Provider for Fake {
    fn schema(&self) -> &ProviderSchema {
        &SCHEMA
    }

    async fn validate_provider(&self, config: Value) -> Answered<()> {
        self.configure(config).await
    }

    async fn configure(&self, config: Value) -> Answered<()> {
        let error = (text(&config, "region") == Some("nowhere")).then(|| "no such region".into());
        lock(&self.seen.provider_blocks).push(config);
        answer((), error)
    }

    async fn validate_resource(&self, _: &str, config: Value) -> Answered<()> {
        let label = text(&config, "label").filter(|label| label.contains('-'));
        answer((), label.map(|label| format!("{label} has a dash")))
    }

    async fn upgrade_state(&self, _: &str, _: u64, _: &[u8]) -> Answered<Value> {
        unreachable!("no test has a stored state")
    }

    async fn read(&self, _: &str, _: ResourceObject) -> Answered<ResourceObject> {
        unreachable!("a read is simulated")
    }

    async fn plan(&self, _: &str, change: ChangeRequest) -> Answered<PlannedObject> {
        let ChangeRequest { prior, next, private, .. } = change;
        assert!(
            private.is_empty() || private == b"own",
            "the provider got another's private state"
        );
        let mut object = ResourceObject { state: next.clone(), private: b"own".into() };
        if prior.is_null() {
            for (name, attribute) in &SCHEMA.resources["fake_server"].block.attributes {
                if attribute.presence.is_computed() && next.get(name).is_some_and(Value::is_null) {
                    let unknown = Value::unknown(attribute.implied_type());
                    object.state = with_part(&object.state, &[key(name)], &unknown);
                }
            }
            let error = text(&next, "script").filter(|script| script.starts_with("arn:"));
            let error = error.map(|script| format!("{script} is no script"));
            return answer(PlannedObject { object, requires_replace: Vec::new() }, error);
        }
        let differs = |name: &str| prior.get(name) != next.get(name);
        if differs("search_version") {
            self.api.answer(&ApiRequest::default());
        }
        let size = |state: &Value| state.get("size")?.as_number()?.to_i64();
        let shrinks = (size(&next) < size(&prior)).then_some("size");
        let forcing =
            ["name_prefix", "parent", "parents", "script", "tenancy", "password", "encrypted"];
        let requires_replace =
            forcing.into_iter().chain(shrinks).map(|name| AttributePath(vec![key(name)]));
        let error = match text(&prior, "status") {
            Some("ready" | "gone") if differs("engine_version") => {
                text(&prior, "engine_version").is_none().then(|| "malformed old version".into())
            }
            Some("ready" | "gone") => None,
            other => Some(format!("{other:?} is not valid. Valid Values: [ready gone]")),
        };
        answer(PlannedObject { object, requires_replace: requires_replace.collect() }, error)
    }

    async fn apply(&self, _: &str, _: ChangeRequest) -> Answered<ResourceObject> {
        unreachable!("an apply is simulated")
    }

    async fn import(&self, _: &str, _: &str) -> Answered<Option<ResourceObject>> {
        answer(None, Some("not an id".into()))
    }

    async fn validate_data_source(&self, _: &str, _: Value) -> Answered<()> {
        answer((), None)
    }

    async fn read_data_source(&self, _: &str, config: Value) -> Answered<Value> {
        let found = with_part(&config, &[key("id")], &"computed-locally".into());
        match text(&config, "query") {
            Some("local") => answer(found, None),
            Some("malformed") => answer(config, Some("the query is malformed".into())),
            _ => answer(config, Some(self.api.answer(&ApiRequest::default()).body)),
        }
    }

    fn stop(&self) {}
}

pub struct FakeSandbox(pub Handle, pub Arc<Seen>);

struct NoProcess;

impl ProviderProcess for NoProcess {
    fn crash_report(&mut self) -> String {
        "it was ended by the test".into()
    }

    fn wait(&mut self, _: Duration) {}
}

impl Sandbox for FakeSandbox {
    fn is_sealed(&self) -> bool {
        true
    }

    fn api_url(&self) -> String {
        "http://127.0.0.1:1".into()
    }

    fn launch(&self, spec: &ProcessSpec) -> Result<(Box<dyn ProviderProcess>, Handshake), String> {
        static SOCKETS: AtomicU64 = AtomicU64::new(0);
        let number = SOCKETS.fetch_add(1, Ordering::Relaxed);
        let socket =
            std::env::temp_dir().join(format!("tfprobe-fake-{}-{number}", std::process::id()));
        let fake = Served(Fake { api: spec.api.clone(), seen: self.1.clone() });
        let server = Server::start_shared(&self.0, &socket, Protocol::V6, Arc::new(fake)).unwrap();
        let handshake = server.handshake();
        self.1.launches.fetch_add(1, Ordering::SeqCst);
        lock(&self.1.servers).push(server);
        Ok((Box::new(NoProcess), handshake))
    }
}
