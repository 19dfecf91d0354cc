//! Each report of recorded results, so that any change to what users read shows in a review.

use insta::assert_snapshot;
use tfprobe_results::diff;

use super::{Finding, changes, html, junit, markdown, terminal};
use crate::commands::evidence::text::Subject;
use crate::commands::upgrade::text::upgrade_text;
use crate::report::recorded;

#[test]
fn terminal_report() {
    let results = recorded("run.json");
    assert_snapshot!(terminal(&results, &Finding::all(&results), false));
}

#[test]
fn markdown_report() {
    let results = recorded("run.json");
    assert_snapshot!(markdown::markdown(&results, &Finding::all(&results)));
}

#[test]
fn junit_report() {
    let results = recorded("run.json");
    assert_snapshot!(junit::junit(&Finding::all(&results)).to_string().unwrap());
}

#[test]
fn html_data() {
    let (results, mut page) = (recorded("run.json"), Vec::new());
    html::write(&results, &Finding::all(&results), &mut page).unwrap();
    let page = String::from_utf8(page).unwrap();
    let data: Vec<_> = page
        .lines()
        .filter(|line| line.starts_with(r#"<script type="application/json""#))
        .collect();
    assert_eq!(data.len(), results.cases.len() + 2);
    // The other cases have the same form as the last one, which failed and so has causes too.
    let failed = data
        .iter()
        .rfind(|line| line.contains(r#""verdict":"fail"}"#) && line.contains("id=\"case-"));
    assert_snapshot!([*failed.unwrap(), data[data.len() - 2], data[data.len() - 1]].join("\n"));
}

#[test]
fn evidence_blocks() {
    let results = recorded("run.json");
    let block =
        |scenarios: &[String], claim| Subject::find(&results, scenarios, claim).unwrap().markdown();
    assert_snapshot!("evidence_of_a_scenario", block(&["taint".to_owned()], None));
    assert_snapshot!("evidence_of_a_claim", block(&[], Some("only-itself")));
}

#[test]
fn a_scenario_that_failed_or_is_in_error_is_no_evidence() {
    let results = recorded("run.json");
    for (scenario, verdict) in [("wrong", "verdict fail"), ("typo", "verdict error")] {
        let error = Subject::find(&results, &[scenario.to_owned()], None).err().unwrap();
        assert!(error.to_string().ends_with(verdict), "{error}");
    }
}

#[test]
fn upgrade_report() {
    assert_snapshot!(upgrade_text(&recorded("upgrade.json"), Default::default()));
}

#[test]
fn diff_report() {
    let (old, mut new) = (recorded("run.json"), recorded("run.json"));
    // The two engines differ in this scenario, so giving one the other's steps changes behaviour.
    assert!(old.cases[..2].iter().all(|case| case.scenario == "keys"));
    new.cases[0].steps = old.cases[1].steps.clone();
    new.cases.remove(2);
    assert_snapshot!(changes(&diff(&old, &new)));
}
