mod doubts;
mod engine;
mod fake;

use std::sync::atomic::Ordering;

use engine::{Engine, SERVER};
use serde_json::json;
use tfprobe_model::Value;
use tfprobe_plugin::messages::{ImportRequest, ImportResponse, SchemaResponse};
use tfprobe_plugin::{Drift, Method, lock};

use crate::{Cloud, Mock};

async fn engine() -> Engine {
    Engine::configured(Cloud::new(Vec::new()), "1.0.0").await
}

fn mock(is_data_source: bool, type_name: &str, name: &str, value: &str) -> Mock {
    let defaults = [(name.to_owned(), value.into())].into();
    Mock { target: None, is_data_source, type_name: type_name.into(), defaults }
}

#[tokio::test]
async fn invented_values_repeat_between_runs_and_differ_between_twins() {
    let (first, second) = (engine().await, engine().await);
    second.apply(None, json!({"label": "unrelated"})).await;
    let (a, twin) = (first.apply(None, json!({})).await, first.apply(None, json!({})).await);
    assert_eq!(a.state, second.apply(None, json!({})).await.state);
    assert!(a.text("id") != twin.text("id") && a.text("arn") != twin.text("arn"));
    assert_eq!(first.apply(Some(&a), json!({"label": "new"})).await.text("id"), a.text("id"));
}

#[tokio::test]
async fn the_provider_corrects_a_value_that_it_would_reject() {
    assert_eq!(engine().await.apply(None, json!({})).await.text("status"), "ready");
}

#[tokio::test]
async fn a_data_source_is_invented_only_if_it_needs_the_network() {
    let engine = engine().await;
    assert_eq!(engine.look_up("local").await.unwrap(), "computed-locally");
    assert!(engine.look_up("malformed").await.unwrap_err().contains("malformed"));
    let id = engine.look_up("a").await.unwrap();
    assert_eq!(engine.look_up("a").await.unwrap(), id);
    assert_ne!(engine.look_up("b").await.unwrap(), id);
    assert_eq!(engine.cloud.inventions_in(&id)[0].to_string(), "data.fake_lookup.id");
    assert_eq!(engine.cloud.inventions_in("computed-locally"), []);
}

#[tokio::test]
async fn a_mock_wins_and_is_taken_for_a_fact() {
    let mocks = vec![
        mock(false, SERVER, "tenancy", "shared"),
        mock(true, "fake_lookup", "id", "mocked-id"),
    ];
    let engine = Engine::configured(Cloud::new(mocks), "1.0.0").await;
    let object = engine.apply(None, json!({})).await;
    assert_eq!(object.text("tenancy"), "shared");
    assert_eq!(engine.doubt(&object, json!({"tenancy": "dedicated"})).await, "");
    assert_eq!(engine.look_up("remote").await.unwrap(), "mocked-id");
    assert_eq!(engine.look_up("local").await.unwrap(), "mocked-id");
    assert_eq!(engine.simulator.check_mocks(), Ok(()));
}

#[tokio::test]
async fn a_mock_that_does_not_fit_is_named() {
    for (name, problem) in
        [("tenant", "there is no attribute `tenant`"), ("size", "`size` has to be of type number")]
    {
        let engine =
            Engine::configured(Cloud::new(vec![mock(false, SERVER, name, "x")]), "1.0.0").await;
        assert_eq!(
            engine.simulator.check_mocks(),
            Err(format!("mock_resource \"{SERVER}\": {problem}"))
        );
    }
}

#[tokio::test]
async fn validation_rejects_what_the_user_wrote_and_not_what_was_invented() {
    let engine = engine().await;
    let object = engine.apply(None, json!({})).await;
    assert!(object.text("id").contains('-'));
    assert_eq!(engine.validate(json!({"label": object.text("id")})).await, Ok(()));
    assert!(engine.validate(json!({"label": "a-b", "parent": object.text("id")})).await.is_err());
}

#[tokio::test]
async fn an_error_about_an_invented_value_prints_the_mock_to_add() {
    let engine = engine().await;
    let script = format!("arn:{}", engine.look_up("a").await.unwrap());
    let error = engine.plan(None, json!({"script": script})).await.unwrap_err();
    assert!(error.contains("mock_data \"fake_lookup\" {\n  defaults = {\n    id = "), "{error}");
}

#[tokio::test]
async fn import_is_refused_with_a_note() {
    let engine = engine().await;
    let request = ImportRequest { type_name: SERVER.into(), id: "x".into() };
    let answer: ImportResponse = engine.call(Method::Import, request).await;
    assert_eq!(answer.diagnostics[0].summary, "A simulated provider cannot import");
    assert!(engine.cloud.take_notes()[0].contains("import of fake_server"));
}

#[tokio::test]
async fn drift_shows_in_a_read_of_that_object_until_an_apply_undoes_it() {
    let (engine, config) = (engine().await, json!({"label": "a"}));
    let (object, twin) =
        (engine.apply(None, config.clone()).await, engine.apply(None, config.clone()).await);
    let drift = |drift| engine.cloud.drift(SERVER, &object.state, &drift);
    let set = |name: &str| Drift::Set([(name.to_owned(), Value::from("b"))].into());
    assert!(drift(set("size")).is_err());
    drift(set("label")).unwrap();
    assert_eq!(engine.refresh(&twin).await.unwrap().text("label"), "a");
    let drifted = engine.refresh(&object).await.unwrap();
    assert_eq!(drifted.text("label"), "b");
    let mended = engine.apply(Some(&drifted), config).await;
    assert_eq!(engine.refresh(&mended).await.unwrap().text("label"), "a");
    let saved = engine.cloud.save();
    drift(Drift::Delete).unwrap();
    assert!(engine.refresh(&mended).await.unwrap().state.is_null());
    engine.cloud.restore(&saved);
    drift(Drift::Unreadable(true)).unwrap();
    assert!(engine.refresh(&mended).await.is_err());
}

#[tokio::test]
async fn no_credential_reaches_any_kind_of_provider() {
    for name in ["aws", "google", "google-beta", "azurerm", "other"] {
        let mut engine = Engine::start(Cloud::new(Vec::new()), name, "1.0.0", None).await;
        let block = json!({
            "region": "north", "token": "HIDDEN", "secret_key": "HIDDEN", "profile": "HIDDEN",
            "credentials": "HIDDEN", "client_secret": "HIDDEN", "endpoint": "https://me:HIDDEN@host/",
        });
        engine.connect(block).await.unwrap();
        let seen = format!("{:?}", lock(&engine.seen.provider_blocks));
        assert!(!seen.contains("HIDDEN"), "{name}: {seen}");
        assert!(seen.contains("north") || name == "azurerm", "{name}: {seen}");
    }
}

#[tokio::test]
async fn a_provider_that_does_not_start_says_what_to_supply() {
    let error =
        engine().await.connect(json!({"region": "nowhere", "token": "t"})).await.unwrap_err();
    assert!(
        error.contains("no such region") && error.contains("withheld or replaced: token"),
        "{error}"
    );
}

#[tokio::test]
async fn each_configuration_has_one_process_which_is_restarted_if_it_dies() {
    let mut engine = Engine::start(Cloud::new(Vec::new()), "fake", "1.0.0", None).await;
    for region in ["north", "south", "north", "south"] {
        engine.connect(json!({"region": region})).await.unwrap();
    }
    assert_eq!(engine.seen.launches.load(Ordering::SeqCst), 2);
    lock(&engine.seen.servers).clear();
    tokio::task::yield_now().await;
    engine.apply(None, json!({})).await;
    assert_eq!(engine.seen.launches.load(Ordering::SeqCst), 3);
    let blocks = lock(&engine.seen.provider_blocks);
    assert_eq!((blocks.len(), &blocks[2]), (3, &blocks[1]));
}

#[tokio::test]
async fn the_schema_is_cached_and_pruned() {
    let folder = std::env::temp_dir().join(format!("tfprobe-schemas-{}", std::process::id()));
    let start = || Engine::start(Cloud::new(Vec::new()), "fake", "1.0.0", Some(folder.clone()));
    let launches = |engine: &Engine| engine.seen.launches.load(Ordering::SeqCst);
    assert_eq!(launches(&start().await), 1);
    let engine = start().await;
    engine.simulator.keep_types([SERVER.to_owned()]);
    let served: SchemaResponse = engine.call(Method::GetSchema, ()).await;
    assert_eq!(Vec::from_iter(served.resource_schemas.keys()), [SERVER]);
    assert!(served.data_source_schemas.is_empty() && !served.provider.is_empty());
    assert_eq!(launches(&engine), 0);

    let file = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read(&file).unwrap();
    std::fs::write(&file, &whole[..whole.len() - 2]).unwrap();
    assert_eq!(launches(&start().await), 1);
    std::fs::remove_dir_all(&folder).unwrap();
}
