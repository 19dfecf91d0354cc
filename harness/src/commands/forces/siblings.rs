//! Changes each argument again with the other attributes of its block set. A flag such as
//! `user_data_replace_on_change` can decide its effect, and so can an engine's name, or any sibling
//! in a set.

use tfprobe_simulator::Outcome;
use tfprobe_system::error::Result;

use super::arguments::{ArgumentId, Form};
use super::candidates::ValueSlot;
use super::configuration::{FIRST, SECOND, Setting, Settings};
use super::negotiation::Applied;
use super::trial::{Findings, Pair, Trials};

/// The siblings that are set otherwise than in the least configuration.
type Company = [(ArgumentId, Setting)];

impl Trials<'_> {
    /// Tries each argument again with its siblings set. The arguments have to be in one block, and
    /// `all` has what each has shown alone.
    pub fn among_siblings(&mut self, ids: &[ArgumentId], all: &mut [Findings]) -> Result<()> {
        let writer = &self.negotiation.writer;
        let Some(block) = ids.first().and_then(|id| writer.arguments[*id].parent) else {
            return Ok(());
        };
        let Ok(least) = self.least_with(block)? else { return Ok(()) };
        let is_usable = |id: &ArgumentId| {
            matches!(writer.arguments[*id].form, Form::Attribute { is_write_only: false, .. })
                && writer.has_value(*id, ValueSlot::First)
        };
        let siblings =
            Vec::from_iter(writer.arguments.children(block).iter().copied().filter(is_usable));
        let is_a_choice = |id| {
            writer.candidates(id).filter(|candidates| candidates.has_choices()).is_some_and(
                |mut candidates| {
                    candidates.begin_second();
                    candidates.current(ValueSlot::Second).is_some()
                },
            )
        };
        let company = |changes_choices: bool| {
            let setting = |id: &ArgumentId| match changes_choices && is_a_choice(*id) {
                true => Some((*id, SECOND)),
                false => (!least.settings.contains_key(id)).then_some((*id, FIRST)),
            };
            Vec::from_iter(siblings.iter().filter_map(setting))
        };
        for changes_choices in [false, true] {
            // The first company shows which siblings are enumerations, if they were not asked about.
            let company = company(changes_choices);
            let is_news = company.iter().any(|(_, setting)| !changes_choices || *setting == SECOND);
            if siblings.len() < 2 || !is_news {
                continue;
            }
            let Some(crowded) = self.with_company(&least.settings, &company, block)? else {
                continue;
            };
            for outcome in [Outcome::Replaced, Outcome::Updated] {
                let mut open =
                    Vec::from_iter(ids.iter().copied().zip(&mut *all).filter(|(id, found)| {
                        found.only_outcome() == Some(outcome)
                            && siblings.contains(id)
                            && writer.has_value(*id, ValueSlot::Second)
                    }));
                let known = self.keeping(outcome, open.iter().map(|(id, _)| *id), &crowded)?;
                for (id, found) in open.iter_mut().filter(|(id, _)| !known.contains(id)) {
                    self.in_company(*id, (&least.settings, &crowded), &company, found)?;
                }
            }
        }
        Ok(())
    }

    /// Returns the arguments that one plan shows to have this outcome among their siblings too.
    /// Flags and enumerations stay as they are in that plan, since they are what may decide for the
    /// others.
    fn keeping(
        &self,
        outcome: Outcome,
        ids: impl Iterator<Item = ArgumentId>,
        crowded: &Applied,
    ) -> Result<Vec<ArgumentId>> {
        let writer = &self.negotiation.writer;
        let is_free = |id: &ArgumentId| {
            crowded.settings.get(id) == Some(&FIRST)
                && writer
                    .candidates(*id)
                    .is_some_and(|candidates| !candidates.has_choices() && !candidates.is_flag())
        };
        let ids = Vec::from_iter(ids.filter(is_free));
        if ids.len() < 2 {
            return Ok(Vec::new());
        }
        let mut settings = crowded.settings.clone();
        settings.extend(ids.iter().map(|id| (*id, SECOND)));
        let planned = self.negotiation.change(&crowded.object, &settings)?;
        let Some(planned) = planned.ok().filter(|plan| plan.outcome == outcome && !plan.asked_api)
        else {
            return Ok(Vec::new());
        };
        let named = Vec::from_iter(planned.forced_by.iter().map(|path| writer.arguments.at(path)));
        Ok(ids.into_iter().filter(|id| outcome == Outcome::Updated || named.contains(id)).collect())
    }

    fn in_company(
        &self,
        id: ArgumentId,
        (least, crowded): (&Settings, &Applied),
        company: &Company,
        found: &mut Findings,
    ) -> Result<()> {
        let outcome = if found.replace.is_none() { Outcome::Replaced } else { Outcome::Updated };
        // It may have given way to a sibling that it conflicts with.
        let own = match crowded.settings.contains_key(&id) {
            true => Some(crowded.clone()),
            false => self.with_company(&crowded.settings, &[(id, FIRST)], id)?,
        };
        let Some(own) = own else { return Ok(()) };
        self.switch(id, &own, found)?;
        if found.of(outcome).is_some() {
            let others = company.iter().filter(|(other, setting)| {
                *other != id && own.settings.get(other) == Some(setting)
            });
            let alone = self.negotiation.writer.with(least, id, own.settings.get(&id));
            if let Some(pair) =
                self.narrowed(id, &alone, &Vec::from_iter(others.cloned()), outcome)?
            {
                *found.of(outcome) = Some(pair);
            }
        }
        Ok(())
    }

    /// Plans the change from one of the attribute's two values to the other.
    fn switch(&self, id: ArgumentId, from: &Applied, found: &mut Findings) -> Result<()> {
        let other = if from.settings.get(&id) == Some(&SECOND) { FIRST } else { SECOND };
        self.step(id, from, Some(&other), found).map(drop)
    }

    pub fn with_company(
        &self,
        established: &Settings,
        company: &Company,
        kept: ArgumentId,
    ) -> Result<Option<Applied>> {
        let mut settings = established.clone();
        for (id, setting) in company {
            self.negotiation.writer.switch_on(&mut settings, *id);
            settings.insert(*id, setting.clone());
        }
        Ok(self.negotiation.applied_over(established, settings, kept)?.ok())
    }

    /// Halves the company for as long as the change keeps its outcome.
    fn narrowed(
        &self,
        id: ArgumentId,
        alone: &Settings,
        company: &Company,
        outcome: Outcome,
    ) -> Result<Option<Pair>> {
        if company.len() <= 1 {
            return Ok(None);
        }
        let (left, right) = company.split_at(company.len() / 2);
        // Where neither half is valid by itself, one choice may still be what decides.
        let choices = company.chunks(1).filter(|one| one[0].1 == SECOND && company.len() > 2);
        for half in [left, right].into_iter().chain(choices) {
            let Some(applied) = self.with_company(alone, half, id)? else { continue };
            let mut found = Findings::default();
            self.switch(id, &applied, &mut found)?;
            if let Some(pair) = found.of(outcome).take() {
                return Ok(self.narrowed(id, alone, half, outcome)?.or(Some(pair)));
            }
        }
        Ok(None)
    }
}
