//! What an engine printed: the `-json` stream, or the text of commands that have none.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde_json::Value as Json;
use tfprobe_config::VariableFile;
use tfprobe_model::plan::Plan;
use tfprobe_model::schema::{ProviderSchema, parse_provider_schemas};
use tfprobe_model::state::ShownState;
use tfprobe_model::{Action, ActionSummary, Address, ProviderSource, Word};
use tfprobe_plugin::INJECTED_ERROR;
use tfprobe_results::{Diagnostic, Operation, Place, Severity};
use tfprobe_system::error::{Context, Error, ErrorKind, Result, bail};
use tfprobe_system::process::{Output, Signalled};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::crash::provider_crash;

/// A part of the line that an engine adds to a warning that stands for several.
const FOLDED_WARNINGS: &str = "more similar warning";

/// What engines say for each object that a signal kept them from starting or finishing.
const AFTER_A_SIGNAL: [&str; 2] = ["execution halted", "Request cancelled"];

/// One command that ran to an orderly end, successful or not.
#[derive(Default)]
pub struct CommandOutput {
    pub command: &'static str,
    pub succeeded: bool,
    /// The signal that a fault sent to the engine.
    pub signalled: Option<Signalled>,
    pub diagnostics: Vec<Diagnostic>,
    /// Each reference in an expression that failed, with what the engine says of its value. They
    /// may hold secrets, and are never stored.
    pub values_in_errors: Vec<(String, String)>,
    /// Whether it showed one warning for several with the same summary, as only text output does.
    pub has_folded_warnings: bool,
    pub events: Vec<ReportedCall>,
    /// The objects that its stream says will change. It does not give the order of a replacement.
    pub announced: Vec<(Address, ActionSummary)>,
    /// The objects that its stream says will leave the state without being destroyed.
    pub forgotten: Vec<Address>,
    /// How many objects the stream's summary says will be added, changed and removed.
    pub totals: Option<[u64; 3]>,
    /// What it printed, if the command has no `-json` stream.
    pub stdout: String,
}

/// A provider call, as the engine tells it.
pub struct ReportedCall {
    pub operation: Operation,
    pub address: Address,
    pub started: SystemTime,
    pub finished: SystemTime,
    pub succeeded: bool,
    /// The engine announced the call, and never reported its end.
    pub is_cut_off: bool,
}

impl CommandOutput {
    /// A crash or an unexplained failure puts the case in error. It never counts as an observation.
    pub(super) fn read(command: &'static str, output: Output, has_stream: bool) -> Result<Self> {
        let (succeeded, signalled) = (output.status.success(), output.signalled);
        let mut ran = Self { command, succeeded, signalled, ..Self::default() };
        if let Some(signalled) = signalled {
            return ran.read_signalled(signalled, &output);
        }
        if !matches!(output.status.code(), Some(0 | 1)) {
            let panic =
                output.stderr.lines().find(|line| line.starts_with("panic:")).unwrap_or_default();
            bail!(
                "the engine crashed in `{command}` ({}): {panic}\n{}",
                output.status,
                output.output_tail()
            );
        }
        let is_stream = has_stream && ran.read_stream(&output.stdout)?;
        if has_stream && ran.succeeded && !is_stream {
            bail!(
                "the engine's `{command}` printed something other than its JSON stream: {}",
                output.output_tail()
            );
        }
        ran.diagnostics.extend(text_errors(&output.stderr));
        // Of the commands without a stream, only this one asks a provider for anything.
        if command == "import" {
            let warnings = [&output.stdout, &output.stderr].map(|text| text_warnings(text));
            let warnings = warnings.concat();
            ran.has_folded_warnings = warnings.iter().any(|it| it.says(FOLDED_WARNINGS));
            ran.diagnostics.extend(warnings);
        }
        ran.diagnostics.iter_mut().for_each(withhold_variable_file);
        if let Some(trace) =
            provider_crash(&ran.diagnostics, &output.stderr).filter(|_| !ran.succeeded)
        {
            let error = Error::new(format!("a provider crashed in `{command}`:\n{trace}"));
            return Err(error.with_kind(ErrorKind::ProviderCrashed));
        }
        if !ran.succeeded && !ran.diagnostics.iter().any(|it| it.severity == Severity::Error) {
            bail!("the engine's `{command}` failed without a diagnostic: {}", output.output_tail());
        }
        if !has_stream {
            ran.stdout = output.stdout;
        }
        Ok(ran)
    }

    /// Engines word their end after a signal in many ways, or not at all, so the error is ours.
    fn read_signalled(mut self, signalled: Signalled, output: &Output) -> Result<Self> {
        let whole_lines = output.stdout.rsplit_once('\n').map_or("", |(lines, _)| lines);
        self.read_stream(whole_lines)?;
        let is_of_the_signal =
            |diagnostic: &Diagnostic| AFTER_A_SIGNAL.iter().any(|words| diagnostic.says(words));
        self.diagnostics.retain(|diagnostic| !is_of_the_signal(diagnostic));
        let detail = match signalled {
            Signalled::Interrupted => "The engine was interrupted.",
            Signalled::Killed => "The engine was killed.",
        };
        self.diagnostics.extend((!self.succeeded).then(|| Diagnostic {
            severity: Severity::Error,
            summary: INJECTED_ERROR.to_owned(),
            detail: detail.to_owned(),
            place: None,
            address: None,
        }));
        Ok(self)
    }

    /// Turns a failure into an error, for a command that has to work.
    pub fn or_error(self) -> Result<Self> {
        if let Some(error) =
            self.diagnostics.iter().find(|it| it.severity == Severity::Error && !self.succeeded)
        {
            bail!("{} failed: {}: {}", self.command, error.summary, error.detail);
        }
        Ok(self)
    }

    /// Turns a failure of `destroy` into an error, unless OpenTofu failed merely for having
    /// forgotten an object.
    pub fn destroyed_or_error(mut self) -> Result<Self> {
        if !self.forgotten.is_empty() {
            self.diagnostics.retain(|it| !it.summary.contains("left behind forgotten instances"));
        }
        self.or_error()
    }

    /// The plan that `show` printed.
    pub fn shown_plan(&self) -> Result<Plan> {
        Plan::parse(&self.stdout).context("the engine's `show` did not print a plan")
    }

    /// Returns each object's action in the plan that `show` printed. This is far cheaper than
    /// reading the whole plan.
    pub fn shown_actions(&self) -> Result<Vec<(Address, Action)>> {
        Plan::parse_actions(&self.stdout).context("the engine's `show` did not print a plan")
    }

    /// What a plan's stream says will change, which spares a launch of `show`. Whatever it leaves out
    /// is a no-op, so it has to add up to the stream's own summary.
    pub fn announced_actions(&self) -> Result<&[(Address, ActionSummary)]> {
        use ActionSummary::{Create, Delete, Replace, Update};
        let count = |actions: &[_]| {
            self.announced.iter().filter(|it| actions.contains(&it.1)).count() as u64
        };
        let counted = [count(&[Create, Replace]), count(&[Update]), count(&[Delete, Replace])];
        if self.totals != Some(counted) {
            bail!("the changes that the engine's plan lists do not add up to its summary");
        }
        Ok(&self.announced)
    }

    /// The state that `show` printed.
    pub fn shown_state(&self) -> Result<ShownState> {
        ShownState::parse(&self.stdout).context("the engine's `show` did not print a state")
    }

    /// The schemas that `providers schema` printed.
    pub fn shown_schemas(&self) -> Result<BTreeMap<ProviderSource, ProviderSchema>> {
        parse_provider_schemas(&self.stdout)
            .context("the engine did not print its providers' schemas")
    }

    /// Returns whether this was a stream at all.
    fn read_stream(&mut self, text: &str) -> Result<bool> {
        let mut is_stream = false;
        let mut open = BTreeMap::<_, Vec<SystemTime>>::new();
        for line in text.lines() {
            let message: Json = match serde_json::from_str(line) {
                Ok(message) => message,
                // Passing over a message could lose a provider call or an error.
                Err(error) if line.starts_with(r#"{"@level""#) => {
                    bail!("the engine's `{}` printed a damaged message: {error}", self.command)
                }
                // A wrapper around the engine may add lines of its own.
                Err(_) => continue,
            };
            let kind = message["type"].as_str().unwrap_or_default();
            is_stream |= kind == "version";
            self.diagnostics.extend(diagnostic(&message["diagnostic"]));
            if message["diagnostic"]["severity"] == "error" {
                let values = message["diagnostic"]["snippet"]["values"].as_array();
                let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
                let read = |it: &Json| (text(&it["traversal"]), text(&it["statement"]));
                self.values_in_errors.extend(values.into_iter().flatten().map(read));
            }
            match kind {
                "planned_change" if message["change"]["action"] == "remove" => {
                    let address = message["change"]["resource"]["addr"].as_str();
                    self.forgotten.extend(address.and_then(|text| text.parse().ok()));
                }
                "planned_change" => self.announced.extend(announced(&message["change"])),
                "change_summary" => {
                    let count = |name| message["changes"][name].as_u64().unwrap_or_default();
                    self.totals = Some(["add", "change", "remove"].map(count));
                }
                _ => {}
            }
            let Some((operation, address, at)) = hook(kind, &message) else { continue };
            let starts = open.entry((operation, address.clone())).or_default();
            if kind.ends_with("_start") {
                starts.push(at);
            } else if let Some(started) = starts.pop() {
                self.events.push(ReportedCall {
                    operation,
                    address,
                    started,
                    finished: at,
                    succeeded: kind != "apply_errored",
                    is_cut_off: false,
                });
            }
        }
        // Engines report no end of a deposed object's delete that fails.
        for ((operation, address), starts) in open {
            if self.signalled.is_some() || !self.succeeded && operation.writes() {
                self.events.extend(starts.into_iter().map(|started| ReportedCall {
                    operation,
                    address: address.clone(),
                    started,
                    finished: SystemTime::now(),
                    succeeded: false,
                    is_cut_off: true,
                }));
            }
        }
        Ok(is_stream)
    }
}

/// The errors in what `validate -json` printed. It prints text if it cannot even begin.
pub(super) fn validation_errors(output: &Output) -> Result<Vec<Diagnostic>> {
    // A wrapper around the engine may add lines of its own.
    let document = output.stdout.find("{\n").and_then(|start| {
        serde_json::Deserializer::from_str(&output.stdout[start..]).into_iter::<Json>().next()?.ok()
    });
    let listed = document.iter().filter_map(|it| it["diagnostics"].as_array()).flatten();
    let mut errors =
        Vec::from_iter(listed.filter_map(diagnostic).chain(text_errors(&output.stderr)));
    errors.retain(|it| it.severity == Severity::Error);
    if errors.is_empty() && !output.status.success() {
        bail!("the engine's `validate` failed without a diagnostic: {}", output.output_tail());
    }
    Ok(errors)
}

/// The detail of a syntax error quotes the text that the parser met, and in a variable file that
/// may be a secret. An error about a value that was read, such as a failed validation, stays whole.
fn withhold_variable_file(diagnostic: &mut Diagnostic) {
    let is_in_one =
        diagnostic.place.as_ref().is_some_and(|place| VariableFile::is_usual_name(&place.file));
    if is_in_one && !diagnostic.summary.starts_with("Invalid value for") {
        diagnostic.detail.clear();
    }
}

fn announced(change: &Json) -> Option<(Address, ActionSummary)> {
    let action = ActionSummary::from_word(change["action"].as_str()?)?;
    Some((change["resource"]["addr"].as_str()?.parse().ok()?, action))
}

/// The call that the end of a stream announced last.
pub fn last_begun(stream: &str) -> Option<(Operation, Address)> {
    stream.lines().rev().find_map(|line| {
        let message: Json = serde_json::from_str(line).ok()?;
        let kind = message["type"].as_str().filter(|kind| kind.ends_with("_start"))?;
        hook(kind, &message).map(|(operation, address, _)| (operation, address))
    })
}

fn hook(kind: &str, message: &Json) -> Option<(Operation, Address, SystemTime)> {
    let operation = match kind {
        "refresh_start" | "refresh_complete" => Operation::Read,
        "apply_start" | "apply_complete" | "apply_errored" => {
            Operation::from_word(message["hook"]["action"].as_str()?)?
        }
        _ => return None,
    };
    let at = OffsetDateTime::parse(message["@timestamp"].as_str()?, &Rfc3339).ok()?;
    Some((operation, message["hook"]["resource"]["addr"].as_str()?.parse().ok()?, at.into()))
}

fn diagnostic(json: &Json) -> Option<Diagnostic> {
    let range = &json["range"];
    Some(Diagnostic {
        severity: Severity::from_word(json["severity"].as_str()?)?,
        summary: json["summary"].as_str()?.to_owned(),
        detail: json["detail"].as_str().unwrap_or_default().to_owned(),
        place: range["filename"].as_str().map(|file| Place {
            file: file.to_owned(),
            line: range["start"]["line"].as_u64().map(|line| line as usize),
        }),
        address: json["address"].as_str().and_then(|address| address.parse().ok()),
    })
}

fn text_errors(text: &str) -> Vec<Diagnostic> {
    text_diagnostics(text).into_iter().filter(|it| it.severity == Severity::Error).collect()
}

fn text_warnings(text: &str) -> Vec<Diagnostic> {
    text_diagnostics(text).into_iter().filter(|it| it.severity == Severity::Warning).collect()
}

/// Diagnostics in the engine's text form. Source snippets are left out, so that a check cannot
/// match the user's own code.
fn text_diagnostics(text: &str) -> Vec<Diagnostic> {
    let mut found = Vec::<Diagnostic>::new();
    let mut in_snippet = false;
    for line in text.lines().map(|line| line.trim_start_matches(['│', '╷', '╵']).trim()) {
        let place = line.strip_prefix("on ").and_then(|rest| rest.split_once(" line "));
        in_snippet = place.is_some() || in_snippet && !line.is_empty();
        // Engines print warnings first, so after an error such a line is a part of its detail.
        let is_in_an_error = found.last().is_some_and(|it| it.severity == Severity::Error);
        let warning = line.strip_prefix("Warning: ").filter(|_| !is_in_an_error);
        let is_bare_error = line.starts_with("Failed ") || line.starts_with("Error ");
        match (line.strip_prefix("Error: ").or(warning), found.last_mut()) {
            (_, None) if line.is_empty() => {}
            (None, Some(last)) if in_snippet => {
                if let Some((file, rest)) = place
                    && last.place.is_none()
                {
                    let line = rest.split([',', ':']).next().and_then(|number| number.parse().ok());
                    last.place = Some(Place { file: file.to_owned(), line });
                }
            }
            (None, Some(last)) if is_in_an_error || !is_bare_error => {
                last.detail = format!("{} {line}", last.detail).trim().to_owned()
            }
            (None, None) if !is_bare_error => {}
            (summary, _) => found.push(Diagnostic {
                severity: if warning.is_some() { Severity::Warning } else { Severity::Error },
                summary: summary.unwrap_or(line).to_owned(),
                detail: String::new(),
                place: None,
                address: None,
            }),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_message_is_an_error_and_a_line_of_a_wrapper_is_not() {
        let read = |line| {
            CommandOutput::default().read_stream(&format!("{{\"type\":\"version\"}}\n{line}"))
        };
        assert!(read("[command]/bin/tofu plan").unwrap());
        assert!(read(r#"{"@level":"info","type":"apply_comp"#).is_err());
    }

    #[test]
    fn a_text_error_keeps_its_place_and_loses_its_snippet() {
        let text = "\nError: Unsupported argument\n\n  on main.tf line 3, in module \"a\":\n   3:   colour = 1\n\n\
                    An argument is not\nexpected here.\n";
        let [error] = &text_errors(text)[..] else { panic!("one error expected") };
        assert_eq!(error.summary, "Unsupported argument");
        assert_eq!(error.place, Some(Place { file: "main.tf".into(), line: Some(3) }));
        assert_eq!(error.detail, "An argument is not expected here.");
    }
}
