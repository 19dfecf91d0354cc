//! From the outcomes of blocks to the verdict on a case.

use tfprobe_results::Outcome::{self, Broken, Held, NotApplicable, Unmatched, Untested};
use tfprobe_results::Verdict;

use super::{Ruling, failed_plan, replacement, ruling};

const TRUE: &str = r#"actions = { "t.db" = "replace" }"#;
const FALSE: &str = r#"actions = { "t.db" = "no-op" }"#;
const TYPO: &str = r#"actions = { "t.bd" = "no-op" }"#;

/// Each block is its header and its body.
fn step(name: &str, settings: &str, blocks: &[(&str, &str)]) -> String {
    let blocks: String =
        blocks.iter().map(|(head, body)| format!("{head} {{\n{body}\n}}\n")).collect();
    format!("step \"{name}\" {{\n{settings}\n{blocks}}}\n")
}

fn summary(ruling: &Ruling) -> (Verdict, Vec<Outcome>) {
    (ruling.verdict, ruling.judgements.iter().flatten().map(|it| it.outcome).collect())
}

#[test]
fn only_an_expectation_fails_a_case() {
    let with = |blocks| ruling(&step("s", "", blocks), &[replacement()]);
    let passed = with(&[("expect", TRUE), ("claim \"c\"", FALSE), ("answer", FALSE)]);
    assert_eq!(
        (summary(&passed), passed.reason),
        ((Verdict::Pass, vec![Held, Broken, Broken]), None)
    );

    let failed = with(&[("expect", FALSE)]);
    assert_eq!(failed.verdict, Verdict::Fail);
    let reason = r#"step "s": actions t.db: expected no-op, observed delete-create"#;
    assert_eq!(failed.reason.unwrap(), reason);
}

#[test]
fn a_typo_fails_an_expectation_and_puts_a_claim_in_error() {
    let with = |blocks| summary(&ruling(&step("s", "", blocks), &[replacement()]));
    assert_eq!(with(&[("expect", TYPO)]), (Verdict::Fail, vec![Unmatched]));
    assert_eq!(with(&[("claim \"c\"", TYPO)]), (Verdict::Error, vec![Unmatched]));
    assert_eq!(with(&[("answer", TYPO), ("expect", FALSE)]).0, Verdict::Fail);
}

#[test]
fn a_failure_says_something_about_a_claim_only_if_the_scenario_allows_for_it() {
    let claim = ("claim \"c\"", "tainted = []");
    let with = |settings, blocks: &[_]| ruling(&step("s", settings, blocks), &[failed_plan()]);
    let surprised = with("", &[claim]);
    assert_eq!(summary(&surprised), (Verdict::Fail, vec![Untested]));
    assert_eq!(surprised.reason.unwrap(), r#"step "s": plan failed: Invalid index"#);

    // The check itself holds, but a claim that mentions no error claims that the step works.
    assert_eq!(summary(&with("may_fail = true", &[claim])), (Verdict::Pass, vec![Broken]));
    let foreseen = with("", &[("expect", r#"error = "Invalid index""#), claim]);
    assert_eq!(summary(&foreseen), (Verdict::Pass, vec![Held, Broken]));
    let another = with("", &[("expect", r#"error = "Cycle""#), claim]);
    assert_eq!(summary(&another), (Verdict::Fail, vec![Broken, Untested]));
    let only_claimed = with("", &[("claim \"c\"", r#"error = "Invalid index""#)]);
    assert_eq!(summary(&only_claimed), (Verdict::Fail, vec![Untested]));
}

#[test]
fn a_block_for_another_engine_or_in_a_step_that_was_not_reached_is_not_judged() {
    let on = |engines| format!("engines = {{ {engines} }}\n{FALSE}");
    let (other, older) = (on(r#"terraform = "*""#), on(r#"tofu = "< 1.11""#));
    let steps = step("first", "", &[("expect", &other), ("expect", &older)])
        + &step("second", "", &[("expect", FALSE)]);
    let judged = summary(&ruling(&steps, &[replacement()]));
    assert_eq!(judged, (Verdict::Pass, vec![NotApplicable, NotApplicable, Untested]));

    let ours = step("s", "", &[("expect", &on(r#"tofu = ">= 1.11""#))]);
    assert_eq!(ruling(&ours, &[replacement()]).verdict, Verdict::Fail);
}
