//! Differences that come from a provider and not from the block: imports, new releases, and the
//! settings in a `provider` block.

use tfprobe_config::tree::Directive;
use tfprobe_model::Value;

use super::leaves::{Leaf, other_attribute};
use super::remedies;
use super::subject::Subject;
use super::suspects::Suspects;
use super::tracer::CauseTracer;
use crate::chain::{Cause, Effect, Hop, Spelling};
use crate::graph::NodeId;
use crate::objects::Object;
use crate::provenance::{CandidateKind, Origin, Trace};
use crate::text::at_place;

fn release_of(object: &Object) -> String {
    match object.provider {
        Some(provider) if provider.is_built_in() => "the engine".to_owned(),
        Some(provider) => format!("the provider {provider}"),
        None => "its provider".to_owned(),
    }
}

/// Applies [`other_attribute`] at any depth of two values, including inside JSON strings.
fn other_attribute_within(old: &Value, new: &Value) -> Option<String> {
    if let Some((old, new)) = old.as_str().zip(new.as_str()) {
        let [old, new] = [old, new]
            .map(|text| Value::parse_json(text).ok().filter(|document| document.depth() > 0));
        return other_attribute_within(&old?, &new?);
    }
    let mut below =
        new.children().filter_map(|(step, part)| other_attribute_within(old.child(&step)?, part));
    other_attribute(old, new).or_else(|| below.next())
}

impl CauseTracer<'_> {
    /// Adds hops for an object that refreshing did not find. A provider whose settings change may
    /// have looked in another place.
    pub(super) fn not_found(&mut self, subject: &Subject) -> Vec<NodeId> {
        let settings = subject.provider_settings().into_iter();
        let changes = Trace::any(settings.map(|setting| setting.value.all_changes()));
        let mut hop = subject.hop();
        if let Some(cause) = self.follow(&changes) {
            let note =
                "its provider did not find it, perhaps only because the provider's settings change";
            return vec![
                self.graph.hop(Hop { uncertain: true, notes: vec![note.into()], ..hop }, [cause]),
            ];
        }
        hop.notes.push(match subject.object.address.type_name() {
            "local_file" | "local_sensitive_file" => {
                "its file is missing or has other content on this machine, as in a fresh checkout"
                    .into()
            }
            _ => "it was deleted outside the engine".into(),
        });
        vec![self.root(hop, Cause::Drift)]
    }

    pub(super) fn imported(&mut self, subject: &Subject, mut hop: Hop) -> Vec<NodeId> {
        let block = subject.object.address.without_keys();
        let place = subject.named_by(Directive::Import).and_then(|import| import.place.as_ref());
        let at = at_place(place);
        hop.root_cause =
            Some(format!("The import of {block}{at} gives other values than its block has"));
        hop.notes.push(remedies::imported(subject.object.action.is_replace()));
        vec![self.root(hop, Cause::Imported)]
    }

    /// Adds hops for a difference that a provider upgrade may have caused. A plan names no
    /// provider's version, and holds the state only as the new release reads it. So an upgrade
    /// shows only by its traces.
    pub(super) fn upgraded(
        &mut self,
        subject: &Subject,
        leaf: &Leaf,
        suspects: &Suspects,
        hop: &Hop,
    ) -> Option<Vec<NodeId>> {
        let old = leaf.sides.last_applied;
        let new = leaf.sides.planned;
        if let Some(hops) = self.reshaped(leaf, suspects, hop) {
            return Some(hops);
        }
        let is_external = subject.object.provider.is_some_and(|provider| !provider.is_built_in());
        let has_nulls =
            |value: &Value| value.entries().is_some_and(|all| all.values().any(Value::is_null));
        let is_zero = old.is_blank()
            || old.as_bool() == Some(false)
            || old.as_number().is_some_and(|number| number.to_f64() == 0.);
        let why = match hop.difference.as_ref().and_then(|difference| difference.only) {
            _ if !is_external || leaf.inherited.is_some() => return None,
            Some(Spelling::Emptiness) if has_nulls(old) || has_nulls(new) => {
                "only a key with a null value differs, which one release of a provider may drop and \
                 another keep"
            }
            _ if subject.object.is_stored_differently && is_zero => {
                "the object was stored in another form than its provider now writes, so the upgrade \
                 of its state may have lost this value"
            }
            _ => return None,
        };
        let mut hop = Hop { uncertain: true, ..hop.clone() };
        hop.notes.push(format!("{why}; the plan cannot tell that from an edit").into());
        hop.root_cause = Some(format!(
            "Either an upgrade of {} reads the state another way, or an argument changed",
            release_of(subject.object)
        ));
        let named = suspects
            .found
            .iter()
            .filter(|input| !input.name.is_empty() && input.kind > CandidateKind::Revealed);
        Some(vec![self.shared.add(
            &mut self.graph,
            hop,
            Cause::ProviderUpgrade,
            named.cloned().collect(),
            None,
        )])
    }

    /// Adds hops for a value that holds a whole object, if that object has gained or lost an
    /// attribute.
    fn reshaped(&mut self, leaf: &Leaf, suspects: &Suspects, hop: &Hop) -> Option<Vec<NodeId>> {
        let is_schema = |kind| matches!(kind, CandidateKind::Schema(_));
        suspects.found.iter().find(|input| is_schema(input.kind))?;
        let attribute = other_attribute_within(leaf.sides.last_applied, leaf.sides.planned)?;
        let mut causes = Vec::new();
        for (origin, strand) in suspects.inputs.strands() {
            let Origin::Candidate(candidate) = &*origin else { continue };
            let CandidateKind::Schema(id) = candidate.kind else { continue };
            let upstream = self.subject(id);
            let root = Hop {
                attribute: (!leaf.sides.has_sensitive()).then(|| attribute.clone()),
                effect: Some(Effect::Changed),
                root_cause: Some(format!(
                    "An upgrade of {} gave {} other attributes",
                    release_of(upstream.object),
                    upstream.object.address.type_name()
                )),
                ..upstream.hop()
            };
            let root = self.root(root, Cause::ProviderUpgrade);
            causes.push(self.travel(&strand.route(), &[], Effect::Changed, root));
        }
        let mut hop = hop.clone();
        hop.notes.push(remedies::whole_object());
        Some(vec![self.graph.hop(hop, causes)])
    }
}
