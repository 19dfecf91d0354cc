//! Sets each argument again in each kind of object. An enumeration that forces a replacement, such
//! as a load balancer's type, chooses a kind, and a provider may have other rules for each.

use tfprobe_simulator::Outcome;
use tfprobe_system::error::Result;

use super::arguments::{ArgumentId, Form};
use super::candidates::ValueSlot;
use super::configuration::{FIRST, Setting};
use super::negotiation::Applied;
use super::trial::{Findings, Trials};

impl Trials<'_> {
    /// The arguments have to be in one block, and `all` has what each has shown so far.
    pub fn in_each_kind(&mut self, ids: &[ArgumentId], all: &mut [Findings]) -> Result<()> {
        let writer = &self.negotiation.writer;
        let Some(block) = ids.first().and_then(|id| writer.arguments[*id].parent) else {
            return Ok(());
        };
        let Ok(least) = self.least_with(block)? else { return Ok(()) };
        // What the cloud had chosen for a computed argument is not known, but a collection can be emptied.
        let can_be_absent = |id: ArgumentId| match &writer.arguments[id].form {
            Form::Attribute { ty, .. } => {
                ty.element().is_some() || !writer.arguments[id].presence.is_computed()
            }
            Form::Block(_) => false,
        };
        let mut open = Vec::from_iter(ids.iter().copied().zip(all).filter(|(id, found)| {
            found.only_outcome() == Some(Outcome::Updated)
                && can_be_absent(*id)
                && !least.settings.contains_key(id)
        }));
        for selector in writer.arguments.children(block).iter().copied() {
            open.retain(|(_, found)| found.replace.is_none());
            if open.is_empty() {
                break;
            }
            for kind in self.kinds(selector, &least)? {
                let others = open.iter().map(|(id, _)| *id).filter(|id| *id != selector);
                let suspects = self.suspects(&kind, others.collect())?;
                for (id, found) in open.iter_mut().filter(|(id, _)| suspects.contains(id)) {
                    let emptied = [(*id, Setting::Values(Vec::new()))];
                    let without = match writer.arguments[*id].presence.is_computed() {
                        true => self.with_company(&kind.settings, &emptied, *id)?,
                        false => Some(kind.clone()),
                    };
                    if let Some(without) = without {
                        self.step(*id, &without, Some(&FIRST), found)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns an object for each value of this argument, if it is an enumeration that chooses a kind.
    fn kinds(&self, selector: ArgumentId, least: &Applied) -> Result<Vec<Applied>> {
        let writer = &self.negotiation.writer;
        let choices = writer
            .candidates(selector)
            .filter(|candidates| candidates.has_choices())
            .map(|candidates| {
                let in_use = [ValueSlot::First, ValueSlot::Second]
                    .map(|slot| candidates.current(slot).cloned());
                Vec::from_iter(in_use.into_iter().flatten().chain(candidates.further()))
            });
        let mut kinds = Vec::new();
        for choice in choices.into_iter().flatten() {
            let setting = Setting::Values(vec![choice]);
            let settings = writer.with(&least.settings, selector, Some(&setting));
            let Ok(plan) = self.negotiation.change(&least.object, &settings)? else { continue };
            if plan.outcome == Outcome::Replaced {
                kinds.extend(self.with_company(
                    &least.settings,
                    &[(selector, setting)],
                    selector,
                )?);
            } else if self.negotiation.shows_change(
                selector,
                &least.object.state,
                &plan.object.state,
            ) {
                break;
            }
        }
        Ok(kinds)
    }

    /// Returns those of the arguments that may force a replacement when they are set in this object.
    /// One plan with all of them clears most.
    fn suspects(&self, object: &Applied, mut ids: Vec<ArgumentId>) -> Result<Vec<ArgumentId>> {
        let writer = &self.negotiation.writer;
        ids.retain(|id| !object.settings.contains_key(id));
        let mut settings = object.settings.clone();
        settings.extend(ids.iter().map(|id| (*id, FIRST)));
        if let Ok(planned) = self.negotiation.change(&object.object, &settings)? {
            ids.retain(|id| planned.forced_by.iter().any(|path| writer.arguments.at(path) == *id));
        }
        Ok(ids)
    }
}
