//! A cluster of the user's own, whose API server throttles, stumbles or stays broken.

use crate::assert_cases_end_with;
use crate::mock::Mock;
use crate::support::Sandbox;

const WAIT: &str = r#"
variable "map" { default = "a" }
resource "stub_wait" "it" {
  object = "ConfigMap/${var.map}"
  field  = "data.ready"
}"#;

#[test]
fn a_wait_outlasts_throttling_and_passing_server_errors() {
    let mut script = [429, 500, 502, 503, 504].into_iter();
    let mock =
        Mock::serve(move |request| request.ends_with("/configmaps/a").then(|| script.next())?);
    let scenario = r#"cluster = true
    step "wait" {
      expect { state = { "stub_wait.it.status.data.ready" = "yes" } }
    }"#;
    mock.run(&Sandbox::with(WAIT, scenario)).exits(0);
    assert_eq!(mock.requests().iter().filter(|it| it.ends_with("/configmaps/a")).count(), 6);
}

#[test]
fn a_lasting_server_error_is_an_error_of_its_case_but_a_refusal_is_an_observation() {
    let mock = Mock::serve(|request| request.rsplit_once("/configmaps/")?.1.parse().ok());
    let scenario = r#"cluster = true
    matrix { status = ["403", "500"] }
    step "wait" {
      variables = { map = matrix.status }
      expect { error = "as scripted" }
    }"#;
    let sandbox = Sandbox::with(WAIT, scenario);
    mock.run(&sandbox).exits(2);
    assert_cases_end_with(&sandbox, &["", "the API server is unavailable: as scripted (500)"]);
}

#[test]
fn a_cluster_that_is_lost_behind_the_stubs_back_is_an_error_too() {
    let scenario = "cluster = true\nstep \"a\" {\nexec = [\"false\"]\nmay_fail = true\n}";
    let (sandbox, mut is_lost) = (Sandbox::with("", scenario), false);
    let mock = Mock::serve(move |request| {
        let was_lost = is_lost;
        is_lost |= request.ends_with("/serviceaccounts/default");
        was_lost.then_some(502)
    });
    mock.run(&sandbox).exits(2);
    assert_cases_end_with(&sandbox, &["lost the kubeconfig's cluster"]);
}

#[test]
fn a_namespace_that_cannot_be_used_is_not_left_behind() {
    let mock = Mock::serve(|request| request.ends_with("/serviceaccounts/default").then_some(403));
    let sandbox = Sandbox::with(WAIT, "cluster = true\nstep \"a\" {}");
    mock.run(&sandbox).exits(2).says("cannot create the case's namespace: as scripted (403)");
    assert!(mock.requests().iter().any(|it| it.starts_with("DELETE /api/v1/namespaces/tfprobe-")));
}
