//! The report on standard output.

use console::{Alignment, Style, measure_text_width, pad_str};
use tfprobe_results::{ClaimVerdict, Results, ScenarioInfo, Verdict};

use super::failures::behind_a_no;
use super::finding::{ClaimLine, Finding, overview};
use super::problem::describe_problem;
use super::table::Table;

/// More than this many would push the answers off any screen; the files have them all.
const MAX_PROBLEMS: usize = 20;

/// Users' text must not be able to move the cursor or change colours.
pub fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect()
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", format!("  {line}").trim_end())).collect()
}

pub fn warning_line(text: &str) -> String {
    indented(&plain(&format!("warning: {text}")))
}

pub fn terminal(results: &Results, findings: &[Finding], colour: bool) -> String {
    let style = Style::new().force_styling(colour);
    let (bold, dim) = (style.clone().bold(), style.clone().dim());
    let mut out = String::new();
    let title = |ScenarioInfo { name, question, .. }: &ScenarioInfo| match question == name {
        true => plain(name),
        false => format!("{}  {}", plain(question), dim.apply_to(format!("[{}]", plain(name)))),
    };
    let has_passed = |finding: &&Finding| {
        let is_as_usual = finding.remarks.is_empty()
            && finding.warnings().is_empty()
            && !finding.engines_disagree();
        finding.is_a_test
            && is_as_usual
            && finding.cases.iter().all(|case| case.verdict == Verdict::Pass)
    };
    let (passed, others): (Vec<_>, Vec<_>) = findings.iter().partition(has_passed);
    for Finding { scenario, .. } in &passed {
        let pass = style.clone().green().apply_to("pass");
        out += &format!("{pass}  {}\n", title(scenario).replace('\n', " "));
    }
    if !passed.is_empty() {
        out += "\n";
    }
    for finding in others {
        out += &format!("{}\n", title(finding.scenario));
        let shows_table = !finding.is_answered && finding.claims.is_empty();
        if let Some(grid) = &finding.grid {
            out += &format!("  {}\n", bold.apply_to(plain(&finding.above_grid())));
            let lines = render(grid, false, &style);
            out.extend(
                lines
                    .lines()
                    .filter(|line| !console::strip_ansi_codes(line).trim().is_empty())
                    .map(indented),
            );
        } else if finding.is_answered || !finding.remarks.is_empty() || finding.tables.is_empty() {
            out += &format!("  {}\n", bold.apply_to(plain(&finding.answer)));
        }
        finding.claims.iter().for_each(|claim| out += &claim_line(claim, &style));
        out.extend(finding.warnings().into_iter().map(warning_line));
        out += &indented(&plain(&behind_a_no(&finding.cases)));
        for table in &finding.tables {
            if shows_table || table.rows.iter().any(|row| row.differs) && table.is_by_engine {
                out += &indented(&render(table, !shows_table, &style));
            }
        }
        out += "\n";
    }

    let shared: Vec<_> = results.claims.iter().filter(|claim| claim.scenarios.len() > 1).collect();
    if !shared.is_empty() {
        out += "Claims that several scenarios test\n";
        shared.into_iter().for_each(|claim| {
            out += &claim_line(
                &ClaimLine { detail: String::new(), ..ClaimLine::across(claim, results) },
                &style,
            )
        });
        out += "\n";
    }

    let problems: Vec<_> = results
        .cases
        .iter()
        .filter(|case| !matches!(case.verdict, Verdict::Pass | Verdict::Skip))
        .collect();
    for case in problems.iter().take(MAX_PROBLEMS) {
        let style = if case.verdict == Verdict::Unsure { Style::yellow } else { Style::red };
        let verdict = style(bold.clone()).apply_to(case.verdict.to_string().to_uppercase());
        let details = results
            .scenario(&case.scenario)
            .map(|scenario| describe_problem(case, scenario))
            .unwrap_or_default();
        out += &format!("{verdict} {}\n{}\n", plain(&case.id), indented(&plain(&details)));
    }
    if problems.len() > MAX_PROBLEMS {
        out += &format!(
            "{} more cases did not pass; report.md has them all.\n\n",
            problems.len() - MAX_PROBLEMS
        );
    }
    out + &plain(&overview(results)) + "\n"
}

fn claim_line(claim: &ClaimLine, style: &Style) -> String {
    let (word, style) = match claim.verdict {
        ClaimVerdict::Confirmed => ("confirmed", style.clone().green()),
        ClaimVerdict::Refuted => ("REFUTED", style.clone().red().bold()),
        ClaimVerdict::Mixed => ("MIXED", style.clone().yellow().bold()),
        ClaimVerdict::Unsure => ("UNSURE", style.clone().yellow().bold()),
        ClaimVerdict::Untested => ("untested", style.clone().dim()),
    };
    let detail = if claim.detail.is_empty() {
        String::new()
    } else {
        format!("{:13}({})\n", "", plain(&claim.detail))
    };
    format!(
        "  {}  {}\n{detail}",
        style.apply_to(format!("{word:<9}")),
        plain(claim.text).replace('\n', " ")
    )
}

fn render(table: &Table, only_differences: bool, style: &Style) -> String {
    let rows = table
        .rows
        .iter()
        .filter(|row| row.differs || !only_differences)
        .map(|row| (&row.cells, row.differs));
    let rows: Vec<_> = [(&table.header, false)].into_iter().chain(rows).collect();
    let width = |column: usize| {
        rows.iter().map(|(cells, _)| measure_text_width(&plain(&cells[column]))).max().unwrap_or(0)
    };
    let mut out = format!("{}\n", style.clone().dim().apply_to(plain(&table.caption)));
    for (cells, differs) in &rows {
        let padded = cells.iter().enumerate().map(|(column, cell)| {
            pad_str(&plain(cell), width(column), Alignment::Left, None).into_owned()
        });
        let line = padded.collect::<Vec<_>>().join("  ").replace('\n', " ");
        out += &match differs {
            true => {
                format!("{}\n", style.clone().yellow().apply_to(format!("≠ {}", line.trim_end())))
            }
            false => format!("  {}\n", line.trim_end()),
        };
    }
    out
}
