//! The root causes of the plans in `fixtures` and `events`, and of variants that are put together here.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value as Json, json};
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;

use super::{ShowAll, Sketch, chains, explain_in};
use crate::{Asked, Cause, Explanation, Hop, Sources, explain_against};

fn read(name: &str) -> (std::path::PathBuf, Plan) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let plan = Plan::parse(&std::fs::read_to_string(folder.join("plan.json")).unwrap()).unwrap();
    (folder, plan)
}

fn recorded(name: &str) -> Explanation {
    let (folder, plan) = read(name);
    explain_in(&folder, &plan)
}

fn sketched(sketch: Sketch) -> Explanation {
    let (folder, plan) = sketch.write();
    explain_in(folder.path(), &plan)
}

fn hops(explanation: &Explanation) -> impl Iterator<Item = &Hop> {
    explanation.changes.iter().flat_map(|change| &change.chains).flat_map(|chain| chain.hops())
}

fn roots(explanation: &Explanation) -> impl Iterator<Item = &Hop> {
    hops(explanation).filter(|hop| hop.cause.is_some())
}

fn sentences(explanation: &Explanation) -> Vec<&str> {
    let all = roots(explanation).map(|hop| hop.root_cause.as_deref().unwrap_or(&hop.address));
    BTreeSet::from_iter(all).into_iter().collect()
}

fn lines(explanation: &Explanation) -> Vec<String> {
    hops(explanation).flat_map(|hop| &hop.difference).flat_map(|it| it.lines()).collect()
}

#[test]
fn one_event_is_one_sure_root_cause() {
    use Cause::*;
    for (name, cause, words) in [
        ("fixtures/cidrsubnets-literal", ChangedArgument, "local.blocks (main.tf:3)"),
        (
            "fixtures/default-tags-defer-read",
            ChangedArgument,
            "default_tags of provider.aws (provider.tf:14) changed, by an edit or through var.owner",
        ),
        ("fixtures/empty-dynamic-block", ChangedArgument, "Either var.boot (main.tf:1) changed"),
        ("fixtures/fallbacks", ChangedArgument, "Either var.v (main.tf:1) changed"),
        (
            "fixtures/feature-flag-off",
            RemovedKey,
            "Either module.network.var.with_gateway (main.tf:3)",
        ),
        (
            "fixtures/literal-in-module-call",
            ChangedArgument,
            "Either module.naming.var.extras (main.tf:6)",
        ),
        ("fixtures/map-of-strings", ChangedArgument, "Either var.v (main.tf:1) changed"),
        ("fixtures/module-renamed", RemovedBlock, "module.web was probably renamed to module.app"),
        ("fixtures/multiline-conditional-in-for", ChangedArgument, "var.stage (main.tf:1)"),
        ("fixtures/nested-set-unknown", ChangedArgument, "Either var.key_generation (main.tf:1)"),
        (
            "fixtures/task-definition-json",
            ChangedArgument,
            "Either var.image_tag (main.tf:1) changed",
        ),
        (
            "fixtures/yaml-coalesce-untraced",
            ChangedArgument,
            "Either var.range (main.tf:1) changed",
        ),
        (
            "events/abspath-checkout-moves",
            ChangedArgument,
            "Either abspath(path.module) (runner/main.tf:6)",
        ),
        ("events/crlf-template", ChangedArgument, "Either the file boot.sh.tpl changed"),
        ("events/enabled-false-in-module", Disabled, "var.tier (main.tf:1)"),
        ("events/enabled-module", Disabled, "Either var.with_cache (main.tf:1) changed"),
        ("events/for-each-keyed-by-position", ShiftedKey, "Either the file access.yaml changed"),
        ("events/for-each-sensitive", InvalidRepetition, "because of var.users (main.tf:1)"),
        (
            "events/for-each-sensitive-attribute",
            InvalidRepetition,
            "because of random_password.token",
        ),
        (
            "events/import-then-replace",
            Imported,
            "The import of random_string.suffix at main.tf:15",
        ),
        ("events/local-file-missing-on-runner", Drift, "local_file.settings"),
        ("events/manifest-free-form-field", ChangedArgument, "Either var.options (main.tf:14)"),
        ("events/module-gains-count", RemovedKey, "module.cache now has count"),
        (
            "events/optional-defeats-lookup",
            ChangedArgument,
            "Either the type of module.disks.var.disks (disks/main.tf:2)",
        ),
        (
            "events/provider-for-each-key-removed",
            RemovedKey,
            "Either var.regions (main.tf:9) changed",
        ),
        (
            "events/provider-key-removed-module",
            RemovedKey,
            "Either var.regions (main.tf:6) changed",
        ),
        (
            "events/whole-object-schema-grows",
            ProviderUpgrade,
            "An upgrade of the provider hashicorp/random",
        ),
        (
            "events/write-only-switch",
            ChangedArgument,
            "sets secret_string_wo in place of secret_string",
        ),
        ("events/year-from-timestamp", AlwaysUnknown, "timestamp()"),
    ] {
        let explanation = recorded(name);
        let found = sentences(&explanation);
        assert!(matches!(found[..], [only] if only.contains(words)), "{name}: {found:?}");
        assert_eq!(roots(&explanation).next().unwrap().cause, Some(cause), "{name}");
        assert!(hops(&explanation).all(|hop| !hop.uncertain), "{name}");
    }
}

#[test]
fn an_upgrade_that_an_edit_could_imitate_is_uncertain() {
    for (name, victim, upgraded) in [
        ("events/provider-upgrade-null-keeper", "bucket", "random_id.suffix"),
        ("events/provider-upgrade-state-upgrader", "database", "random_password.admin"),
    ] {
        let expected = format!("provider-upgrade: {upgraded}? > {victim}");
        assert_eq!(chains(&recorded(name))[victim], [expected]);
    }
}

#[test]
fn chains_pass_the_objects_that_carry_the_change() {
    for (name, victim, chain) in [
        (
            "enabled-false-in-module",
            "pager",
            "disabled: module.alerts.topic > module.alerts.output.topic > pager",
        ),
        ("enabled-module", "route", "enabled: fallback > route"),
        (
            "local-file-missing-on-runner",
            "build",
            "drift: local_file.settings > data.local_file.bundle > build",
        ),
        ("move-blocked", "module.a.disk[1]", "blocked-move: module.a.disk[1]"),
        ("move-blocked", "old", "blocked-move: old"),
        (
            "whole-object-schema-grows",
            "archive",
            "provider-upgrade: random_string.suffix > archive",
        ),
        (
            "provider-for-each-key-removed",
            r#"null_resource.network["south"]"#,
            r#"removed-key: provider.null.regional["south"] > null_resource.network["south"]"#,
        ),
    ] {
        assert_eq!(chains(&recorded(&format!("events/{name}")))[victim], [chain]);
    }
    assert!(
        roots(&recorded("fixtures/default-tags-defer-read"))
            .all(|hop| hop.cause != Some(Cause::Drift))
    );
}

#[test]
fn a_trigger_that_does_not_fire_is_explained() {
    let (folder, plan) = read("events/rtb-after-state-rm");
    let sources = Sources { folder: &folder, modules: &ModuleFiles::in_folder(&folder).unwrap() };
    let address = "terraform_data.enrolment".parse().unwrap();
    let explanation =
        explain_against(&plan, &sources, None, Asked::About(&address), &ShowAll).unwrap();
    assert!(explanation.changes[0].notes[0].text.ends_with("creating it fires no trigger"));
}

#[test]
fn separate_events_stay_apart() {
    assert_eq!(
        sentences(&recorded("events/renames")),
        [
            "module.legacy was removed",
            "module.site has other keys than before",
            "terraform_data.archive was removed",
            "terraform_data.queue was probably renamed to terraform_data.jobs",
        ]
    );
}

#[test]
fn a_lost_key_comes_from_what_sets_the_keys_and_not_from_the_items() {
    let explanation = recorded("events/lengths");
    let name = |origin: &String| origin.split(" (").next().unwrap().to_owned();
    let origins =
        roots(&explanation).map(|it| Vec::from_iter(it.origins.iter().map(name)).join(", "));
    assert_eq!(
        Vec::from_iter(origins),
        [
            "the file code/a.py, the file code/b.py, the set of files code/*",
            "local.disks",
            "local.disks",
            "local.extra, var.with_logs",
            "the set of files site/*",
            "plantimestamp()",
            "local.zones",
        ]
    );
}

#[test]
fn a_flag_is_one_cause_however_each_count_uses_it() {
    let deleted = json!({"change": {"actions": ["delete"], "before": {}}, "action_reason": "delete_because_count_index"});
    let counts = [
        "local.on ? 1 : 0",
        "local.create && local.on ? length(local.zones) : 0",
        "local.create ? length(local.none) : 0",
    ];
    let sketch = Sketch::new("locals {\n on = false\n create = true\n zones = [1]\n none = []\n}");
    let sketch = counts.iter().zip(0..).fold(sketch, |sketch, (count, at)| {
        sketch.entry(&format!("r{at}[0]"), Some(&format!("count = {count}")), deleted.clone())
    });
    let explanation = sketched(sketch);
    let origins = Vec::from_iter(roots(&explanation).map(|it| it.origins.join(", ")));
    assert_eq!(origins, ["local.on (main.tf:2)", "local.on (main.tf:2)", "local.none (main.tf:5)"]);
    assert_eq!(sentences(&explanation).len(), 2);
}

#[test]
fn the_old_value_rules_out_only_what_it_still_has() {
    let origins = |expression: &str, old: &str, new: &str| {
        let source = "locals {\n big = true\n name = \"db\"\n parts = [local.name]\n}";
        let explanation = sketched(Sketch::new(source).victim(expression, old, Some(new)));
        roots(&explanation).next().unwrap().origins.clone()
    };
    let chosen = r#"local.big ? "${local.name}-large" : "${local.name}-small""#;
    assert_eq!(origins(chosen, "db-small", "db-large"), ["local.big (main.tf:2)"]);
    let joined = origins(r#"join("-", local.parts)"#, "db-old", "db");
    assert!(joined.contains(&"local.parts (main.tf:4)".to_owned()), "{joined:?}");
}

#[test]
fn a_null_that_optional_may_have_filled_in_names_the_type() {
    let source = "variable \"disk\" {\n type = object({ class = optional(string) })\n default = { class = null }\n}";
    let sketch =
        Sketch::new(source).victim(r#"lookup(var.disk, "class", "slow")"#, "slow", Some(""));
    let origins = roots(&sketched(sketch)).next().unwrap().origins.clone();
    assert!(origins.contains(&"the type of var.disk (main.tf:2)".to_owned()), "{origins:?}");
}

fn forced(body: &str, before: Json, after: Json, more: Json) -> Sketch {
    let mut change = json!({
        "actions": ["delete", "create"], "before": before, "after": after,
        "replace_paths": [["triggers_replace"]],
    });
    change.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Sketch::new("").entry("victim", Some(body), json!({ "change": change }))
}

#[test]
fn an_attribute_that_forces_the_replacement_is_named_though_it_looks_unchanged() {
    let same = json!({"triggers_replace": ["a"]});
    let explanation =
        sketched(forced(r#"triggers_replace = tolist(["a"])"#, same.clone(), same, json!({})));
    assert_eq!(explanation.changes[0].forced_by, ["triggers_replace"]);
    let root = roots(&explanation).next().unwrap();
    assert_eq!(
        (root.attribute.as_deref(), root.cause),
        (Some("triggers_replace"), Some(Cause::ChangedArgument))
    );
    assert_eq!(
        recorded("events/write-only-switch").changes[0].forced_by,
        ["secret_string", "secret_string_wo"]
    );
}

#[test]
fn a_difference_is_shown_unless_it_is_in_a_secret() {
    assert_eq!(
        lines(&recorded("events/crlf-template")),
        ["in the base64 text, only the line ends differ (CRLF and LF)"]
    );
    assert!(lines(&recorded("fixtures/task-definition-json"))[0].contains("[0].image"));
    let shown = |marks: Json| {
        let [old, new] =
            [1, 2].map(|it| json!({ "triggers_replace": format!(r#"{{"pin":{it}}}"#) }));
        lines(&sketched(forced("triggers_replace = jsonencode({ pin = 2 })", old, new, marks)))
    };
    assert_eq!(shown(json!({})), ["in the JSON, pin: 1 → 2"]);
    assert!(shown(json!({"before_sensitive": {"triggers_replace": true}})).is_empty());
}
