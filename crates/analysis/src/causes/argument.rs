//! Why an argument differs: a change upstream, drift, an edit, or several of those.

use tfprobe_model::{AttributePath, PathStep};

use super::leaves::{Leaf, leaves};
use super::remedies;
use super::subject::Subject;
use super::tracer::CauseTracer;
use crate::chain::{Cause, Effect, Hop};
use crate::graph::NodeId;
use crate::provenance::{Remark, fits, fits_loosely};
use crate::source::place_of;
use crate::text::{path_text, place_text};

impl CauseTracer<'_> {
    /// Adds hops for the differences at `path` that the source sets.
    pub(super) fn configured(&mut self, subject: &Subject, path: &[PathStep]) -> Vec<NodeId> {
        let leaves = leaves(subject, path);
        leaves
            .iter()
            .filter(|leaf| !leaf.is_computed())
            .flat_map(|leaf| self.leaf(subject, leaf))
            .collect()
    }

    /// Adds hops for the differences that make the engine act, at each of `paths`. If the source
    /// sets none, then an argument was taken out and its default applies, or the value drifted.
    pub(super) fn changed_arguments(
        &mut self,
        subject: &Subject,
        paths: &[AttributePath],
    ) -> Vec<NodeId> {
        let mut hops = Vec::new();
        for path in paths {
            let leaves = leaves(subject, &path.0);
            let is_set = |leaf: &Leaf| !leaf.is_computed();
            let is_telling = |leaf: &Leaf| {
                !leaf.sides.is_unknown() || subject.no_source().is_some() && !path.0.is_empty()
            };
            let choices: [&dyn Fn(&Leaf) -> bool; 3] =
                [&|leaf| is_set(leaf) && !leaf.is_ignored(subject), &is_set, &is_telling];
            if let Some(counts) = choices.into_iter().find(|counts| leaves.iter().any(counts)) {
                hops.extend(
                    leaves
                        .iter()
                        .filter(|leaf| counts(leaf))
                        .flat_map(|leaf| self.leaf(subject, leaf)),
                );
            }
        }
        hops
    }

    fn leaf(&mut self, subject: &Subject, leaf: &Leaf) -> Vec<NodeId> {
        let Leaf { path, value, sides, .. } = leaf;
        let argument = subject.argument(path);
        let is_unknown = sides.has_unknown() && !leaf.has_computed_parts;
        let mut hop = Hop {
            attribute: path_text(path),
            effect: Some(if is_unknown { Effect::Unknown } else { Effect::Changed }),
            ..subject.hop()
        };
        hop.place =
            place_text(argument.and_then(|(expression, rest)| place_of(expression, rest)).as_ref())
                .or(hop.place);
        let mut hops = Vec::new();
        if let Some(from) = &leaf.inherited {
            hop.notes.push(format!("it comes from {} in {}", from.argument, from.provider).into());
        }
        if sides.reverts_drift() && !subject.object.sides.refreshed.is_null() {
            let mut drift = Hop { effect: Some(Effect::Changed), ..hop.clone() };
            self.secrecy.show(subject, path, [sides.last_applied, sides.refreshed], &mut drift);
            if subject.object.action.is_replace() {
                drift.notes.extend(remedies::drift_from_within(
                    &self.dependencies.users_of(&subject.object.address),
                ));
            }
            hops.push(self.root(drift, Cause::Drift));
        }
        if !is_unknown {
            if sides.is_as_last_applied() {
                return hops;
            }
            self.secrecy.show(subject, path, [sides.last_applied, sides.planned], &mut hop);
        }
        let counts = !subject.object.action.is_replace()
            || subject.object.replace_paths.iter().any(|forcing| forcing.0.first() == path.first());
        if let Some(entry) = subject.ignoring(path)
            && counts
            && !leaf.is_ignored(subject)
        {
            hop.notes.push(remedies::not_ignored(&entry, sides.is_unknown()));
        }
        // If the provider respells the new value, it has respelt the old one too.
        let is_respelt =
            subject.object.address.type_name() != "terraform_data" && !fits(value, sides.planned);
        let fits = if is_respelt { fits_loosely } else { fits };
        if !is_unknown && !fits(value, sides.planned) {
            hop.uncertain = true;
            hop.notes.push(
                "the source gives another value here than the plan has; either it has changed \
                 since the plan was made, or the provider rewrites the value"
                    .into(),
            );
        }

        let mut changes = value.all_changes();
        if is_unknown && !value.has_unknown() && !value.has_opaque() {
            let why =
                || Remark::Doubt("tfprobe finds this value known, and the engine does not".into());
            let mentioned = argument.map(|(expression, _)| {
                self.values.mentioned(expression, &subject.scope).unknowns()
            });
            changes = mentioned.unwrap_or_default().remark(why);
        }
        let cause = self.follow(&changes);
        hops.extend(cause.map(|cause| self.graph.hop(hop.clone(), [cause])));
        let is_edited = match cause {
            _ if leaf.is_accounted_for => false,
            _ if leaf.has_computed_parts
                && !hops.is_empty()
                && fits(&value.earlier(), sides.last_applied) =>
            {
                false
            }
            None if is_unknown => {
                hops.extend(self.untraced(
                    subject,
                    hop,
                    "nothing that tfprobe can see makes this unknown",
                ));
                return hops;
            }
            None => true,
            Some(_) => {
                subject.object.knows_last_applied && !fits(&value.earlier(), sides.last_applied)
            }
        };
        if is_edited {
            hop.effect = Some(Effect::Changed);
            hops.extend(self.edited(subject, leaf, hop));
        }
        hops
    }

    /// Adds hops for why a data source gives another result. Unless `is_sure` says that it does,
    /// only upstream changes to its arguments count.
    pub(super) fn read_again(
        &mut self,
        subject: &Subject,
        path: &[PathStep],
        is_sure: bool,
    ) -> Vec<NodeId> {
        let mut hops = Vec::new();
        for (name, expression) in subject.block.iter().flat_map(|block| block.settings()) {
            let step = [PathStep::Key(name.clone())];
            if subject.object.knows_last_applied {
                if !subject.object.sides.at(&step).has_unknown() {
                    hops.extend(self.configured(subject, &step));
                }
            } else if let Some(cause) =
                self.follow(&subject.evaluate(expression).settled().all_changes())
            {
                hops.push(
                    self.graph.hop(
                        Hop { effect: Some(Effect::Changed), ..subject.hop_at(name) },
                        [cause],
                    ),
                );
            }
        }
        if hops.is_empty() && is_sure {
            hops = self.read_differently(subject, path);
        }
        hops
    }
}
