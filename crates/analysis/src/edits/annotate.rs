//! Writes the edits into the graph's root causes.

use std::collections::{BTreeSet, HashSet};

use tfprobe_config::tree::{BlockName, Directive, REPLACE_TRIGGERED_BY, Traversal, references};
use tfprobe_model::{Action, Address, AttributePath, Key, names_a_secret};

use super::arguments::Argument;
use super::finder::{EditDoubt, EditFinder, Finding};
use super::log::LogEntry;
use crate::chain::{Cause, Chain, Edit, Edited, Effect, Hop, Note};
use crate::graph::Graph;
use crate::source::{EditId, Mark};

const REWRITTEN: &str = "or else the service has stored another value than it was given, by itself or for another \
                         resource, and then every plan shows this";

impl EditDoubt {
    fn words(self) -> &'static str {
        match self {
            Self::NotApplied => {
                "the base does not give what the state has, so it may not be what was last applied"
            }
            Self::Unchecked => {
                "tfprobe cannot compute what the base gives here, so the edit is not checked against the state"
            }
            Self::AmongOthers => {
                "too many edits meet here to try each, so not all of these need matter"
            }
            Self::UnusedFile => "the plan does not say which variable file it was given",
            Self::ByElimination => {
                "this edit cannot be followed, and is named because no other leads here"
            }
        }
    }
}

/// Whether an edit can be behind a root cause of this kind.
fn may_be_edited(cause: Cause) -> bool {
    !matches!(
        cause,
        Cause::Tainted
            | Cause::ReplaceFlag
            | Cause::Deposed
            | Cause::DestroyPlan
            | Cause::AlwaysUnknown
    )
}

/// Reads a hop's address as an instance of a root provider block, such as `provider.aws.by["eu"]`.
fn provider_instance(address: &str) -> Option<(BlockName, Option<Key>)> {
    let (block, key) = address.strip_prefix("provider.")?.split_once('[')?;
    let (name, alias) =
        block.split_once('.').map_or((block, None), |(name, alias)| (name, Some(alias)));
    let key = key.strip_suffix(']').and_then(|quoted| serde_json::from_str(quoted).ok());
    let block = BlockName::Provider { name: name.to_owned(), alias: alias.map(str::to_owned) };
    Some((block, key.map(Key::Name)))
}

impl EditFinder<'_> {
    /// Whether edits account for the change at this hop, so that nothing else needs to be suspected.
    pub fn accounts_for(&self, hop: &Hop) -> bool {
        let found = self.find(hop, true);
        let is_read = hop
            .address
            .parse()
            .is_ok_and(|address: Address| !address.is_managed() && !address.is_module());
        !found.edits.is_empty()
            && self.variables_among(&found.edits).is_empty()
            && (found.doubt.is_none() || is_read && found.doubt == Some(EditDoubt::Unchecked))
    }

    fn find(&self, hop: &Hop, is_root: bool) -> Finding {
        if let Some((provider, key)) = provider_instance(&hop.address) {
            let found = self.at_block(&self.values.root, &provider, key.as_ref(), true, is_root);
            return found.unwrap_or_default();
        }
        let Ok(address) = hop.address.parse::<Address>() else { return Finding::default() };
        if let Some(edits) = self.behind_cause(hop, &address).filter(|edits| !edits.is_empty()) {
            return Finding::of(edits);
        }
        let objects = self.values.objects;
        let attribute = hop.attribute.as_deref();
        let is_at_keys = is_root || attribute.is_some();
        if address.is_module() {
            return match objects.module_at(&address) {
                Some(module) if is_at_keys => self.in_presence(&address, !module.stays, is_root),
                _ => Finding::default(),
            };
        }
        let Some(&id) = self.by_address.get(&address) else { return Finding::default() };
        let object = &objects[id];
        if !object.stays() || object.action == Action::Create && !object.existed() {
            return if is_at_keys {
                self.in_presence(&address, !object.stays(), is_root)
            } else {
                Finding::default()
            };
        }
        if let Some(list @ (REPLACE_TRIGGERED_BY | "depends_on")) = attribute {
            return Finding::of(self.marks_in(&address, list, |id, mark| {
                let (Mark::Added(new) | Mark::Changed { new, .. }) = mark else { return None };
                let upstream =
                    Traversal::split(new).and_then(|_| references(new).into_iter().next())?;
                let instance = self.values.instance_of(&address);
                let ids = upstream
                    .block()
                    .map_or(&[][..], |(name, _)| objects.of_block(&instance.address_of(&name)));
                let changes =
                    ids.is_empty() || ids.iter().any(|id| objects[*id].action != Action::NoOp);
                let is_here = list != REPLACE_TRIGGERED_BY
                    || new.span.place().map(|place| place.to_string()) == hop.place;
                (changes && is_here).then_some(id)
            }));
        }
        let path =
            attribute.and_then(|text| text.parse::<AttributePath>().ok()).unwrap_or_default();
        let is_result = !object.address.is_managed()
            && !object.knows_last_applied
            && object.action != Action::Read;
        if path.0.is_empty() && !object.is_output() && !is_result {
            return Finding::default();
        }
        let ignored = self.no_longer_ignoring(&address, &path.0);
        if hop.cause == Some(Cause::Drift) {
            return Finding::of(ignored);
        }
        let path = if is_result { &[][..] } else { &path.0 };
        let mut found = self.in_argument(&Argument { id, object, path }, is_root);
        if !ignored.is_empty() {
            // While the argument was ignored, the state did not follow the source.
            found.doubt = found.doubt.filter(|doubt| *doubt != EditDoubt::NotApplied);
            found.edits.extend(ignored);
            found.unseen.clear();
        }
        found
    }

    /// Returns the edits behind a cause that the plan itself shows, and that lies in no value.
    fn behind_cause(&self, hop: &Hop, address: &Address) -> Option<Vec<EditId>> {
        Some(match hop.cause? {
            Cause::ProviderUpgrade => self.providers.version_edits(address).to_vec(),
            Cause::Imported => {
                let block = BlockName::Directive(
                    Directive::Import,
                    address.names().map(str::to_owned).collect(),
                );
                Vec::from_iter(self.base.pairs.blocks.get(&block).copied())
            }
            Cause::InvalidRepetition => self.marks_in(address, "for_each", |id, _| Some(id)),
            Cause::BlockedMove => {
                let log = self.base.log.borrow();
                let instance = self.values.instance_of(address);
                let is_here = |id: &EditId| match log.get(*id) {
                    LogEntry::Edit(edit) => Some(&edit.place) == hop.place.as_ref(),
                    LogEntry::Variable(_) => false,
                };
                let pairs = self.base.pairs_to(&instance);
                pairs
                    .iter()
                    .flat_map(|pair| pair.blocks.values().copied())
                    .filter(is_here)
                    .collect()
            }
            _ => return None,
        })
    }

    /// Names the edits that cannot be followed, if those that can be followed do not explain the
    /// hop.
    fn by_elimination(&self, hop: &Hop, found: &mut Finding) {
        let log = self.base.log.borrow();
        let is_edit = |id: &&EditId| matches!(log.get(**id), LogEntry::Edit(_));
        let versions: BTreeSet<_> = found.unseen.iter().filter(is_edit).copied().collect();
        if !versions.is_empty() {
            let subject = |id: &EditId| match log.get(*id) {
                LogEntry::Edit(edit) => edit.subject.rsplit_once('.').map(|halves| halves.0),
                LogEntry::Variable(_) => None,
            };
            let has_rival = found.has_unseen_read
                || BTreeSet::from_iter(found.unseen.iter().map(subject)).len() > 1;
            found.doubt = has_rival.then_some(EditDoubt::ByElimination);
            found.edits.extend(versions);
            return;
        }
        let Ok(address) = hop.address.parse::<Address>() else { return };
        let Some(object) = self.by_address.get(&address).map(|id| &self.values.objects[*id]) else {
            return;
        };
        if !found.edits.is_empty() || !object.stays() || !object.existed() {
            return;
        }
        let instance = self.values.instance_of(&address);
        if object.moved_from.is_some() {
            // The object has moved into a block that the base lacks, so there is nothing to compare.
            let pairs = self.base.pairs_to(&instance);
            let calls = instance.calls();
            let names = calls
                .iter()
                .map(|(caller, _)| caller.call.clone())
                .chain([BlockName::of(&address)]);
            found
                .edits
                .extend(pairs.iter().zip(names).find_map(|(pair, name)| pair.blocks.get(&name)));
        }
        if found.edits.is_empty() && found.doubt != Some(EditDoubt::NotApplied) {
            found.edits.extend(self.marks_in(&address, "provider", |id, _| Some(id)));
            for (call, _) in instance.calls() {
                let passed = call.block().and_then(|block| block.get("providers"));
                found.edits.extend(
                    passed
                        .into_iter()
                        .flat_map(|providers| Mark::all_in(providers))
                        .map(|mark| mark.0),
                );
            }
        }
        if found.edits.is_empty() && found.unseen.is_empty() {
            found.edits.extend(self.providers.version_edits(&address));
        }
        if !found.edits.is_empty() {
            found.doubt = Some(EditDoubt::ByElimination);
        }
    }

    fn shown(&self, id: EditId, found: &Finding) -> Option<Edit> {
        let mut edit = match self.base.log.borrow().get(id) {
            LogEntry::Edit(edit) => edit.clone(),
            LogEntry::Variable(_) => return None,
        };
        let is_named = matches!(edit.kind, Edited::Block | Edited::Lifecycle);
        let mut texts = edit.old.iter().chain(&edit.new);
        // A module's source can have a user and a password in it.
        let has_login =
            |text: &str| text.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
        if !is_named
            && (found.is_sensitive
                || texts.any(|text| names_a_secret(text) || has_login(text))
                || self.is_secret(id))
        {
            (edit.old, edit.new) = (None, None);
        }
        Some(Edit { uncertain: found.doubt.is_some(), ..edit })
    }

    fn variables_among(&self, ids: &BTreeSet<EditId>) -> Vec<String> {
        let log = self.base.log.borrow();
        let name = |id: &EditId| match log.get(*id) {
            LogEntry::Variable(name) => Some(name.to_string()),
            LogEntry::Edit(_) => None,
        };
        ids.iter().filter_map(name).collect()
    }

    fn write(&self, hop: &mut Hop, mut found: Finding) {
        if found.edits.iter().any(|id| self.in_unsure_files.contains(id)) {
            found.doubt.get_or_insert(EditDoubt::UnusedFile);
        }
        hop.edits = found.edits.iter().filter_map(|id| self.shown(*id, &found)).collect();
        let changed = self.variables_among(&found.edits);
        let unseen = self.variables_among(&found.unseen);
        // The base rules out every candidate that it shows to be as it was.
        let is_left =
            |origin: &String| changed.iter().any(|name| origin.split(' ').next() == Some(name));
        let is_narrowed = !hop.edits.is_empty() || hop.origins.iter().any(is_left);
        let says_more = hop.edits.is_empty() || !hop.origins.iter().all(is_left);
        if is_narrowed && found.doubt.is_none() && says_more {
            hop.origins.retain(is_left);
            hop.root_cause =
                hop.edits.is_empty().then(|| format!("{} changed", hop.origins.join(" and ")));
        }
        let untracked = (!unseen.is_empty()).then(|| {
            format!(
                "no tracked file gives the value of {}, which may have changed",
                unseen.join(" or ")
            )
        });
        if !hop.edits.is_empty() {
            hop.notes.extend(found.doubt.map(|doubt| Note::from(doubt.words())));
            if found.doubt.is_some() {
                hop.notes.extend(untracked.map(Note::from));
            }
            hop.uncertain |= found.doubt.is_some();
            hop.edits.iter_mut().for_each(|edit| edit.uncertain = hop.uncertain);
        } else if found.was_compared
            && changed.is_empty()
            && !matches!(hop.cause, Some(Cause::Drift | Cause::ChangedRead))
        {
            let is_contradicted = found.doubt == Some(EditDoubt::NotApplied);
            let contradicted = is_contradicted.then(|| EditDoubt::NotApplied.words().to_owned());
            let may_be_rewritten = hop.cause == Some(Cause::ChangedArgument)
                && (is_contradicted || untracked.is_some());
            let why = untracked.or(contradicted).map(|why| format!("; {why}")).unwrap_or_default();
            hop.notes.push(format!("no edit since the base leads here{why}").into());
            if may_be_rewritten {
                hop.notes.push(REWRITTEN.into());
            }
        }
    }

    /// Writes the edits into each root cause. An edit further down a chain, such as a reference to
    /// another resource, becomes a root too.
    pub fn annotate(&self, graph: &mut Graph) {
        let (roots, others): (Vec<_>, Vec<_>) =
            graph.hops().partition(|(_, hop)| hop.cause.is_some());
        let is_edit = |hop: &Hop| {
            hop.cause.is_some_and(|cause| may_be_edited(cause) && cause != Cause::Drift)
        };
        let rooted: HashSet<_> = roots
            .iter()
            .filter(|root| is_edit(root.1))
            .map(|(_, hop)| (&hop.address, &hop.attribute))
            .collect();
        let mut forks = Vec::new();
        for (node, hop) in others {
            if hop.attribute.is_none() && hop.action.is_none()
                || rooted.contains(&(&hop.address, &hop.attribute))
            {
                continue;
            }
            let found = self.find(hop, false);
            if self.variables_among(&found.edits).len() < found.edits.len() {
                let is_repetition = matches!(hop.attribute.as_deref(), Some("count" | "for_each"));
                let cause = if hop.action.is_some() && !is_repetition {
                    Cause::ChangedArgument
                } else if self.goes(hop) {
                    Cause::RemovedKey
                } else {
                    Cause::NewKey
                };
                // That the reference was edited does not show that its value will differ.
                let effect = hop
                    .effect
                    .filter(|effect| *effect == Effect::Unknown)
                    .unwrap_or(Effect::Changed);
                let mut root = Hop { cause: Some(cause), effect: Some(effect), ..hop.clone() };
                self.write(&mut root, found);
                forks.push((node, root));
            }
        }
        for node in Vec::from_iter(roots.into_iter().map(|(node, _)| node)) {
            let Some(hop) = graph.hop_mut(node).filter(|hop| hop.cause.is_some_and(may_be_edited))
            else {
                continue;
            };
            let mut found = self.find(hop, true);
            if !matches!(hop.cause, Some(Cause::Drift | Cause::ChangedRead)) {
                self.by_elimination(hop, &mut found);
            }
            self.write(hop, found);
        }
        forks.into_iter().for_each(|(node, root)| graph.beside(node, root));
        graph.gather_edits();
    }

    fn goes(&self, hop: &Hop) -> bool {
        let objects = self.values.objects;
        hop.address.parse().is_ok_and(|address: Address| match self.by_address.get(&address) {
            Some(id) => !objects[*id].stays(),
            None => objects.module_at(&address).is_some_and(|module| !module.stays),
        })
    }

    /// Returns a chain that explains the order of a replacement, with the edit that asked for that
    /// order.
    pub fn with_order_edits(&self, order: &Chain) -> Chain {
        let mut hops = Vec::from_iter(order.hops().into_iter().cloned());
        if let Some(first) = hops.first_mut()
            && let (Ok(address), Some(argument)) = (first.address.parse(), &first.attribute)
        {
            first.edits =
                self.marks_in(&address, argument, |id, _| self.shown(id, &Finding::default()));
        }
        hops.into_iter().collect()
    }
}
