//! What chains do not say: why a change upstream stops short of an object, and why a replacement
//! makes the new object first.

use std::collections::BTreeSet;

use tfprobe_config::syntax::Expression;
use tfprobe_config::tree::{REPLACE_TRIGGERED_BY, references};
use tfprobe_model::{Action, ActionSummary, Feature, PathStep};

use super::subject::Subject;
use crate::chain::Note;
use crate::objects::Objects;
use crate::text::path_text;

/// Returns notes on why an object that was asked about is left alone.
pub(super) fn why_unchanged(subject: &Subject) -> Vec<Note> {
    let mut notes = BTreeSet::new();
    for (name, expression) in subject.block.iter().flat_map(|block| block.settings()) {
        let value = subject.evaluate(expression);
        match subject.ignoring(&[PathStep::Key(name.clone())]) {
            Some(entry) if value.is_changed() => {
                notes.insert(format!("{name} would change, and ignore_changes on `{entry}` holds"));
            }
            _ => notes.extend(changing(subject, expression).map(|upstream| {
                format!("{upstream}, but what {name} takes from it stays the same")
            })),
        }
    }
    let listed = |name| subject.block.map_or(&[][..], |block| block.listed(name));
    let ordered = listed("depends_on").iter().flat_map(|entry| changing(subject, entry));
    notes.extend(ordered.map(|upstream| format!("{upstream}, but depends_on only orders the two")));
    for (ids, path) in
        listed(REPLACE_TRIGGERED_BY).iter().filter_map(|entry| subject.trigger_of(entry))
    {
        for upstream in ids
            .iter()
            .map(|id| &subject.values.objects[*id])
            .filter(|upstream| upstream.action != Action::NoOp)
        {
            let named = path_text(&path).unwrap_or_default();
            let why = match path.first() {
                _ if upstream.action == Action::Create
                    && !fires_triggers(subject.values.objects, upstream.action) =>
                {
                    "creating it fires no trigger".to_owned()
                }
                Some(name) if !upstream.sides.has(name) => {
                    format!("it has no attribute `{named}`")
                }
                Some(_) if !upstream.sides.at(&path).differs() => {
                    format!("its `{named}` stays the same")
                }
                _ => {
                    "the engine missed it, as some do when given several -replace flags".to_owned()
                }
            };
            notes.insert(format!(
                "replace_triggered_by names {}, which is to {}, but {why}",
                upstream.address,
                ActionSummary::from(upstream.action)
            ));
        }
    }
    notes.into_iter().map(Note::from).collect()
}

/// Returns a phrase such as "the plan is to update a.b" for each changing resource that
/// `expression` names.
fn changing(subject: &Subject, expression: &Expression) -> impl Iterator<Item = String> {
    let objects = subject.values.objects;
    let blocks: Vec<_> = references(expression)
        .iter()
        .filter_map(|named| Some(subject.scope.instance.address_of(&named.block()?.0)))
        .collect();
    blocks.into_iter().filter_map(move |block| {
        let upstream = objects
            .of_block(&block)
            .iter()
            .map(|id| &objects[*id])
            .find(|upstream| upstream.action != Action::NoOp)?;
        Some(format!(
            "the plan is to {} {}",
            ActionSummary::from(upstream.action),
            upstream.address
        ))
    })
}

/// Whether this action upstream counts for `replace_triggered_by`.
pub(super) fn fires_triggers(objects: &Objects, action: Action) -> bool {
    match action {
        Action::Create | Action::CreateForget => {
            objects.plan.engine().has(Feature::TriggersOnCreate)
        }
        _ => action == Action::Update || action.is_replace(),
    }
}
