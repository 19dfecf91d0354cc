//! `impact.html`, which draws what each change destroys in the module's graph.

use std::io::{self, Write};

use serde_json::{Value as Json, json};
use tfprobe_results::Chain;

use super::stored::{Change, Impact};
use super::wording::{Standing, counted, described, effects, overview, reason, standings};
use crate::report::chains::{Layout, chain_tree};
use crate::report::html;

const SCRIPT: &str = concat!(
    include_str!("../../report/html/dom.js"),
    include_str!("../../report/html/graph.js"),
    include_str!("../../report/html/pictures.js"),
    include_str!("page.js")
);

/// `standing` is that of the change's input, and `None` for the replacement of an object.
fn change_data(change: &Change, standing: Option<&Standing>) -> Json {
    let resources = |chain: &Chain| {
        let hops = chain.hops().into_iter().filter(|hop| hop.action.is_some());
        Vec::from_iter(hops.map(|hop| json!({ "address": hop.address, "action": hop.action })))
    };
    let why = change.linked_explanations().into_iter().map(|why| {
        let chains = Vec::from_iter(why.chains.iter().map(resources));
        json!({ "address": why.address, "action": why.action, "forced_by": why.forced_by, "chains": chains })
    });
    json!({
        "id": change.id,
        "title": change.title(),
        "how": described(change),
        "standing": standing,
        "sure_count": change.sure_count(),
        "unsure_count": change.unsure_count(),
        "effects": effects(change),
        "reason": (!change.is_measured()).then(|| reason(change)),
        "avoidable": change.avoidable,
        "protected": change.protected,
        "unsure": change.unsure,
        "updates": change.updates,
        "creates": change.creates,
        "switched_off": change.switched_off,
        "why": Vec::from_iter(why),
        "chains": chain_tree(&change.why, Layout::default()).trim_end(),
    })
}

pub fn write_page(impact: &Impact, out: &mut dyn Write) -> io::Result<()> {
    let standings = standings(impact);
    let changes = impact
        .changes
        .iter()
        .map(|change| change_data(change, standings.get(change.subject.as_str())));
    let data = json!({
        "overview": overview(impact),
        "warnings": impact.warnings,
        "standings": counted(&standings),
        "objects": impact.objects,
        "changes": Vec::from_iter(changes),
    });
    html::page(out, "tfprobe impact", include_str!("page.html"), SCRIPT, |out| {
        html::data(out, "impact", &data)
    })
}
