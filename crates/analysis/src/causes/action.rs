//! Why the engine creates, updates, replaces, reads or deletes an object, and why an attribute of
//! it is not what it was.

use tfprobe_config::tree::{BlockAddress, IGNORE_CHANGES, REPLACE_TRIGGERED_BY};
use tfprobe_model::state::ShownResource;
use tfprobe_model::{Action, ActionReason, AttributePath, PathStep};

use super::remedies;
use super::subject::Subject;
use super::tracer::{CauseTracer, Question};
use super::unchanged::fires_triggers;
use crate::chain::{Cause, Effect, Hop, Note};
use crate::graph::{Link, NodeId};
use crate::text::{path_text, place_text};

impl CauseTracer<'_> {
    pub(super) fn action(&mut self, subject: &Subject) -> Vec<NodeId> {
        let causes = match subject.object.action {
            Action::NoOp if subject.object.address.is_managed() => return Vec::new(),
            Action::NoOp => return self.read_again(subject, &[], false),
            Action::Create => self.creation(subject),
            Action::Delete | Action::Forget => self.deletion(subject),
            Action::Read => self.deferral(subject),
            Action::Update if !subject.object.sides.differs() => {
                let note = "only its type or its sensitivity changes";
                vec![self.root(
                    Hop { notes: vec![note.into()], ..subject.hop() },
                    Cause::ChangedArgument,
                )]
            }
            Action::Update => self.changed_arguments(subject, &[AttributePath::default()]),
            Action::DeleteCreate | Action::CreateDelete | Action::CreateForget => {
                self.replacement(subject)
            }
        };
        if causes.is_empty() {
            return self.untraced(
                subject,
                subject.hop(),
                "neither the plan nor the source shows a reason",
            );
        }
        causes
    }

    pub(super) fn pending(&mut self, subject: &Subject) -> Vec<NodeId> {
        let mut causes = vec![self.ask(Question::Action(subject.id))];
        if subject.object.action.is_replace() {
            let names = subject.object.sides.steps().into_iter().map(|name| [name]);
            for name in names.filter(|name| subject.ignoring(name).is_none()) {
                causes.extend(self.configured(subject, &name));
            }
        }
        causes
    }

    /// Adds a hop whose cause cannot be followed. Any changing block that the state lists among the
    /// object's dependencies may be the cause.
    pub(super) fn untraced(&mut self, subject: &Subject, mut hop: Hop, why: &str) -> Vec<NodeId> {
        let objects = self.values.objects;
        let stored =
            if self.values.root.module.has_all_source() { None } else { subject.object.stored };
        let changing = stored
            .into_iter()
            .flat_map(ShownResource::dependencies)
            .flat_map(|block| objects.of_definition(&BlockAddress::of(&block)))
            .filter(|id| !matches!(objects[**id].action, Action::NoOp | Action::Read));
        let suspects: Vec<_> = changing.map(|id| self.ask(Question::Action(*id))).collect();
        hop.uncertain = true;
        hop.notes.push(why.into());
        if suspects.is_empty() {
            return vec![self.root(hop, Cause::Untraced)];
        }
        hop.notes.push("the state lists the hop before among its dependencies".into());
        vec![self.graph.hop(hop, suspects)]
    }

    fn replacement(&mut self, subject: &Subject) -> Vec<NodeId> {
        let object = subject.object;
        let mut causes = self.triggers(subject);
        if object.reason == Some(&ActionReason::ReplaceByTriggers) && causes.is_empty() {
            causes = self.untraced(
                subject,
                subject.hop_at(REPLACE_TRIGGERED_BY),
                "a plan does not say which trigger fired",
            );
        }
        if object.reason == Some(&ActionReason::ReplaceByRequest) {
            causes.push(self.root(subject.hop(), Cause::ReplaceFlag));
        }
        if object.is_tainted || object.reason == Some(&ActionReason::ReplaceBecauseTainted) {
            causes.push(
                self.root(
                    Hop { notes: vec![remedies::tainted()], ..subject.hop() },
                    Cause::Tainted,
                ),
            );
            causes.extend(self.hidden_by_taint(subject));
        } else if object.reason.is_none() && object.replace_paths.is_empty() {
            let changed = self.changed_arguments(subject, &[AttributePath::default()]);
            causes.extend(
                self.doubted(
                    changed,
                    "this plan does not say which argument forces the replacement",
                ),
            );
        }
        if !object.replace_paths.is_empty() {
            causes.extend(self.forced(subject));
        }
        causes
    }

    fn doubted(&mut self, hops: Vec<NodeId>, why: &str) -> Vec<NodeId> {
        hops.iter().for_each(|hop| self.graph.doubt(*hop, why));
        hops
    }

    /// Adds hops for the arguments that would replace a tainted object anyway, which the engine
    /// does not name. `triggers_replace` of `terraform_data` is known to. An argument that replaces
    /// another object of the same type may.
    fn hidden_by_taint(&mut self, subject: &Subject) -> Vec<NodeId> {
        let type_name = subject.object.address.type_name();
        let (paths, is_sure) = match type_name {
            "terraform_data" => {
                (vec![AttributePath(vec![PathStep::Key("triggers_replace".into())])], true)
            }
            _ => (self.siblings.replacing_paths(self.values.objects, type_name), false),
        };
        let unignored: Vec<_> =
            paths.into_iter().filter(|path| subject.ignoring(&path.0).is_none()).collect();
        let mut hops = self.changed_arguments(subject, &unignored);
        if !is_sure {
            let why = "the plan names only the taint; this argument forces the replacement of \
                       another object of the type";
            hops = self.doubted(hops, why);
        }
        hops
    }

    fn triggers(&mut self, subject: &Subject) -> Vec<NodeId> {
        let mut hops = Vec::new();
        for entry in subject.block.map_or(&[][..], |block| block.listed(REPLACE_TRIGGERED_BY)) {
            let Some((ids, path)) = subject.trigger_of(entry) else { continue };
            for id in ids {
                let upstream = &self.values.objects[id];
                let fires = fires_triggers(self.values.objects, upstream.action)
                    && (path.is_empty() || upstream.sides.at(&path).differs());
                if !fires {
                    continue;
                }
                let mut hop = subject.hop_at(REPLACE_TRIGGERED_BY);
                hop.place = place_text(entry.span.place().as_ref()).or(hop.place);
                let is_update = upstream.action == Action::Update;
                hop.notes
                    .extend((is_update && path.is_empty()).then(remedies::triggered_by_update));
                let is_ignoring =
                    subject.block.is_some_and(|block| block.get(IGNORE_CHANGES).is_some());
                hop.notes
                    .extend(is_ignoring.then(|| Note::from("ignore_changes has no say in this")));
                let cause = self.ask(if path.is_empty() {
                    Question::Pending(id)
                } else {
                    Question::Attribute(id, AttributePath(path.clone()))
                });
                hops.push(self.graph.hop(hop, [cause]));
            }
        }
        hops
    }

    pub(super) fn attribute(&mut self, subject: &Subject, path: &[PathStep]) -> Vec<NodeId> {
        let object = subject.object;
        let sides = subject.object.sides.at(path);
        let mut causes = Vec::new();
        if object.action == Action::NoOp && !object.address.is_managed()
            || object.action == Action::Read && !sides.has_unknown()
        {
            causes = self.read_again(subject, path, true);
        } else if object.action == Action::Create || object.action == Action::Read {
            causes.push(self.ask(Question::Action(subject.id)));
            if object.action == Action::Read {
                causes.extend(self.read_again(subject, path, false));
            } else if object.existed() {
                causes.extend(self.configured(subject, path));
            }
        } else if sides.differs() {
            // The engine's own type copies `input` to `output`.
            let is_copy = object.address.type_name() == "terraform_data"
                && path.first() == Some(&PathStep::Key("output".into()));
            causes = self.configured(subject, path);
            if causes.is_empty() || subject.ignoring(path).is_some() {
                causes.push(self.ask(Question::Action(subject.id)));
            }
            if is_copy && object.action.is_replace() {
                causes.extend(self.configured(subject, &[PathStep::Key("input".into())]));
            }
            if object.action == Action::Update && sides.is_unknown() && !subject.configures(path) {
                causes = vec![
                    self.graph
                        .add(Link::Note(remedies::unknown_on_update(&object.address)), causes),
                ];
            }
        }
        let mut hop =
            Hop { attribute: path_text(path), effect: Some(Effect::Changed), ..subject.hop() };
        let is_refreshed = object.address.is_managed() && sides.is_read_differently();
        if is_refreshed && (!sides.differs() || causes.is_empty()) {
            self.secrecy.show(subject, path, [sides.last_applied, sides.refreshed], &mut hop);
            if !sides.has_drifted() {
                let type_name = object.address.type_name();
                hop.root_cause =
                    Some(format!("The provider reads a value of {type_name} back in another form"));
            }
            causes.push(self.root(hop, Cause::Drift));
        } else if causes.is_empty() {
            causes = self.untraced(subject, hop, "neither the plan nor the source shows a reason");
        }
        causes
    }
}
