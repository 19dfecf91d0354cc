//! The publicly reported surprises, whose chains are model-labelled from the reports.

use std::collections::BTreeSet;

use crate::project::{list, text};
use crate::support::Sandbox;

/// A scenario of the `reported` suite, and the resources from its root cause to its victim.
const CHAINS: [(&str, &[&str]); 6] = [
    ("count-index-shift", &["terraform_data.shelf[1]"]),
    ("depends-on-taint-no-cascade", &["terraform_data.gate", "terraform_data.wired"]),
    (
        "module-depends-on-defers-data",
        &[
            "module.base.terraform_data.setting",
            "module.app.data.null_data_source.site",
            "module.app.terraform_data.store",
        ],
    ),
    ("rtb-fires-on-update", &["terraform_data.handler", "terraform_data.route"]),
    ("try-spreads-unknown", &[r#"terraform_data.site["west"]"#, r#"terraform_data.rack["east"]"#]),
    ("update-makes-output-unknown", &["terraform_data.space", "terraform_data.token"]),
];

#[test]
fn each_victim_has_its_labelled_chain_and_no_other() {
    let sandbox = Sandbox::new();
    let names = CHAINS.map(|(name, _)| format!("reported/{name}")).join(" ");
    sandbox
        .tfprobe(&format!("run {names} reported/cbd-spreads-upstream --engine terraform@1.5.7"))
        .exits(0);
    let results = sandbox.results();
    let explained = |name: &'static str, victim: &'static str| {
        let cases = list(&results["cases"])
            .iter()
            .filter(move |case| text(&case["scenario"]).ends_with(name));
        let why = cases
            .flat_map(|case| list(&case["steps"]))
            .flat_map(|step| list(&step["observation"]["why"]));
        why.filter(move |it| it["address"] == victim)
    };
    for (name, labelled) in CHAINS {
        let resources = |chain| {
            list(chain)
                .iter()
                .filter(|hop| hop["action"].is_string())
                .map(|hop| text(&hop["address"]))
                .collect()
        };
        let found: BTreeSet<Vec<_>> = explained(name, labelled[labelled.len() - 1])
            .flat_map(|it| list(&it["chains"]))
            .map(resources)
            .collect();
        assert_eq!(Vec::from_iter(found), [labelled], "{name}");
    }
    let mut orders = explained("cbd-spreads-upstream", "terraform_data.host")
        .map(|it| &it["order"][0]["address"]);
    assert!(orders.any(|setter| setter == "terraform_data.group"));
}
