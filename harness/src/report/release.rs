//! What the cases of a module's release check add up to.

use std::collections::BTreeSet;

use tfprobe_model::Address;
use tfprobe_results::{Case, Comparison, Outcome, ScenarioInfo, Verdict, value_label};
use tfprobe_system::progress::plural;

fn broken(case: &Case) -> impl Iterator<Item = &Comparison> {
    case.judgements().flat_map(|it| &it.checks).filter(|it| it.outcome == Outcome::Broken)
}

/// The ways in which the example no longer fits the module.
pub fn interface_breaks(case: &Case) -> impl Iterator<Item = &Comparison> {
    broken(case).filter(|check| check.check == Comparison::INTERFACE)
}

/// Whether the apply would surely fail, or lose something that the plan keeps.
pub fn goes_wrong(case: &Case) -> bool {
    broken(case)
        .any(|check| [Comparison::HAZARD, Comparison::REHEARSAL].contains(&check.check.as_str()))
}

/// Counts the objects that would be destroyed, or with `of_outputs` the outputs that would change.
pub fn losses(case: &Case, of_outputs: bool) -> usize {
    let lost =
        broken(case).filter(|check| check.check == Comparison::UPGRADE).map(|check| &check.subject);
    let is_output =
        |subject: &str| subject.parse().is_ok_and(|address: Address| address.is_output());
    lost.filter(|subject| is_output(subject) == of_outputs).collect::<BTreeSet<_>>().len()
}

/// Whether the release needs a new major version, and why. `None` for any other scenario.
pub fn conclusion(scenario: &ScenarioInfo, cases: &[&Case]) -> Option<(&'static str, String)> {
    if !scenario.is_release_check() {
        return None;
    }
    let count = |is_so: &dyn Fn(&Case) -> bool| {
        BTreeSet::from_iter(
            cases.iter().filter(|it| is_so(it)).map(|it| it.matrix.get("example").map(value_label)),
        )
        .len()
    };
    let (all, ran) = (scenario.combinations.len(), count(&|_| true));
    // A module that has no examples is applied by itself.
    let has_examples = cases.iter().any(|case| case.matrix.contains_key("example"));
    let scope = |count| match has_examples {
        true => format!(" in {count} of {}", plural(all, "example")),
        false => String::new(),
    };
    let parts = |counted: &[(usize, &str)]| {
        let some = counted.iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(some.map(|(count, what)| format!("{what}{}", scope(*count))))
    };
    let findings = parts(&[
        (count(&|case| losses(case, false) > 0), "objects would be destroyed"),
        (count(&goes_wrong), "the apply would go wrong"),
        (count(&|case| interface_breaks(case).next().is_some()), "the interface is broken"),
        (count(&|case| losses(case, true) > 0), "outputs would change"),
    ]);
    let gaps = parts(&[
        (count(&|case| case.verdict == Verdict::Unsure), "the answer is unsure"),
        (count(&|case| !case.was_observed()) + all.saturating_sub(ran), "nothing could be checked"),
    ]);
    Some(match (findings.is_empty(), gaps.is_empty()) {
        (false, _) => ("Yes", [findings, gaps].concat().join("; ")),
        (true, false) => ("Cannot tell", gaps.join("; ")),
        (true, true) => ("No", format!("every object and output is kept{}", scope(all))),
    })
}
