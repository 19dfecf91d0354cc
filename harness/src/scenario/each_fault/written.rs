//! Writes a finding out as a scenario, which fails for as long as the finding stands.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use tfprobe_config::syntax::{Block, Item};
use tfprobe_model::Value;
use tfprobe_results::{Combination, FaultFindingKind};
use tfprobe_session::configuration::{is_cache, relative_path};
use tfprobe_system::error::{Context, Result};
use tfprobe_system::files;

use super::trial::Trial;
use crate::scenario::language::as_hcl;
use crate::scenario::{Base, Excerpt, Scenario};

/// The folder in a run's output that holds them.
const FOLDER: &str = "fault-scenarios";
/// With this tag in the folder, a later run of the whole project does not take its files for tests.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

/// A scenario that lacks only its `folder`, since that depends on where it is written.
pub struct WrittenScenario {
    /// Its path from the output folder.
    pub path: String,
    pub text: String,
    base: Base,
}

fn quoted(text: impl Display) -> String {
    as_hcl(&Value::from(text.to_string()))
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    format!("[{}]", Vec::from_iter(items.into_iter().map(quoted)).join(", "))
}

fn block(heading: &str, lines: impl IntoIterator<Item = String>, indent: &str) -> String {
    let lines = String::from_iter(lines.into_iter().map(|line| format!("{indent}  {line}\n")));
    format!("{heading} {{\n{lines}{indent}}}")
}

/// The text of each item of a step that its case uses and that `keep` accepts by its name.
fn items(
    excerpt: &Excerpt,
    step: &Block,
    keep: impl Fn(&str, Option<&Block>) -> bool,
) -> Vec<String> {
    let text = |item: &Item| match item {
        Item::Attribute(attribute) => {
            keep(&attribute.name, None).then(|| attribute.span.text().to_owned())
        }
        Item::Block(inner) => {
            (excerpt.uses(inner) && keep(&inner.kind, Some(inner))).then(|| excerpt.text_of(inner))
        }
    };
    step.body.items.iter().filter_map(text).collect()
}

impl WrittenScenario {
    /// `position` is that of the step which `trial` disturbed, and `id` that of its case. Returns
    /// `None` if reports may not show the scenario's source.
    pub fn new(
        scenario: &Scenario,
        (id, matrix): (&str, &Combination),
        position: usize,
        trial: &Trial,
    ) -> Result<Option<Self>> {
        let Some(excerpt) = scenario.excerpt(matrix)? else { return Ok(None) };
        let (operation, address) = (trial.stored.operation, &trial.stored.address);
        let question = format!(
            "If the {operation} of {address} fails, does a retry end as the undisturbed step does?"
        );
        let mut parts = vec![format!("question = {}", quoted(question))];
        parts.extend(excerpt.settings());

        let heading = |name: &str| format!("step {}", quoted(name));
        let steps = excerpt.steps();
        for (name, earlier) in &steps[..position] {
            let lines = items(&excerpt, earlier, |key, _| !matches!(key, "claim" | "answer"));
            parts.push(block(&heading(name), lines, ""));
        }

        let (name, step) = &steps[position];
        let presence = (!trial.always_present.is_empty())
            .then(|| format!("always_present = {}", list(&trial.always_present)));
        let is_of_the_end = |key: &str| matches!(key, "expect" | "claim" | "answer" | "exec_after");
        let mut lines = items(&excerpt, step, |key, _| !is_of_the_end(key));
        lines.push(format!("fault {} {{ on = \"{operation}\" }}", quoted(address)));
        let has_extra = trial
            .stored
            .findings
            .iter()
            .any(|finding| finding.kind == FaultFindingKind::ExtraDestroy);
        let destroyed =
            (!has_extra).then(|| format!("destroyed = {}", list(&trial.destroyed_first)));
        let checks = Vec::from_iter(destroyed.into_iter().chain(presence.clone()));
        lines.extend((!checks.is_empty()).then(|| block("expect", checks, "  ")));
        parts.push(block(&heading(name), lines, ""));

        let mut lines = items(&excerpt, step, |key, inner| match inner {
            None => matches!(key, "command" | "target" | "refresh" | "exec_after"),
            Some(inner) => excerpt.is_during_a_wait(inner),
        });
        lines.extend(
            (!trial.left_to_replace.is_empty())
                .then(|| format!("replace = {}", list(&trial.left_to_replace))),
        );
        let checks = [
            Some(format!("destroyed = {}", list(&trial.left_to_destroy))),
            presence,
            trial.converges.then(|| "converges = true".to_owned()),
        ];
        lines.push(block("expect", checks.into_iter().flatten(), "  "));
        parts.push(block(&heading(&format!("retry of {name}")), lines, ""));

        let stem = scenario.info.name.rsplit('/').next().unwrap_or_default();
        let digest = files::digest(format!("{id} {position} {operation} {address}"));
        Ok(Some(Self {
            path: format!(
                "{FOLDER}/{stem}-{operation}-{}-{}.probe.hcl",
                address.name(),
                &digest[..8]
            ),
            text: parts.join("\n\n") + "\n",
            base: excerpt.base(),
        }))
    }
}

/// Puts these scenarios in place of those that an earlier run wrote.
pub fn write_scenarios(scenarios: &[WrittenScenario], out: &Path) -> Result<()> {
    let folder = out.join(FOLDER);
    if is_cache(&folder) {
        std::fs::remove_dir_all(&folder).cannot("clear", &folder)?;
    }
    if scenarios.is_empty() {
        return Ok(());
    }
    if !folder.exists() {
        files::write(&folder.join("CACHEDIR.TAG"), CACHE_TAG)?;
    }
    let real = |path: &Path| path.canonicalize().cannot("find", path);
    for scenario in scenarios {
        let base: PathBuf = match &scenario.base {
            Base::Folder(base) => relative_path(&real(&folder)?, &real(base)?),
            Base::BuiltIn(file) => crate::scenario::unpack_folder_of(file, &folder)?,
        };
        let text = format!("folder   = {}\n{}", quoted(base.display()), scenario.text);
        files::write(&out.join(&scenario.path), text)?;
    }
    Ok(())
}
