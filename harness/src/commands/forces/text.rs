//! What `tfprobe forces` prints.

use std::collections::BTreeMap;
use std::convert::identity;

use console::Style;
use serde_json::Value as Json;
use tfprobe_model::{ProviderBuild, Word};
use tfprobe_system::progress::plural;

use super::stored::{Against, ArgumentEffect, ChangedEffect, Example, Forces, Measurement};
use crate::report::chains::{Layout, Paint, Printer};
use crate::report::markup::{escape, header, row};

/// A longer list of the arguments that update, or are unmeasured, is only counted.
const MAX_LISTED: usize = 300;
const MAX_VALUE_LENGTH: usize = 48;
const MAX_BESIDE: usize = 3;
const HANGING: &str = "              ";

fn paint(effect: ArgumentEffect) -> Paint {
    match effect {
        ArgumentEffect::Replace => |style| style.red().bold(),
        ArgumentEffect::Depends => |style| style.yellow().bold(),
        ArgumentEffect::Update => Style::green,
        ArgumentEffect::Unmeasured => Style::dim,
    }
}

fn value(json: &Json) -> String {
    let text = if json.is_null() { "not set".to_owned() } else { json.to_string() };
    console::truncate_str(&text, MAX_VALUE_LENGTH, "…").into_owned()
}

fn change(example: &Example) -> String {
    let beside = example.with.iter().map(|(path, setting)| format!("{path} = {}", value(setting)));
    let more = example.with.len().saturating_sub(MAX_BESIDE);
    let more = (more > 0).then(|| format!("and {more} more"));
    let beside = Vec::from_iter(beside.take(MAX_BESIDE).chain(more)).join(", ");
    let with = if beside.is_empty() { beside } else { format!(", with {beside}") };
    format!("{} → {}{with}", value(&example.from), value(&example.to))
}

fn write_examples(printer: &mut Printer, measurement: &Measurement) {
    for (word, example) in [("replace:", &measurement.replace), ("update: ", &measurement.update)] {
        let Some(example) = example else { continue };
        let start = format!("{HANGING}  {word} ");
        printer.line(&start, &" ".repeat(start.len()), &[(identity, &change(example))]);
    }
}

fn write_type(
    printer: &mut Printer,
    arguments: &BTreeMap<String, Measurement>,
    is_brief: bool,
    colour: bool,
) {
    for effect in ArgumentEffect::ALL.iter().copied() {
        let having = Vec::from_iter(arguments.iter().filter(|(_, found)| found.effect == effect));
        let label =
            paint(effect)(Style::new().force_styling(colour)).apply_to(format!("{effect:10}"));
        let line = |printer: &mut Printer, text: &str| {
            printer.line(&format!("  {label}  "), HANGING, &[(identity, text)]);
        };
        let names = |all: &[(&String, _)]| {
            Vec::from_iter(all.iter().map(|(path, _)| path.as_str())).join(", ")
        };
        match effect {
            _ if having.is_empty() => {}
            ArgumentEffect::Depends => having.iter().for_each(|(path, measurement)| {
                line(printer, path);
                write_examples(printer, measurement);
            }),
            ArgumentEffect::Update | ArgumentEffect::Unmeasured
                if is_brief || having.len() > MAX_LISTED =>
            {
                line(printer, &plural(having.len(), "argument"));
            }
            ArgumentEffect::Unmeasured => {
                let mut by_reason = BTreeMap::<_, Vec<_>>::new();
                for &(path, found) in &having {
                    by_reason.entry(&found.reason).or_default().push((path, found));
                }
                for (reason, all) in by_reason {
                    line(
                        printer,
                        &format!("{} ({})", names(&all), reason.as_deref().unwrap_or_default()),
                    );
                }
            }
            _ => line(printer, &names(&having)),
        }
    }
}

fn name(build: &ProviderBuild) -> String {
    match (&build.path, &build.version) {
        (None, Some(version)) => version.to_string(),
        _ => build.to_string(),
    }
}

fn write_changes(printer: &mut Printer, forces: &Forces, against: &Against) {
    for difference in &against.changed {
        let (path, was) = (
            format!("{}.{}", difference.type_name, difference.argument),
            format!("{} →", difference.was.effect),
        );
        let now = difference.now.effect;
        printer.line("", "  ", &[(Style::bold, &path), (identity, &was), (paint(now), now.word())]);
        [&difference.was, &difference.now]
            .into_iter()
            .filter(|found| found.effect == ArgumentEffect::Depends)
            .for_each(|found| write_examples(printer, found));
    }
    if !against.changed.is_empty() {
        printer.blank_line();
    }
    printer.line("", "", &[(identity, &comparison_summary(forces, against))]);
}

fn comparison_summary(forces: &Forces, against: &Against) -> String {
    let mut summary = format!(
        "From {} {} to {}, the effect changed for {} of the {} that were measured in both.",
        forces.provider,
        name(&against.build),
        name(&forces.build),
        against.changed.len(),
        plural(against.compared, "argument")
    );
    if !against.measured_in_one.is_empty() {
        let count = against.measured_in_one.len();
        summary +=
            &format!(" Cannot tell for {count} that were measured in only one; --json lists them.");
    }
    summary
}

fn effect_cell(measurement: &Measurement) -> String {
    let examples = measurement.replace.as_deref().zip(measurement.update.as_deref());
    match (measurement.effect, examples) {
        (ArgumentEffect::Depends, Some((replace, update))) => {
            format!(
                "Some changes. Replaced: {}<br>Updated: {}",
                escape(&change(replace)),
                escape(&change(update))
            )
        }
        (ArgumentEffect::Update, _) => "No".to_owned(),
        (ArgumentEffect::Unmeasured, _) => "Not known".to_owned(),
        _ => "Yes".to_owned(),
    }
}

/// A table for each type, or with an earlier build one table of what has changed.
pub fn forces_markdown(forces: &Forces) -> String {
    let mut out = String::new();
    if let Some(against) = &forces.against {
        let line = |change: &ChangedEffect| {
            row([
                escape(&format!("{}.{}", change.type_name, change.argument)),
                effect_cell(&change.was),
                effect_cell(&change.now),
            ])
        };
        if !against.changed.is_empty() {
            out += &header([
                "Argument",
                &format!("Forced a replacement in {}", name(&against.build)),
                "Forces one now",
            ]);
            out += &(String::from_iter(against.changed.iter().map(line)) + "\n");
        }
        return out + &escape(&comparison_summary(forces, against)) + "\n";
    }
    for (type_name, arguments) in &forces.types {
        out += &format!(
            "## {}\n\n{}",
            escape(type_name),
            header(["Argument", "A change forces a replacement"])
        );
        out.extend(
            arguments
                .iter()
                .map(|(path, measurement)| row([escape(path), effect_cell(measurement)])),
        );
        out += "\n";
    }
    out + &escape(&format!(
        "Measured with {} {}, which planned each change.",
        forces.provider,
        name(&forces.build)
    )) + "\n"
}

/// Writes the measurements for a terminal. With `is_brief`, only the arguments that can replace are
/// named.
pub fn forces_text(forces: &Forces, is_brief: bool, layout: Layout) -> String {
    let mut printer = Printer::new(layout);
    if let Some(against) = &forces.against {
        write_changes(&mut printer, forces, against);
        return printer.out;
    }
    for (type_name, arguments) in &forces.types {
        printer.line("", "", &[(Style::bold, type_name)]);
        write_type(&mut printer, arguments, is_brief, layout.colour);
        printer.blank_line();
    }
    let all = || forces.types.values().flat_map(BTreeMap::values);
    let count = |effect: &ArgumentEffect| {
        format!("{} {effect}", all().filter(|found| found.effect == *effect).count())
    };
    let summary = format!(
        "{} {}, {} of {}: {}. The provider planned each change; no real service was asked.",
        forces.provider,
        name(&forces.build),
        plural(all().count(), "argument"),
        plural(forces.types.len(), "type"),
        Vec::from_iter(ArgumentEffect::ALL.iter().map(count)).join(", ")
    );
    printer.line("", "", &[(identity, &summary)]);
    printer.out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_of_a_build_is_escaped_once_in_a_heading() {
        let forces = |path: &str, effect| {
            let path = Some(path.to_owned());
            let build = ProviderBuild { version: None, sha256: None, path, attached: false };
            let arguments = [("size".to_owned(), Measurement::batched(effect))].into();
            Forces::new(
                "acme/notes".to_owned(),
                build,
                [("notes_note".to_owned(), arguments)].into(),
            )
        };
        let mut now = forces("new", ArgumentEffect::Replace);
        now.compare_with(forces("_old", ArgumentEffect::Update));
        let markdown = forces_markdown(&now);
        assert!(markdown.contains(r"| Forced a replacement in local build \_old |"), "{markdown}");
    }
}
