//! `report.html`: one file, whose script builds the page from data and never from markup.

mod gist;
mod numbered;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use tfprobe_results::{Case, Observation, Outcome, Results, Role, Tally, label, value_label};

use self::gist::{telling_step, what_happened};
pub use self::numbered::Numbered;
use super::chains::Layout;
use super::failures::behind_a_no;
use super::finding::{ClaimLine, Finding, overview};
use super::problem::causes;

/// The timeline of a step shows no more times without an object than this.
const MAX_GAPS: usize = 20;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(
    include_str!("dom.js"),
    include_str!("graph.js"),
    include_str!("pictures.js"),
    include_str!("case.js"),
    include_str!("overview.js"),
);

/// The frame that every page shares. Its policy lets nothing run or load but its own style and script.
pub fn page(
    out: &mut dyn Write,
    title: &str,
    main: &str,
    script: &str,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let hash = |text| BASE64_STANDARD.encode(Sha256::digest(text));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; img-src data:",
        hash(STYLE),
        hash(script)
    );
    write!(
        out,
        "{}{main}",
        PAGE.replace("{title}", title).replace("{policy}", &policy).replace("{style}", STYLE)
    )?;
    fill(out)?;
    writeln!(out, "<script>{script}</script>\n</body>\n</html>")
}

pub fn write(results: &Results, findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
    page(out, "tfprobe report", include_str!("report.html"), SCRIPT, |out| {
        write_data(results, findings, out)
    })
}

fn write_data(results: &Results, findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
    // Each case is parsed only when it is opened, which keeps a large page quick.
    let mut sources = Numbered::default();
    let cases = findings.iter().flat_map(|finding| &finding.cases);
    for (index, case) in cases.enumerate() {
        let mut detail = json!(case);
        for (step, json) in
            case.steps.iter().zip(detail["steps"].as_array_mut().into_iter().flatten())
        {
            let numbers =
                Vec::from_iter(step.configuration.values().map(|text| sources.number(text)));
            let [why, in_full] =
                [false, true].map(|is_full| causes(step, Layout { is_full, ..Layout::default() }));
            if !why.is_empty() {
                json["causes"] = why.trim_end().into();
            }
            if in_full != why {
                json["every_hop"] = in_full.trim_end().into();
            }
            step.observation.iter().for_each(|seen| add_what_was_done(seen, json));
            json["configuration"] =
                json!(step.configuration.keys().zip(numbers).collect::<Vec<_>>());
        }
        data(out, &format!("case-{index}"), &detail)?;
    }
    data(out, "sources", &json!(sources.into_list()))?;
    data(out, "index", &index(results, findings))
}

fn add_what_was_done(seen: &Observation, step: &mut Json) {
    let shortfalls = seen.shortfalls();
    if !shortfalls.is_empty() {
        let entries =
            shortfalls.iter().map(|(address, left)| (address.to_string(), json!(left.to_string())));
        step["shortfalls"] = Json::Object(entries.collect());
    }
    // Compact results store no times, so they cannot show a gap.
    let mut gaps =
        if seen.calls.iter().any(|call| call.end > 0) { seen.gaps() } else { Vec::new() };
    gaps.truncate(MAX_GAPS);
    gaps.iter_mut().for_each(|gap| seen.explain_gap(gap));
    if !gaps.is_empty() {
        step["gaps"] = json!(gaps);
    }
}

/// Each `<` is escaped, so that nothing in the data can end the element or start a comment.
pub fn data(out: &mut dyn Write, id: &str, json: &Json) -> io::Result<()> {
    writeln!(
        out,
        r#"<script type="application/json" id="{id}">{}</script>"#,
        json.to_string().replace('<', r"\u003c")
    )
}

fn index(results: &Results, findings: &[Finding]) -> Json {
    let engines: Vec<_> = results.engines().iter().map(ToString::to_string).collect();
    let claim = |claim: &ClaimLine| json!({ "name": claim.name, "text": claim.text, "verdict": claim.verdict, "detail": claim.detail });
    let mut numbers = 0..;
    let mut cell = |case: &&Case| {
        let tally = Tally::of([*case], Role::Answer, None);
        let step = telling_step(case);
        json!({
            "step": step,
            "happened": step.and_then(|it| what_happened(&case.steps[it])),
            "reason": case.reason.as_ref().and_then(|it| it.lines().next()),
            "values": Vec::from_iter(case.matrix.iter().map(|(key, value)| format!("{key}={}", value_label(value)))),
            "number": numbers.next(),
            "id": case.id,
            "matrix": label(&case.matrix).replace(',', ", "),
            "engine": case.engine.to_string(),
            "verdict": case.verdict,
            "answer": tally.verdict(),
            "refutes": case.judgements().any(|it| it.block.role == Role::Claim && it.outcome == Outcome::Broken),
        })
    };
    let scenarios = findings.iter().map(|finding| {
        let mut scenario = json!({
            "name": finding.scenario.name,
            "question": finding.scenario.question,
            "file": finding.scenario.file,
            "link": finding.scenario.link,
            "answer": finding.answer,
            "differs": finding.engines_disagree(),
            "claims": finding.claims.iter().map(claim).collect::<Vec<_>>(),
            "tables": finding.tables,
            "cases": finding.cases.iter().map(&mut cell).collect::<Vec<_>>(),
        });
        if let Some(grid) = &finding.grid {
            scenario["answer"] = finding.above_grid().into();
            scenario["grid"] = json!(grid);
        }
        let failures = behind_a_no(&finding.cases);
        if !failures.is_empty() {
            scenario["failures"] = failures.trim_end().into();
        }
        scenario
    });
    json!({ "overview": overview(results), "engines": engines, "scenarios": scenarios.collect::<Vec<_>>() })
}
