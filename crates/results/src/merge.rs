//! Joins the results of shards, and of runs on different engines or scenarios.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tfprobe_system::error::{Error, Result, bail};

use crate::case::label;
use crate::file::{Results, ScenarioInfo, Shard};

/// Joins results into one. Each part comes with the name of its file.
pub fn merge(mut parts: Vec<(String, Results)>) -> Result<Results> {
    check_shards(
        parts.iter().map(|(file, part)| (file.as_str(), part.selection.as_str(), part.shard)),
    )?;
    if let [(_, Results { shard: None, .. })] = parts[..] {
        return Ok(parts.remove(0).1);
    }
    let (mut scenarios, mut cases) = (Vec::<ScenarioInfo>::new(), Vec::new());
    let (mut positions, mut origins) = (HashMap::new(), HashMap::new());
    for (file, part) in parts {
        if part.interrupted {
            return Err(Error::new(format!("{file} is from a run that was interrupted"))
                .help("run it again"));
        }
        for scenario in part.scenarios {
            let position = *positions.entry(scenario.name.clone()).or_insert(scenarios.len());
            match scenarios.get(position) {
                None => scenarios.push(scenario),
                Some(known)
                    if known.digest == scenario.digest
                        && !known.has_other_locks_than(&scenario) => {}
                Some(_) => bail!(
                    "{file} ran another version of the scenario {} than an earlier file",
                    scenario.name
                ),
            }
        }
        for case in part.cases {
            if let Some(other) = origins.insert(case.id.clone(), file.clone()) {
                bail!("the case {} is in both {other} and {file}", case.id);
            }
            cases.push(case);
        }
    }
    // The cases are put in the order that a single run would have given them.
    let ranks = scenarios.iter().map(|scenario| {
        scenario.combinations.iter().enumerate().map(|(rank, label)| (label, rank)).collect()
    });
    let ranks: Vec<HashMap<_, _>> = ranks.collect();
    cases.sort_by_cached_key(|case| {
        let position = positions.get(&case.scenario).copied();
        (
            position,
            position.and_then(|at| ranks[at].get(&label(&case.matrix)).copied()),
            case.engine.clone(),
        )
    });
    Ok(Results::new(scenarios, cases))
}

/// Checks that each shard of a run is there exactly once. Each part is a file's name,
/// its selection and its shard.
pub fn check_shards<'a>(
    parts: impl Iterator<Item = (&'a str, &'a str, Option<Shard>)>,
) -> Result<()> {
    let mut runs = BTreeMap::<_, BTreeMap<usize, &str>>::new();
    for (file, selection, shard) in parts {
        if let Some(shard) = shard
            && let Some(other) =
                runs.entry((selection, shard.count)).or_default().insert(shard.index, file)
        {
            bail!("shard {shard} is given twice: {other} and {file}");
        }
    }
    for ((_, count), files) in &runs {
        let missing: BTreeSet<_> =
            (1..=*count).filter(|index| !files.contains_key(index)).take(10).collect();
        if let (false, Some(file)) = (missing.is_empty(), files.values().next()) {
            let missing: Vec<_> = missing.iter().map(|index| format!("{index}/{count}")).collect();
            let error =
                Error::new(format!("shard {} of the run in {file} is missing", missing.join(", ")));
            return Err(error.help(
                "shards belong together when they were run with the same scenarios, engines and N",
            ));
        }
    }
    Ok(())
}
