//! Merging, comparing and compacting, on recorded results.

use std::path::Path;

use serde_json::json;

use crate::{ClaimVerdict, Results, Shard, diff, merge};

/// `run.json` is a run of the scenarios in `tests/recorded/probes` on two engines. `upgrade.json`
/// is an upgrade with three fixtures: one safe, one not, and one that fails to plan.
fn recorded(name: &str) -> Results {
    Results::read(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../harness/tests/recorded").join(name),
    )
    .unwrap()
}

fn shard(index: usize) -> Results {
    let whole = recorded("run.json");
    let cases = whole.cases.iter().skip(index - 1).step_by(2).cloned().collect();
    Results { shard: Some(Shard { index, count: 2 }), cases, ..whole }
}

fn merged(parts: Vec<Results>) -> Result<Results, String> {
    let named = parts.into_iter().enumerate().map(|(n, part)| (format!("file{n}"), part));
    merge(named.collect()).map_err(|error| error.to_string())
}

#[test]
fn claims_are_summed_up_over_their_cases() {
    let results = recorded("run.json");
    let verdicts = Vec::from_iter(results.claims.iter().map(|it| (it.name.as_str(), it.verdict)));
    use ClaimVerdict::{Mixed, Refuted, Untested};
    assert_eq!(verdicts, [("in-place", Refuted), ("only-itself", Mixed), ("created", Untested)]);
}

#[test]
fn shards_merge_into_the_whole_run_in_any_order() {
    let whole = merged(vec![shard(2), shard(1)]).unwrap();
    assert_eq!(json!(whole.cases), json!(recorded("run.json").cases));
}

#[test]
fn parts_that_do_not_make_one_whole_run_are_refused() {
    let mut edited = shard(2);
    edited.scenarios[0].digest = "other".to_owned();
    for (parts, words) in [
        (vec![shard(1)], "shard 2/2 of the run in file0 is missing"),
        (vec![shard(1), Results { selection: "other".to_owned(), ..shard(2) }], "is missing"),
        (vec![shard(1), shard(2), shard(1)], "shard 1/2 is given twice"),
        (vec![shard(1), shard(2), recorded("run.json")], "is in both file0 and file2"),
        (vec![shard(1), edited], "another version of the scenario"),
        (vec![shard(1), Results { interrupted: true, ..shard(2) }], "was interrupted"),
    ] {
        let error = merged(parts).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_compact_form_keeps_all_behaviour_and_a_damaged_file_is_refused() {
    let (whole, folder) = (recorded("run.json"), tempfile::tempdir().unwrap());
    let path = folder.path().join("baseline.json");
    whole.write_compact(&path).unwrap();
    let (compact, text) = (Results::read(&path).unwrap(), std::fs::read_to_string(&path).unwrap());
    let compared = diff(&compact, &whole);
    assert!(compared.changed.is_empty() && compared.compared == 8 && text.contains("steps_as"));

    let renamed = text.replace(r#""steps_as":""#, r#""steps_as":"other"#);
    for damaged in ["", "{}", r#"{"format": 1}"#, &text[..text.len() / 2], &renamed] {
        std::fs::write(&path, damaged).unwrap();
        assert!(Results::read(&path).is_err(), "{damaged}");
    }
}

#[test]
fn a_case_is_lost_unless_another_shard_may_have_it() {
    let old = recorded("run.json");
    let gone = old.cases.iter().find(|case| !case.matrix.is_empty()).unwrap();
    let without_it = |shard: Option<(usize, usize)>| {
        let mut new = Results { selection: "other".to_owned(), ..old.clone() };
        new.shard = shard.map(|(index, count)| Shard { index, count });
        new.cases.retain(|case| (&case.scenario, &case.matrix) != (&gone.scenario, &gone.matrix));
        new
    };
    let lost = |new: &Results| diff(&old, new).lost.len();
    assert_eq!([None, Some((1, 1)), Some((1, 2))].map(|it| lost(&without_it(it))), [2, 2, 0]);

    let mut narrowed = without_it(Some((1, 2)));
    narrowed
        .scenarios
        .iter_mut()
        .for_each(|it| it.combinations.retain(|it| *it != crate::label(&gone.matrix)));
    assert_eq!(lost(&narrowed), 2);

    let mut racy = without_it(None);
    racy.scenarios.iter_mut().for_each(|it| it.racy = true);
    assert_eq!(lost(&racy), 2);

    let mut newer = without_it(None);
    newer.cases.iter_mut().for_each(|case| case.engine.version.major += 1);
    assert_eq!(lost(&newer), 2);
}
