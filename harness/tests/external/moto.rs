//! The simulation against a real apply. The bare engine and the AWS provider apply a configuration
//! to moto, an emulator of AWS, and plan changes to it. `--simulate` plans the same changes.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value as Json;

use crate::Test;
use crate::support::{Ended, Sandbox, commit, on_moto};

pub const TESTS: &[Test] =
    &[("the_simulation_destroys_what_a_real_apply_would_or_is_unsure", compare)];

const CHANGES: &str = include_str!("moto/changes.json");

/// `TFPROBE_MOTO_ROUNDS=10` tries every change.
const DEFAULT_ROUNDS: usize = 3;

/// Each of these makes the provider call its API, or meets a value that only the cloud knows.
/// docs/accuracy.md lists them.
const UNSURE_IN_EACH_ROUND: [usize; 10] = [0, 0, 2, 1, 1, 1, 2, 1, 2, 0];

/// That is 3% of all the changes.
const MOST_UNSURE_FROM_THE_STATE: usize = 3;

pub fn lack() -> Option<&'static str> {
    if ["CI", "TFPROBE_MOTO_ROUNDS"].iter().all(|name| std::env::var_os(name).is_none()) {
        return Some("it waits two minutes for a database, so it needs CI or TFPROBE_MOTO_ROUNDS");
    }
    if which::which("moto_server").is_err() || which::which("ip").is_err() {
        return Some("moto_server or ip is not on PATH");
    }
    let unshared = Command::new("unshare").args(["-Urn", "true"]).output();
    (!unshared.is_ok_and(|it| it.status.success())).then_some("no network namespace can be made")
}

/// The addresses among these that are in a group: `TYPE.GROUP`, perhaps with more after it.
fn in_group<'a>(group: &str, addresses: impl IntoIterator<Item = &'a Json>) -> BTreeSet<&'a str> {
    let addresses = addresses.into_iter().map(|it| it.as_str().unwrap());
    addresses.filter(|it| it.contains(&format!(".{group}"))).collect()
}

fn is_destruction(change: &&Json) -> bool {
    let action = change["action"].as_str().unwrap_or_default();
    action == "replace" || action.contains("delete")
}

fn compare() {
    let rounds =
        std::env::var("TFPROBE_MOTO_ROUNDS").map_or(DEFAULT_ROUNDS, |it| it.parse().unwrap());
    let plans = (0..rounds).map(|round| {
        format!(
            "step \"{round}\" {{\n command = \"plan\"\n variables = {{ round = {round} }}\n}}\n"
        )
    });
    let scenario = format!("step \"create\" {{}}\n{}", String::from_iter(plans));
    let sandbox = Sandbox::with(include_str!("moto/main.tf"), &scenario);
    sandbox.write("s/changes.json", CHANGES);
    sandbox.write("real/main.tf", include_str!("moto/main.tf"));
    sandbox.write("real/changes.json", CHANGES);
    let mut real = on_moto(&sandbox, include_str!("moto/real.sh"));
    real.args((0..rounds).map(|it| it.to_string()));
    // The real apply mostly waits, as the provider does for a database.
    std::thread::scope(|scope| {
        scope.spawn(|| drop(Ended::of(&mut real).exits(0)));
        // Some of the changes are unsure.
        sandbox.tfprobe("run s --simulate").exits(3);
    });
    let results = sandbox.results();
    let of_step = |round: usize| results["cases"][0]["steps"][round + 1]["observation"].clone();
    let unsure = count_unsure(&sandbox, "without a state", rounds, &of_step);
    assert_eq!(unsure, UNSURE_IN_EACH_ROUND[..rounds].iter().sum::<usize>());

    commit(&sandbox, "s", ".");
    let from_the_state = |round: usize| {
        sandbox.write(
            "s/main.tf",
            include_str!("moto/main.tf").replace("[var.round]", &format!("[{round}]")),
        );
        let ended = sandbox
            .tfprobe("upgrade s --state real/terraform.tfstate")
            .does_not_say("COULD NOT RUN");
        assert_ne!(ended.code, Some(2), "{}", ended.text());
        sandbox.results()["cases"][0]["steps"][1]["observation"].clone()
    };
    let unsure = count_unsure(&sandbox, "from the state", rounds, &from_the_state);
    assert!(unsure <= MOST_UNSURE_FROM_THE_STATE);
}

/// Holds the plan that `simulate` gives for each round to the real one, and returns how many changes are unsure.
fn count_unsure(
    sandbox: &Sandbox,
    way: &str,
    rounds: usize,
    simulate: &dyn Fn(usize) -> Json,
) -> usize {
    let groups: BTreeMap<String, Vec<Json>> = serde_json::from_str(CHANGES).unwrap();
    let (mut wrong, mut unsure, mut destructive) = (Vec::new(), 0, 0);
    for round in 0..rounds {
        let lines = sandbox.read(&format!("real/{round}.jsonl"));
        let messages =
            Vec::from_iter(lines.lines().filter_map(|it| serde_json::from_str::<Json>(it).ok()));
        let planned = Vec::from_iter(
            messages.iter().filter(|it| it["type"] == "planned_change").map(|it| &it["change"]),
        );
        let simulated = simulate(round);
        let list = |key: &str| simulated[key].as_array().into_iter().flatten();
        for (group, changes) in &groups {
            let destroyed = planned.iter().copied().filter(is_destruction);
            let truth = in_group(group, destroyed.map(|it| &it["resource"]["addr"]));
            let ours =
                in_group(group, list("changes").filter(is_destruction).map(|it| &it["address"]));
            let open = in_group(
                group,
                list("unsure").filter(|it| it["stays"] != true).map(|it| &it["address"]),
            );
            let change = format!("{group} {}", changes[round]);
            if !open.is_empty() {
                println!("unsure in round {round}: {change}; moto destroys {truth:?}");
            }
            if !(&truth ^ &ours).is_subset(&open) {
                wrong.push(format!("{change}: moto destroys {truth:?}, the simulation {ours:?}"));
            }
            unsure += usize::from(!open.is_empty());
            destructive += usize::from(!truth.is_empty());
        }
    }
    let tried = rounds * groups.len();
    println!(
        "{way}, {tried} changes: {destructive} destroy on moto, {} wrong, {unsure} unsure",
        wrong.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(0 < destructive && destructive < tried);
    unsure
}
