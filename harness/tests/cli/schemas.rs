//! Schemas, against an engine's account of them.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;

use serde_json::json;
use tfprobe_model::schema::{
    AttributeSchema, AttributeType, BlockSchema, NestedBlockSchema, Nesting, Presence,
    ProviderSchema, Schema, parse_provider_schemas,
};
use tfprobe_model::{ProviderSource, Type, Value, Word};
use tfprobe_plugin::{
    ChangeRequest, PlannedObject, Protocol, Provider, Reply, ResourceObject, Served, Server,
};
use tfprobe_provider_stub::Stub;

use crate::support::{Ended, Sandbox, cache, program, requires};

const ENGINES: [(&str, &str); 2] = [("tofu", "1.11.5"), ("terraform", "1.15.5")];

/// What the engine prints for `hashicorp/NAME`, which is attached if there is an entry for it.
fn printed(engine: (&str, &str), name: &str, entry: Option<serde_json::Value>) -> ProviderSchema {
    let (sandbox, source) = (Sandbox::new(), ProviderSource::implied_by(name));
    sandbox.write("main.tf", requires(name, ">= 0"));
    let attached = entry
        .iter()
        .flat_map(|entry| source.full_names().into_iter().map(move |full_name| (full_name, entry)));
    let attached = json!(attached.collect::<BTreeMap<_, _>>()).to_string();
    let run = |args: &[&str]| {
        let mut command = sandbox.start(program(engine.0, engine.1));
        command.args(args).env("CHECKPOINT_DISABLE", "1").env("TF_REATTACH_PROVIDERS", &attached);
        Ended::of(&mut command).exits(0).stdout
    };
    if entry.is_none() {
        run(&["init", &format!("-plugin-dir={}", cache().join("providers").display())]);
    }
    parse_provider_schemas(&run(&["providers", "schema", "-json"]))
        .unwrap()
        .remove(&source)
        .unwrap()
}

#[test]
fn the_engines_print_the_stubs_schema_which_has_all_that_was_released() {
    let (sandbox, runtime) = (Sandbox::new(), tokio::runtime::Runtime::new().unwrap());
    let stub = Stub::serve(runtime.handle(), &sandbox.path("stub"), None).unwrap();
    let mut released = parse_provider_schemas(include_str!("stub-schema.json")).unwrap();
    let mut released = released.pop_first().unwrap().1;
    let added_since =
        [("token".to_owned(), AttributeSchema::new(Type::String, Presence::Optional))];
    released.resources.get_mut("stub_wait").unwrap().block.attributes.extend(added_since);
    assert_eq!(&released, tfprobe_provider_stub::schema());
    for engine in ENGINES {
        let printed = printed(engine, "stub", Some(stub.reattach_entry()));
        assert_eq!(&printed, tfprobe_provider_stub::schema());
    }
}

#[test]
fn a_real_providers_schema_is_read() {
    let configuration =
        requires("tls", ">= 0") + "resource \"tls_private_key\" \"a\" { algorithm = \"RSA\" }";
    Sandbox::with(&configuration, "step \"a\" { command = \"plan\" }").tfprobe("run s").exits(0);
    let tls = printed(ENGINES[1], "tls", None);

    let key = &tls.resources["tls_private_key"];
    let attribute = |name: &str| &key.block.attributes[name];
    assert_eq!(key.version, 1);
    assert_eq!(attribute("algorithm"), &AttributeSchema::new(Type::String, Presence::Required));
    assert_eq!(attribute("rsa_bits").presence, Presence::OptionalComputed);
    assert!(attribute("private_key_pem").sensitive);
    let subject = &tls.resources["tls_self_signed_cert"].block.blocks["subject"];
    assert_eq!(subject.nesting, Nesting::List);
    assert_eq!(subject.block.attributes["street_address"].implied_type(), Type::list(Type::String));
    assert!(tls.provider.block.blocks.contains_key("proxy"));
    assert!(tls.data_sources.contains_key("tls_certificate"));
}

#[test]
fn every_nesting_and_flag_reaches_the_engines() {
    let plain = |presence| AttributeSchema::new(Type::set(Type::Number), presence);
    let attributes = [
        ("required", plain(Presence::Required)),
        ("both", plain(Presence::OptionalComputed)),
        ("secret", AttributeSchema { sensitive: true, ..plain(Presence::Computed) }),
    ];
    let attributes = BTreeMap::from(attributes.map(|(name, it)| (name.to_owned(), it)));
    let inner = BlockSchema { attributes: attributes.clone(), blocks: BTreeMap::new() };
    let mut block = inner.clone();
    for &nesting in Nesting::ALL {
        let mut nested = NestedBlockSchema::new(nesting, inner.clone());
        if nesting == Nesting::List {
            (nested.min_items, nested.max_items) = (1, Some(3));
        }
        block.blocks.insert(format!("{nesting}_block"), nested);
        if nesting != Nesting::Group {
            let ty = AttributeType::Nested(nesting, attributes.clone());
            let attribute = AttributeSchema { ty, ..plain(Presence::Optional) };
            block.attributes.insert(format!("{nesting}_attribute"), attribute);
        }
    }
    let password = AttributeSchema::new(Type::String, Presence::Optional);
    block.attributes.insert("password".into(), AttributeSchema { write_only: true, ..password });
    let resources = [("all_modes".to_owned(), Schema { version: 7, block })].into();
    let schema = ProviderSchema { resources, ..ProviderSchema::default() };

    let (sandbox, runtime) = (Sandbox::new(), tokio::runtime::Runtime::new().unwrap());
    let provider = Arc::new(Served(SchemaOnly(schema.clone())));
    let server =
        Server::start_shared(runtime.handle(), &sandbox.path("all"), Protocol::V6, provider)
            .unwrap();
    for engine in ENGINES {
        assert_eq!(printed(engine, "all", Some(server.reattach_entry())), schema);
    }
}

/// Printing a schema takes no other call.
struct SchemaOnly(ProviderSchema);

macro_rules! never_answers {
    ($($call:ident($($argument:ty),*) -> $answer:ty;)*) => {
        $(fn $call(&self, $(_: $argument),*) -> impl Reply<$answer> { pending() })*
    };
}

impl Provider for SchemaOnly {
    fn schema(&self) -> &ProviderSchema {
        &self.0
    }

    fn stop(&self) {}

    never_answers! {
        validate_provider(Value) -> ();
        configure(Value) -> ();
        validate_resource(&str, Value) -> ();
        upgrade_state(&str, u64, &[u8]) -> Value;
        read(&str, ResourceObject) -> ResourceObject;
        plan(&str, ChangeRequest) -> PlannedObject;
        apply(&str, ChangeRequest) -> ResourceObject;
        import(&str, &str) -> Option<ResourceObject>;
        validate_data_source(&str, Value) -> ();
        read_data_source(&str, Value) -> Value;
    }
}
