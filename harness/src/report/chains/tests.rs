//! Grouping and folding, on chains that are written out here.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::json;
use tfprobe_analysis::Chain;
use tfprobe_model::ActionSummary;
use tfprobe_results::{Cause, Coverage, Effect, Explanation};

use super::*;
use crate::commands::why::comment::explanation_markdown;
use crate::commands::why::text::Answer;

const SHORT: Layout = Layout { colour: false, width: Some(100), is_full: false, fetched: &[] };
const FULL: Layout = Layout { is_full: true, ..SHORT };

/// A resource is replaced. Whatever is in `module.vpc` was fetched.
fn hop(address: &str) -> Hop {
    let is_resource = !["local.", "var.", "output."].iter().any(|it| address.contains(it));
    let is_fetched = address.starts_with("module.vpc.") && !address.contains("var.");
    Hop {
        address: address.to_owned(),
        attribute: is_resource.then(|| "name".to_owned()),
        place: Some(
            if is_fetched { ".terraform/modules/vpc/main.tf:9" } else { "main.tf:1" }.into(),
        ),
        action: is_resource.then_some(ActionSummary::Replace),
        effect: Some(Effect::Unknown),
        ..Hop::default()
    }
}

fn edited(address: &str, lines: &[usize]) -> Chain {
    let edit = |line| {
        let edit = json!({ "place": format!("main.tf:{line}"), "kind": "value", "action": "changed",
                           "subject": "local.a", "old": "blue", "new": "green" });
        serde_json::from_value(edit).unwrap()
    };
    let edits = lines.iter().map(edit).collect();
    Chain::default().then(Hop { cause: Some(Cause::ChangedArgument), edits, ..hop(address) })
}

/// One change for each resource that chains end at.
fn changes(chains: impl IntoIterator<Item = Chain>) -> Vec<Explained> {
    let mut changes = std::collections::BTreeMap::new();
    for chain in chains {
        let address = chain.backwards().next().unwrap().address.clone();
        let change = json!({ "address": address, "action": "replace", "chains": [] });
        let change =
            changes.entry(address).or_insert_with(|| serde_json::from_value(change).unwrap());
        let Explained { chains, .. } = change;
        chains.push(chain);
    }
    changes.into_values().collect()
}

#[test]
fn the_victims_of_one_edit_are_one_entry_and_fetched_hops_are_folded() {
    let doubt =
        Hop { uncertain: true, notes: vec!["it is a guess".into()], ..hop("module.vpc.local.a") };
    let (first, second) = (edited("t.a", &[6]), edited("t.b", &[6]));
    let inside = first.then(hop("module.vpc.var.name")).then(doubt).then(hop("module.vpc.local.b"));
    let subnets = (0..3).map(|n| inside.then(hop(&format!("module.vpc.t.subnet[{n}]"))));
    let changes = changes(subnets.chain([first.clone(), second]));
    insta::assert_snapshot!(chain_tree(&changes, SHORT), @r"
    main.tf:6 was edited: blue → green
      ● t.a  [replace]  name is only unknown  main.tf:1
      → module.vpc.var.name  is only unknown  main.tf:1
      → module.vpc.t.subnet[0-2] ×3  [replace]  name is only unknown  after 2 folded hops  UNCERTAIN
         note: it is a guess
      ● t.b  [replace]  name is only unknown  main.tf:1
    ");
    let full = chain_tree(&changes, FULL);
    assert!(full.contains("module.vpc.local.b") && full.contains("t.subnet[1]"), "{full}");
}

#[test]
fn fifty_blocks_fit_a_screen_with_the_users_own_first() {
    let root = edited("t.a", &[6]);
    let fetched =
        (0..48).map(|n| root.then(hop(&format!("module.vpc.aws_route_table.number_{n}"))));
    let own = root.then(hop("module.vpc.output.id")).then(hop("t.z"));
    let text = chain_tree(&changes(fetched.chain([own, root.clone()])), SHORT);
    assert!(text.lines().count() <= 22 && text.contains("t.z  [replace]"), "{text}");
    let shown = text.matches("[replace]").count();
    assert!(text.contains(&format!("and {} to replace: aws_route_table", 50 - shown)), "{text}");
}

/// Each of `size` causes reaches `size` victims through one hub.
fn fan(size: usize) -> Vec<Explained> {
    let hubs = (0..size).map(|n| edited(&format!("t.cause{n}"), &[n]).then(hop("local.hub")));
    changes(hubs.flat_map(|hub| (0..size).map(move |n| hub.then(hop(&format!("t.victim{n}"))))))
}

#[test]
fn a_subtree_is_printed_once_and_a_comment_stays_within_its_limit() {
    for layout in [SHORT, FULL] {
        let [small, large] = [30, 120].map(|size| chain_tree(&fan(size), layout).len());
        assert!(large < 5 * small, "{small} and {large} bytes");
    }
    assert_eq!(chain_tree(&fan(30), FULL).matches("t.victim7  [replace]").count(), 1);

    let answer = |n| {
        let explanation = Explanation { plan: Coverage::Complete, notes: vec![], changes: fan(40) };
        Answer {
            name: format!("plan{n}"),
            explanation: Ok(explanation),
            fetched: vec![],
            gate: None,
        }
    };
    let comment = explanation_markdown(&Vec::from_iter((0..12).map(answer)), SHORT);
    assert!(comment.len() <= 65_536 && comment.contains("### plan11: 40 to replace"));
    assert_eq!(comment.matches("```text").count(), comment.matches("```\n").count());
}

#[test]
fn whatever_is_folded_an_uncertain_hop_leaves_a_mark_and_lines_fit() {
    for seed in 0..300 {
        let mut random = StdRng::seed_from_u64(seed);
        let (size, mut chains) = (random.random_range(2..60), Vec::<Chain>::new());
        let doubtful = random.random_range(0..size);
        for n in 0..size {
            let module = ["", "module.vpc."][random.random_range(0..2)];
            let name =
                ["local.l", "t.resource_with_a_long_name_", "t.r"][random.random_range(0..3)];
            let address = format!("{module}{name}{}[{n}]", random.random_range(0..9));
            let root = Hop { cause: Some(Cause::Tainted), ..hop(&address) };
            let (before, hop) = match n == 0 || random.random_range(0..8) == 0 {
                true => (Chain::default(), root),
                false => (chains[random.random_range(0..n)].clone(), hop(&address)),
            };
            chains.push(before.then(Hop { uncertain: n == doubtful, ..hop }));
        }
        let ends = chains
            .iter()
            .map(|chain| chain.then(hop(&format!("t.end{}", random.random_range(0..30)))));
        let changes = changes(ends);
        for layout in [SHORT, FULL] {
            let width = random.random_range(40..120);
            let text = chain_tree(&changes, Layout { width: Some(width), ..layout });
            assert!(text.contains("UNCERTAIN"), "seed {seed}:\n{text}");
            assert!(text.lines().all(|line| line.chars().count() <= width), "{width}:\n{text}");
        }
    }
}
