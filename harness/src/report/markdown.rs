//! `report.md`, and the parts of it that evidence blocks repeat.

use std::collections::{BTreeMap, BTreeSet};

use tfprobe_results::{Case, ClaimVerdict, Results, ScenarioInfo, Verdict, label, value_label};
use tfprobe_system::engine_spec::EngineSpec;
use tfprobe_system::files::shell_words;

use super::failures::behind_a_no;
use super::finding::{ClaimLine, Finding, engine_list, overview, simulation_notice};
use super::markup::{escape, fenced, header, row};
use super::problem::describe_problem;
use super::table::Table;

pub fn table(table: &Table) -> String {
    let mut out = format!("Step: {}\n\n{}", escape(&table.caption), header(&table.header));
    for line in &table.rows {
        let cell = |(column, text): (usize, &String)| match escape(text) {
            text if column == 0 && line.differs => format!("≠ **{text}**"),
            text if matches!(text.as_str(), "replace" | "delete" | "create-delete" | "differs") => {
                format!("**{text}**")
            }
            text => text,
        };
        out += &row(line.cells.iter().enumerate().map(cell));
    }
    out
}

fn verdict(claim: &ClaimLine) -> String {
    let word = match claim.verdict {
        ClaimVerdict::Refuted | ClaimVerdict::Mixed | ClaimVerdict::Unsure => {
            format!("**{}**", claim.verdict.to_string().to_uppercase())
        }
        other => other.to_string(),
    };
    if claim.detail.is_empty() { word } else { format!("{word}: {}", escape(&claim.detail)) }
}

pub fn claims<'a>(claims: impl IntoIterator<Item = &'a ClaimLine<'a>>) -> String {
    let rows: String =
        claims.into_iter().map(|it| row([escape(it.name), escape(it.text), verdict(it)])).collect();
    if rows.is_empty() { rows } else { header(["Claim", "Statement", "Verdict"]) + &rows }
}

/// The answers and claims alone.
pub fn summary(results: &Results, findings: &[Finding]) -> String {
    let mut out = format!(
        "# tfprobe report\n\n{}\n\n## Answers\n\n{}",
        escape(&overview(results)),
        header(["Scenario", "Question", "Answer"])
    );
    for finding in findings {
        let flag = if finding.engines_disagree() { " **Engines differ.**" } else { "" };
        out += &row([
            escape(&finding.scenario.name),
            escape(&finding.scenario.question),
            escape(&finding.answer) + flag,
        ]);
    }
    let warning = |finding: &Finding, text: &str| {
        format!("\nWarning for {}: {}\n", escape(&finding.scenario.name), escape(text))
    };
    for finding in findings {
        out.extend(finding.warnings().into_iter().map(|text| warning(finding, text)));
    }
    let lines: Vec<_> =
        results.claims.iter().map(|claim| ClaimLine::across(claim, results)).collect();
    if !lines.is_empty() {
        out += &format!("\n## Claims\n\n{}", claims(&lines));
    }
    let failed = |finding: &Finding| {
        let failures = Some(behind_a_no(&finding.cases)).filter(|text| !text.is_empty())?;
        Some(format!("\n**{}**\n\n{}", escape(&finding.scenario.name), fenced(failures.trim_end())))
    };
    let failures: String = findings.iter().filter_map(failed).collect();
    if !failures.is_empty() {
        out += &format!("\n## Failed steps behind a \"no\"\n{failures}");
    }
    out
}

/// One claim, and how it fared in each scenario that states it.
pub fn claim<'a>(
    whole: &ClaimLine,
    each: impl Iterator<Item = (&'a ScenarioInfo, ClaimLine<'a>)>,
) -> String {
    let rows: String = each
        .map(|(scenario, line)| {
            row([escape(&scenario.name), escape(&scenario.question), verdict(&line)])
        })
        .collect();
    format!(
        "Claim {}: “{}” Verdict: {}.\n\n{}{rows}",
        escape(whole.name),
        escape(whole.text),
        verdict(whole),
        header(["Scenario", "Question", "Verdict"])
    )
}

pub fn problems(findings: &[Finding]) -> String {
    let mut out = String::new();
    if findings.iter().flat_map(|finding| &finding.cases).any(|case| case.verdict != Verdict::Pass)
    {
        out += "\n## Cases that did not pass\n";
    }
    for finding in findings {
        for case in finding
            .cases
            .iter()
            .filter(|case| !matches!(case.verdict, Verdict::Pass | Verdict::Skip))
        {
            out += &format!(
                "\n**{}** {}\n\n{}",
                case.verdict,
                escape(&case.id),
                fenced(&describe_problem(case, finding.scenario))
            );
        }
        let skipped = finding.cases.iter().filter(|case| case.verdict == Verdict::Skip);
        let skipped: BTreeSet<_> = skipped.map(|case| (&case.engine, &case.reason)).collect();
        for (engine, reason) in skipped {
            out += &format!(
                "\nskip: {} on {engine}, because {}.\n",
                escape(&finding.scenario.name),
                escape(reason.as_deref().unwrap_or_default())
            );
        }
    }
    out
}

pub fn markdown(results: &Results, findings: &[Finding]) -> String {
    let mut out = summary(results, findings) + &problems(findings) + "\n## What was observed\n";
    for finding in findings {
        out += &format!("\n### {}\n\n{}\n", escape(&finding.scenario.name), scenario(finding));
    }
    out
}

/// One scenario: question, answer, claims, tables, engines and the command that reproduces it.
pub fn scenario(finding: &Finding) -> String {
    let mut parts =
        vec![format!("**{}** {}\n", escape(&finding.scenario.question), escape(&finding.answer))];
    parts.extend(Some(claims(&finding.claims)).filter(|table| !table.is_empty()));
    parts.extend(finding.tables.iter().map(table));
    let link = finding
        .scenario
        .link
        .iter()
        .filter(|url| url.starts_with("https://") && !url.contains(['<', '>', ' ', '\n']));
    parts.extend(link.map(|url| format!("Reported in <{url}>.\n")));
    parts.push(provenance(&finding.cases, &[finding.scenario]));
    parts.join("\n").trim_end().to_owned()
}

/// The engines on which these cases were observed, and the command that runs them again.
pub fn provenance(cases: &[&Case], scenarios: &[&ScenarioInfo]) -> String {
    let spec = |case: &&Case| EngineSpec::Release(case.engine.name, case.engine.version.clone());
    let observed = cases.iter().filter(|case| case.was_observed());
    let engines: BTreeMap<_, _> = observed.clone().map(|case| (spec(case), &case.engine)).collect();
    let mut known = BTreeSet::new();
    let providers = observed.flat_map(|case| case.describe_providers());
    let providers = providers.filter(|it| known.insert(it.clone())).map(|it| format!("; {it}"));
    let asked: BTreeSet<_> = cases.iter().map(spec).collect();
    let specs = match EngineSpec::parse_list(&["all"]).is_ok_and(|all| all.iter().eq(&asked)) {
        true => vec!["all".to_owned()],
        false => asked.iter().map(ToString::to_string).collect(),
    };
    let mut words = vec!["tfprobe".to_owned()];
    match scenarios {
        [only] if !only.command.is_empty() => words.extend(only.command.clone()),
        _ => words.extend(
            ["run"]
                .into_iter()
                .chain(scenarios.iter().map(|scenario| scenario.argument.as_str()))
                .map(str::to_owned),
        ),
    }
    words.extend(narrowing(cases, scenarios));
    words.extend(BTreeSet::from_iter(scenarios.iter().flat_map(|info| info.flags.clone())));
    if cases.iter().any(|case| case.fault_trials().next().is_some()) {
        words.push("--each-fault".to_owned());
    }
    let simulated = cases.iter().find_map(|case| case.simulated.as_ref());
    words.extend(simulated.into_iter().flat_map(|it| it.flags.clone()));
    let builds = cases.iter().flat_map(|case| &case.steps).flat_map(|step| step.providers.iter());
    let folders = BTreeSet::from_iter(
        builds.filter_map(|(source, build)| plugin_folder(source, build.path.as_deref()?)),
    );
    words.extend(folders.into_iter().flat_map(|folder| ["--plugin-dir".to_owned(), folder]));
    words.extend(specs.into_iter().flat_map(|spec| ["--engine".to_owned(), spec]));
    let on =
        engine_list(&engines.into_values().collect::<Vec<_>>()) + &providers.collect::<String>();
    let on = if on.is_empty() { "no engine".to_owned() } else { on };
    let notice = simulation_notice(cases.iter().copied()).map(|notice| escape(&notice) + " ");
    let (notice, command) = (notice.unwrap_or_default(), fenced(&shell_words(&words)));
    format!("Observed on {}. {notice}To reproduce:\n\n{command}", escape(&on))
}

/// Returns the `--matrix` flags that leave out what a scenario has beside these cases.
fn narrowing(cases: &[&Case], scenarios: &[&ScenarioInfo]) -> Vec<String> {
    let ran = BTreeSet::from_iter(cases.iter().map(|case| (&case.scenario, label(&case.matrix))));
    let of_files = scenarios.iter().filter(|info| info.command.is_empty());
    if ran.len() >= of_files.map(|info| info.combinations.len()).sum() {
        return Vec::new();
    }
    // A flag would leave out every scenario that lacks its key.
    let is_in_all = |key: &String| cases.iter().all(|case| case.matrix.contains_key(key));
    let values = cases.iter().flat_map(|case| &case.matrix).filter(|(key, _)| is_in_all(key));
    let flag = |(key, value)| format!("--matrix={key}={}", value_label(value));
    Vec::from_iter(BTreeSet::from_iter(values.map(flag)))
}

/// Returns the `--plugin-dir` in which a provider's file was found: its own folder, or the top of a mirror.
fn plugin_folder(source: &str, file: &str) -> Option<String> {
    let name = source.rsplit('/').take(2).collect::<Vec<_>>();
    let file = std::path::Path::new(file);
    let in_mirror =
        file.ancestors().find(|above| above.iter().rev().take(2).eq(name.iter().copied()));
    let folder =
        in_mirror.and_then(|of_provider| of_provider.ancestors().nth(3)).or(file.parent())?;
    Some(if folder.as_os_str().is_empty() { ".".to_owned() } else { folder.display().to_string() })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_build_is_found_again_in_its_folder_or_its_mirror() {
        let folder = |file| super::plugin_folder("acme/notes", file).unwrap();
        assert_eq!(folder("bin/terraform-provider-notes"), "bin");
        assert_eq!(folder("terraform-provider-notes"), ".");
        assert_eq!(
            folder(
                "mirror/registry.example.org/acme/notes/1.0.0/linux_amd64/terraform-provider-notes"
            ),
            "mirror"
        );
    }
}
