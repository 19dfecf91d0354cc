//! The order of an apply as `why` foretells it, against the engines and the stub's journal.

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::Value as Json;

use crate::project::{Project, list, text};
use crate::support::{Sandbox, all_seeds};

const ENGINES: [&str; 3] = ["tofu@1.11.5", "terraform@1.15.5", "terraform@1.5.7"];
const BLOCKS: usize = 7;
/// How many steps of each apply are made to fail, one at a time.
const FAULTS: usize = 3;

#[derive(Clone, Debug)]
struct Block {
    exists: bool,
    count: usize,
    version: u8,
    label: u8,
    is_made_first: bool,
    /// Each earlier block that it refers to, and by which argument.
    references: Vec<(usize, &'static str)>,
}

fn generate(seed: u64) -> [Vec<Block>; 2] {
    let mut rng = StdRng::seed_from_u64(seed);
    let references = |rng: &mut StdRng, number: usize| {
        let kinds = ["force_tags", "tags", "depends_on"];
        let each = (0..number)
            .map(|earlier| (rng.random_bool(0.35), earlier, kinds[rng.random_range(0..3)]));
        Vec::from_iter(
            each.filter(|(is_taken, ..)| *is_taken).map(|(_, earlier, kind)| (earlier, kind)),
        )
    };
    let old = Vec::from_iter((0..BLOCKS).map(|number| Block {
        exists: rng.random_bool(0.85),
        count: rng.random_range(1..3),
        version: 0,
        label: 0,
        is_made_first: rng.random_bool(0.08),
        references: references(&mut rng, number),
    }));
    let new = Vec::from_iter(old.iter().enumerate().map(|(number, block)| Block {
        exists: rng.random_bool(0.85),
        count: if rng.random_bool(0.15) { 3 - block.count } else { block.count },
        version: rng.random_bool(0.35).into(),
        label: rng.random_bool(0.3).into(),
        references: if rng.random_bool(0.25) {
            references(&mut rng, number)
        } else {
            block.references.clone()
        },
        ..block.clone()
    }));
    [old, new]
}

fn source(blocks: &[Block]) -> String {
    let written = |(number, block): (usize, &Block)| {
        let read = |kind: &str, form: &dyn Fn(usize) -> String| {
            let own = block
                .references
                .iter()
                .filter(|(earlier, own)| blocks[*earlier].exists && *own == kind);
            Vec::from_iter(own.map(|(earlier, _)| form(*earlier))).join(", ")
        };
        let entry = |earlier: usize| match (number + earlier) % 3 {
            0 => format!("r{earlier} = stub_resource.r{earlier}[0].id"),
            1 => format!("r{earlier} = local.r{earlier}"),
            _ => format!("r{earlier} = join(\"\", stub_resource.r{earlier}[*].id)"),
        };
        let Block { count, version, label, is_made_first, .. } = block;
        format!(
            "resource \"stub_resource\" \"r{number}\" {{\n count = {count}\n force_value = \"{number}.${{count.index}}.{version}\"\n \
             value = \"{label}\"\n force_tags = {{ {} }}\n tags = {{ {} }}\n depends_on = [{}]\n {}\n}}\n\
             locals {{ r{number} = join(\"\", stub_resource.r{number}[*].id) }}\n",
            read("force_tags", &entry),
            read("tags", &entry),
            read("depends_on", &|earlier| format!("stub_resource.r{earlier}")),
            if *is_made_first { "lifecycle { create_before_destroy = true }" } else { "" },
        )
    };
    blocks.iter().enumerate().filter(|(_, block)| block.exists).map(written).collect()
}

/// Such as `create stub_resource.r1[0]`.
fn step_of(json: &Json, verb: &str) -> String {
    format!("{} {}", text(&json[verb]), text(&json["address"]))
}

/// Applies the change with each of these steps failing, and returns the calls of each apply.
fn journals(engine: &str, sides: &[String; 2], faults: &[&String]) -> Vec<Vec<Json>> {
    let sandbox = Sandbox::new();
    for (number, step) in faults.iter().enumerate() {
        let (on, address) = step.split_once(' ').unwrap();
        let scenario = format!(
            "question = \"?\"\nstep \"old\" {{ config = \"old\" }}\nstep \"new\" {{\n config = \"new\"\n fault {address:?} {{ on = {on:?} }}\n}}\n"
        );
        sandbox.write(&format!("s/f{number}.probe.hcl"), scenario);
    }
    sandbox.write("s/old/main.tf", &sides[0]);
    sandbox.write("s/new/main.tf", &sides[1]);
    sandbox.tfprobe(&format!("run s --engine {engine}")).exits(0);
    let calls = |case: &Json| list(&case["steps"][1]["observation"]["calls"]).to_vec();
    list(&sandbox.results()["cases"]).iter().map(calls).collect()
}

#[test]
fn cycles_and_absences_are_those_of_real_applies() {
    let (mut cycles, mut held_up, mut not_held_up) = (0, 0, 0);
    // The first few seeds have no cycle.
    for seed in all_seeds("TFPROBE_ORDER_SEEDS", 0..12) {
        let engine = ENGINES[seed as usize % ENGINES.len()];
        let sides = generate(seed).map(|blocks| source(&blocks));
        let story = format!("seed {seed} on {engine}:\n{}\nbecomes\n{}", sides[0], sides[1]);
        let project = Project::applied(engine, &[("main.tf", &sides[0])]);
        project.sandbox.write("main.tf", &sides[1]);
        let has_cycle = project.run("plan -out=plan").text().contains("Cycle: ");
        let answer = project.answer(&format!("plan --engine {engine}"));
        let changes = list(&answer["changes"]);
        let mut hazards = changes.iter().flat_map(|change| list(&change["hazards"]));
        assert_eq!(hazards.any(|hazard| hazard["kind"] == "cycle"), has_cycle, "{story}");
        cycles += usize::from(has_cycle);

        let awaited = |change: &Json| {
            BTreeSet::from_iter(
                list(&change["absent"]["until"]).iter().map(|step| step_of(step, "action")),
            )
        };
        let deleted = changes.iter().map(|change| format!("delete {}", text(&change["address"])));
        let mut steps =
            Vec::from_iter(BTreeSet::from_iter(changes.iter().flat_map(awaited).chain(deleted)));
        // An update is left out where the unknown value comes out the same, and its fault would not fire.
        steps.retain(|step| !step.starts_with("update "));
        if has_cycle || steps.is_empty() {
            continue;
        }
        let faults = Vec::from_iter(steps.iter().step_by(steps.len().div_ceil(FAULTS)));
        for (fault, calls) in faults.iter().zip(journals(engine, &sides, &faults)) {
            let call = |step: &str| calls.iter().find(|call| step_of(call, "operation") == step);
            for change in changes.iter().filter(|change| change["action"] == "replace") {
                let [delete, create] = ["delete", "create"]
                    .map(|verb| call(&format!("{verb} {}", text(&change["address"]))));
                let start = |call: &Json| call["start"].as_u64();
                let is_absent = |delete: &&Json| {
                    delete["failed"] != true
                        && create.is_none_or(|create| start(delete) < start(create))
                };
                if delete.filter(is_absent).is_none() {
                    continue;
                }
                let awaited = awaited(change);
                let context = format!("with `{fault}` failing, {change}\n{story}");
                if let Some(create) = create {
                    not_held_up += 1;
                    assert!(!awaited.contains(*fault), "{context}");
                    let mut earlier = awaited.iter().filter_map(|step| call(step));
                    assert!(
                        earlier.all(|earlier| earlier["end"].as_u64() <= start(create)),
                        "{context}"
                    );
                } else {
                    held_up += 1;
                    assert!(
                        awaited.contains(*fault) || change["absent"]["more"].is_u64(),
                        "{context}"
                    );
                }
            }
        }
    }
    println!(
        "{cycles} cycles; a failure kept {held_up} objects absent, and not {not_held_up} others"
    );
    assert!(cycles > 0 && held_up > 0 && not_held_up > 0);
}
