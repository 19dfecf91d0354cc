//! What behaviour changed between two results files.

use std::collections::{BTreeMap, BTreeSet};

use crate::behaviour::{Behaviour, Difference};
use crate::case::{Case, Verdict, label};
use crate::file::Results;

#[derive(Default)]
pub struct Diff<'a> {
    /// The old case, the new one, and how they differ.
    pub changed: Vec<(&'a Case, &'a Case, Vec<Difference>)>,
    pub compared: usize,
    /// How many of the compared cases were compared with an older version of their engine.
    pub with_older: usize,
    pub racy: usize,
    /// How many of the compared cases had a simulated apply, in the old file and in the new one.
    pub simulated: [usize; 2],
    /// New cases with nothing to be compared with.
    pub only_new: Vec<&'a Case>,
    /// Old cases that are missing although their scenario and engine ran, which is a change.
    pub lost: Vec<&'a Case>,
    /// Old cases of other scenarios or shards.
    pub only_old: Vec<&'a Case>,
}

pub fn diff<'a>(old: &'a Results, new: &'a Results) -> Diff<'a> {
    let key = |case: &'a Case| (&case.scenario, label(&case.matrix), case.engine.name);
    let mut versions = BTreeMap::<_, BTreeMap<_, _>>::new();
    for case in &old.cases {
        versions.entry(key(case)).or_default().insert(&case.engine.version, case);
    }
    let racy: BTreeSet<_> = old
        .scenarios
        .iter()
        .chain(&new.scenarios)
        .filter(|scenario| scenario.racy)
        .map(|scenario| &scenario.name)
        .collect();

    let mut diff = Diff::default();
    for case in &new.cases {
        if racy.contains(&case.scenario) {
            diff.racy += 1;
            continue;
        }
        let older = versions
            .get(&key(case))
            .into_iter()
            .flat_map(|known| known.range::<&semver::Version, _>(..=&case.engine.version));
        // Across versions, a skip says only that the scenario does not cover one of them.
        let ran = |case: &Case| case.verdict != Verdict::Skip;
        match older.map(|(_, earlier)| *earlier).rfind(|earlier| {
            earlier.engine.version == case.engine.version || ran(earlier) && ran(case)
        }) {
            None => diff.only_new.extend(ran(case).then_some(case)),
            Some(before) if !ran(before) && !ran(case) => {}
            Some(before) => {
                diff.compared += 1;
                for (count, side) in diff.simulated.iter_mut().zip([before, case]) {
                    *count += usize::from(side.simulated.is_some());
                }
                diff.with_older += usize::from(before.engine.version != case.engine.version);
                let mut differences = Behaviour::of(before).differences(&Behaviour::of(case));
                if !before.was_observed() || !case.was_observed() {
                    differences.retain(|difference| difference.subject == "verdict");
                }
                diff.changed.extend((!differences.is_empty()).then_some((
                    before,
                    case,
                    differences,
                )));
            }
        }
    }
    let ran: BTreeSet<_> = new.cases.iter().map(|case| (key(case), &case.engine.version)).collect();
    let (old_engines, new_engines) = (old.engines(), new.engines());
    for case in &old.cases {
        // A case is the measure for its own version, and for newer ones that the old file lacks.
        let (name, version) = (case.engine.name, &case.engine.version);
        let next =
            old_engines.iter().find(|engine| engine.name == name && engine.version > *version);
        let mut measured = new_engines.iter().filter(|engine| {
            engine.name == name
                && engine.version >= *version
                && next.is_none_or(|next| engine.version < next.version)
        });
        if measured.any(|engine| !ran.contains(&(key(case), &engine.version))) {
            if should_have(new, old, case) { &mut diff.lost } else { &mut diff.only_old }
                .push(case);
        }
    }
    diff
}

/// Whether the new run would have had this old case, had nothing changed.
fn should_have(new: &Results, old: &Results, case: &Case) -> bool {
    let Some(scenario) = new.scenario(&case.scenario) else { return false };
    let is_whole = new.shard.is_none_or(|shard| shard.count == 1);
    let is_same_shard = (new.shard, &new.selection) == (old.shard, &old.selection);
    // Any other case may be in another shard, unless its combination has left the matrix.
    is_whole || is_same_shard || !scenario.combinations.contains(&label(&case.matrix))
}
