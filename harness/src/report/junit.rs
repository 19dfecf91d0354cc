//! `junit.xml`: a suite for each scenario, a test for each case.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use tfprobe_results::Verdict;

use super::failures::behind_a_no;
use super::finding::{Finding, simulation_notice};
use super::problem::describe_problem;

pub fn junit(findings: &[Finding]) -> Report {
    let mut report = Report::new("tfprobe");
    for Finding { scenario, cases, .. } in findings {
        let mut suite = TestSuite::new(xml_text(&scenario.name));
        for case in cases {
            let mut status = match case.verdict {
                Verdict::Pass => TestCaseStatus::success(),
                Verdict::Unstable if scenario.racy => TestCaseStatus::success(),
                Verdict::Skip => TestCaseStatus::skipped(),
                Verdict::Fail | Verdict::Unstable | Verdict::Unsure => {
                    TestCaseStatus::non_success(NonSuccessKind::Failure)
                }
                Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
            };
            if case.verdict == Verdict::Unsure {
                status.set_type("unsure");
            }
            if let Some(reason) = &case.reason {
                status
                    .set_message(xml_text(reason))
                    .set_description(xml_text(&describe_problem(case, scenario)));
            }
            let mut test = TestCase::new(xml_text(&case.id), status);
            test.set_classname(xml_text(&scenario.name))
                .set_time(Duration::from_millis(case.milliseconds));
            let warnings = case.warnings.iter().map(|it| format!("warning: {it}\n"));
            let simulated = simulation_notice([*case]).map(|notice| notice + "\n");
            let notes: String =
                simulated.into_iter().chain(warnings).chain([behind_a_no(&[case])]).collect();
            if !notes.is_empty() {
                test.set_system_out(xml_text(&notes));
            }
            suite.add_test_case(test);
        }
        report.add_test_suite(suite);
    }
    report
}

/// XML has no way to write these two, and the library removes only control characters.
fn xml_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
