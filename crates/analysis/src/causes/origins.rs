//! A value differs, and nothing upstream accounts for that. It was edited, or a variable, a file or
//! a data source in it changed, whose earlier values the plan does not record.

use std::collections::BTreeSet;
use std::rc::Rc;

use tfprobe_model::PathStep;

use super::leaves::Leaf;
use super::remedies;
use super::subject::Subject;
use super::suspects::Suspects;
use super::tracer::CauseTracer;
use crate::chain::{Cause, Effect, Hop, Spelling};
use crate::graph::NodeId;
use crate::objects::ObjectId;
use crate::provenance::{Candidate, CandidateKind, Origin, Trace, Traced, without_keys};
use crate::text::path_text;

impl CauseTracer<'_> {
    pub(super) fn edited(&mut self, subject: &Subject, leaf: &Leaf, mut hop: Hop) -> Vec<NodeId> {
        if subject.object.is_imported {
            return self.imported(subject, hop);
        }
        let value = leaf.value.settled();
        let mut suspects = Suspects::in_value(self.values, &value);
        if self.siblings.has_shifted(self.values.objects, subject.object, &leaf.path) {
            hop.notes.push(remedies::shifted(subject.object.address.last_index().is_some()));
            self.narrow_to_keys(subject, &mut suspects);
            return self.rooted_in(subject, suspects, hop, Cause::ShiftedKey);
        }
        let narrowed =
            self.values.candidates.borrow_mut().that_differ(&value, leaf.sides.last_applied);
        suspects.found = narrowed;
        if let Some(hops) = self.upgraded(subject, leaf, &suspects, &hop) {
            return hops;
        }
        let has = |suspects: &Suspects, kind| suspects.found.iter().any(|input| input.kind == kind);
        let only = hop.difference.as_ref().and_then(|difference| difference.only);
        if only == Some(Spelling::LineEnds) {
            if has(&suspects, CandidateKind::File) {
                suspects.found.retain(|input| input.kind == CandidateKind::File);
            }
            hop.notes.push(remedies::line_ends());
        }
        if value.is_null() && has(&suspects, CandidateKind::Optional) {
            hop.notes.push(remedies::optional_is_null());
        }
        if has(&suspects, CandidateKind::Ambient) {
            suspects.found.retain(|input| input.kind != CandidateKind::Location);
        }
        let ambient = suspects.found.iter().filter(|input| input.kind == CandidateKind::Ambient);
        hop.notes.extend(ambient.map(|input| remedies::ambient(&input.name)));
        if let Some(from) = &leaf.inherited {
            let place = from.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
            let provider = without_keys(&from.provider);
            suspects.certain = Some(format!("{} of {provider}{place} changed", from.argument));
            suspects.found.retain(|input| input.name != provider);
        }
        self.rooted_in(subject, suspects, hop, Cause::ChangedArgument)
    }

    /// Makes `hop` a root cause, or continues to the data sources that are among the suspects.
    pub(super) fn rooted_in(
        &mut self,
        subject: &Subject,
        suspects: Suspects,
        mut hop: Hop,
        cause: Cause,
    ) -> Vec<NodeId> {
        if (self.is_edited)(&Hop { cause: Some(cause), ..hop.clone() }) {
            return vec![self.root(hop, cause)];
        }
        let mut named = Vec::new();
        let mut read = BTreeSet::new();
        for candidate in &suspects.found {
            match candidate.kind {
                CandidateKind::Unseen => {
                    let why = format!("the cause may lie further up: {}", candidate.name);
                    return self.untraced(subject, hop, &why);
                }
                CandidateKind::Read(id) => read.extend([id]),
                CandidateKind::Schema(id) => {
                    let block = self.values.objects[id].address.without_keys();
                    let name = format!("the attributes that the provider gives {block}");
                    named.push(Rc::new(Candidate { name, ..Candidate::clone(candidate) }));
                }
                CandidateKind::Secret | CandidateKind::Revealed => {}
                _ => named.extend((!candidate.name.is_empty()).then(|| candidate.clone())),
            }
        }
        if subject.no_source().is_some() && (suspects.has_opaque || subject.block.is_none()) {
            hop.uncertain = true;
            hop.notes.push("without the source, the cause may lie further up".into());
        }
        // A data source without arguments, such as the caller's identity, has nothing behind it.
        if !named.is_empty() {
            read.retain(|id| {
                let block = self.subject(*id).block;
                let is_bare = block.is_some_and(|block| block.settings().next().is_none());
                named.extend(is_bare.then(|| {
                    Rc::new(Candidate {
                        kind: CandidateKind::Read(*id),
                        name: self.values.objects[*id].address.without_keys().to_string(),
                        place: block.and_then(|block| block.place.clone()),
                    })
                }));
                !is_bare
            });
        }
        if read.is_empty() {
            return vec![self.shared.add(&mut self.graph, hop, cause, named, suspects.certain)];
        }

        // A data source whose arguments change is the likely one.
        let fed: BTreeSet<_> =
            read.iter().copied().filter(|id| self.has_changed_arguments(*id)).collect();
        let mut hops = Vec::new();
        if !named.is_empty() || read.len() > 1 {
            hop.uncertain = true;
            hop.notes.push("the plan does not say which of the values in this changed".into());
        }
        if fed.is_empty() && !named.is_empty() {
            hops.push(self.shared.add(
                &mut self.graph,
                hop.clone(),
                cause,
                named,
                suspects.certain,
            ));
        }
        let followed = if fed.is_empty() { read } else { fed };
        let strands = suspects.inputs.strands().into_iter().filter_map(|(origin, strand)| {
            matches!(&*origin, Origin::Attribute(id, _) if followed.contains(id)).then_some(strand)
        });
        let read = self.follow(&Trace::any(strands));
        hops.push(self.graph.hop(hop, read));
        hops
    }

    /// Whether an upstream change or an edit reaches an argument of this data source.
    fn has_changed_arguments(&self, id: ObjectId) -> bool {
        let read = self.subject(id);
        let mut settings = read.block.iter().flat_map(|block| block.settings());
        settings.any(|(_, expression)| read.evaluate(expression).is_changed())
            || (self.is_edited)(&read.hop())
    }

    /// Adds hops for a data source whose result differs, though nothing that the plan changes goes
    /// into it.
    pub(super) fn read_differently(&mut self, subject: &Subject, path: &[PathStep]) -> Vec<NodeId> {
        let sides = subject.object.sides.at(path);
        let mut hop =
            Hop { attribute: path_text(path), effect: Some(Effect::Changed), ..subject.hop() };
        // Some data sources only repeat a setting of their provider, such as its region.
        let mut settings = subject.provider_settings().into_iter().map(|setting| setting.value);
        let repeated = settings.find(|value| {
            sides.planned.as_str().is_some_and(|text| value.to_text().as_deref() == Some(text))
        });
        if subject.object.knows_last_applied {
            self.secrecy.show(subject, path, [sides.last_applied, sides.planned], &mut hop);
        }
        if let Some(cause) =
            repeated.as_ref().and_then(|setting| self.follow(&setting.all_changes()))
        {
            return vec![self.graph.hop(hop, [cause])];
        }
        let mut suspects = Vec::from_iter(repeated);
        if !subject.object.knows_last_applied {
            hop.uncertain = true;
            hop.notes.push(
                "plan JSON does not hold what a data source gave before; a saved plan does".into(),
            );
            let settings = subject.block.iter().flat_map(|block| block.settings());
            suspects.extend(settings.map(|(_, written)| subject.evaluate(written)));
        }
        if suspects.is_empty() {
            return vec![self.root(hop, Cause::ChangedRead)];
        }
        let suspects = Suspects::in_value(self.values, &Traced::tuple(suspects));
        self.rooted_in(subject, suspects, hop, Cause::ChangedRead)
    }
}
