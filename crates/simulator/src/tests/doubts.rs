//! Plans that a simulation would get wrong are in doubt, and ordinary ones are not.

use serde_json::json;

use super::{Engine, engine};
use crate::Sensitivity;
use crate::values::{key, with_part};

#[tokio::test]
async fn ordinary_changes_are_sure() {
    let engine = engine().await;
    let (a, b) = (engine.apply(None, json!({})).await, engine.apply(None, json!({})).await);
    let object = engine.apply(None, json!({"parent": a.text("id"), "size": 5})).await;
    for config in [
        json!({"parent": a.text("id"), "size": 5}),
        json!({"parent": a.text("id"), "size": 5, "label": "new"}),
        json!({"parent": a.text("id"), "size": 4}),
        json!({"parent": a.text("id"), "size": 6}),
        json!({"parent": b.text("id"), "size": 5}),
        // One sure cause of a replacement is enough.
        json!({"parent": b.text("id"), "size": 5, "tenancy": "default"}),
    ] {
        assert_eq!(engine.doubt(&object, config.clone()).await, "", "{config}");
    }
}

#[tokio::test]
async fn setting_what_the_cloud_chose_is_in_doubt_whatever_is_planned() {
    let engine = engine().await;
    let object = engine.apply(None, json!({})).await;
    for (config, reason) in [
        (json!({"tenancy": "default"}), "replaced unless the cloud already has tenancy = default"),
        (json!({"tenancy": "x", "size": 9}), "replaced unless the cloud already has tenancy = x"),
        (
            json!({"password": "s3cret"}),
            "replaced unless the cloud already has the configured password",
        ),
        // An update from the invented size, which may really be larger.
        (json!({"size": 9}), "may be replaced unless the cloud already has size = 9"),
        // No change from the invented flag.
        (
            json!({"encrypted": false}),
            "may be replaced unless the cloud already has encrypted = false",
        ),
        // The provider cannot plan from the invented version.
        (
            json!({"engine_version": "6.2"}),
            "may be replaced unless the cloud already has engine_version = 6.2",
        ),
    ] {
        assert_eq!(engine.doubt(&object, config).await, reason);
    }
    let resized = engine.apply(Some(&object), json!({"size": 9})).await;
    assert_eq!(engine.doubt(&resized, json!({"size": 8})).await, "");
}

#[tokio::test]
async fn a_replacement_by_another_release_alone_is_in_doubt() {
    let old = engine().await;
    let mut object = old.apply(None, json!({"script": "echo"})).await;
    object.state = with_part(&object.state, &[key("script")], &"hash".into());
    let new = Engine::configured(old.cloud.clone(), "2.0.0").await;
    assert_eq!(
        new.doubt(&object, json!({"script": "echo"})).await,
        "replaced unless provider 2.0.0 rewrites script, as stored by 1.0.0, when it reads the object"
    );
    assert_eq!(new.doubt(&object, json!({"script": "other"})).await, "");
}

#[tokio::test]
async fn the_provider_tells_which_arguments_of_a_kept_object_could_replace_it() {
    let engine = engine().await;
    let config = json!({"parent": "a", "parents": ["m"], "label": "x"});
    let object = engine.apply(None, config.clone()).await;
    engine.plan(Some(&object), config).await.unwrap();
    let kept = engine.doubts.take_kept().pop().unwrap();
    for (path, may_replace) in
        [("parent", true), ("parents[3]", true), ("label", false), ("nothing", true)]
    {
        let found = kept.sensitivity_to(&path.parse().unwrap()).await;
        assert_eq!(found == Sensitivity::MayReplace, may_replace, "{path}");
    }
}

#[tokio::test]
async fn only_the_plan_that_asked_the_api_is_in_doubt() {
    let engine = engine().await;
    let (asking, other) =
        (engine.apply(None, json!({})).await, engine.apply(None, json!({})).await);
    let plans = [(&other, "label"), (&asking, "search_version"), (&other, "label")];
    futures::future::join_all(
        plans.map(|(object, name)| engine.plan(Some(object), json!({name: "1"}))),
    )
    .await;
    let [doubt] = &engine.doubts.take()[..] else { panic!("expected one doubt") };
    assert!(doubt.id == asking.text("id") && doubt.reason.contains("asked its API"));
}

#[tokio::test]
async fn a_configured_name_surely_has_no_prefix() {
    let engine = engine().await;
    let object = engine.apply(None, json!({"name": "app"})).await;
    assert_eq!(engine.doubt(&object, json!({"name_prefix": "app-"})).await, "");
    let generated = engine.apply(None, json!({"name_prefix": "app-"})).await;
    assert!(generated.text("name").starts_with("app-"));
}

#[tokio::test]
async fn an_ignored_value_raises_no_doubt_and_stays_invented() {
    let engine = engine().await;
    let object = engine.apply(None, json!({})).await;
    let ignoring = json!({"size": object.state.get("size").unwrap().to_json(), "label": "new"});
    assert_eq!(engine.doubt(&object, ignoring.clone()).await, "");
    let updated = engine.apply(Some(&object), ignoring).await;
    assert!(engine.doubt(&updated, json!({"size": 9})).await.starts_with("may be replaced"));
}
