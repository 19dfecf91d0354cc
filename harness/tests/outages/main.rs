//! A provider that breaks and a cluster that stumbles or dies are never taken for an engine's behaviour.

#[path = "../support/mod.rs"]
mod support;

mod api_server;
mod control_plane;
mod mock;
mod provider;

use support::Sandbox;

/// Each case's verdict and reason, in the order of their ids.
fn verdicts(sandbox: &Sandbox) -> Vec<(String, String)> {
    let results = sandbox.results();
    let mut cases: Vec<_> = results["cases"].as_array().unwrap().iter().collect();
    cases.sort_by_key(|case| case["id"].as_str());
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    cases.into_iter().map(|case| (text(&case["verdict"]), text(&case["reason"]))).collect()
}

/// An empty cause stands for a pass, and any other for an error that names it.
#[track_caller]
fn assert_cases_end_with(sandbox: &Sandbox, causes: &[&str]) {
    let found = verdicts(sandbox);
    assert_eq!(found.len(), causes.len(), "{found:#?}");
    for ((verdict, reason), cause) in found.iter().zip(causes) {
        let expected = if cause.is_empty() { "pass" } else { "error" };
        assert!(verdict == expected && reason.contains(cause), "no {cause:?} in {found:#?}");
    }
    assert!(sandbox.leftovers().is_empty());
}
