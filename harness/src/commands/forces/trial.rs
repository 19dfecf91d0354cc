//! Changes one argument at a time, in each way that could have another effect.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tfprobe_model::Value;
use tfprobe_simulator::{Outcome, PlannedChange, ProviderError};
use tfprobe_system::error::Result;

use super::arguments::{ArgumentId, Form, RESOURCE};
use super::candidates::ValueSlot;
use super::configuration::{FIRST, SECOND, Setting, Settings};
use super::negotiation::{Answer, Applied, FAILED, Negotiation};
use super::stored::{Example, Measurement};

const MAX_REASON_LENGTH: usize = 200;
pub const ASKED_API: &str = "the provider asks its API while it plans this";
pub const NO_CHANGE: &str = "no change of it that was tried shows in a plan";

/// The effects that the changes of one argument have shown so far.
#[derive(Default)]
pub struct Findings {
    pub replace: Option<Pair>,
    pub update: Option<Pair>,
    asked_api: bool,
    obstacle: Option<String>,
}

/// The settings before and after a change.
pub type Pair = [Settings; 2];

impl Findings {
    pub fn of(&mut self, outcome: Outcome) -> &mut Option<Pair> {
        if outcome == Outcome::Replaced { &mut self.replace } else { &mut self.update }
    }

    /// Returns the one outcome that the argument has shown, or `None` if it has shown both or
    /// neither.
    pub fn only_outcome(&self) -> Option<Outcome> {
        match (&self.replace, &self.update) {
            (Some(_), None) => Some(Outcome::Replaced),
            (None, Some(_)) => Some(Outcome::Updated),
            _ => None,
        }
    }

    fn note(&mut self, errors: &[ProviderError]) {
        self.obstacle.get_or_insert_with(|| reason(errors));
    }
}

pub fn reason(errors: &[ProviderError]) -> String {
    let text = errors.first().map(ProviderError::text).unwrap_or_default();
    let line = tfprobe_system::files::single_spaced(&text);
    let lead = if line.starts_with(FAILED) { "" } else { "the provider said: " };
    format!("{lead}{}", &line[..line.floor_char_boundary(MAX_REASON_LENGTH)])
}

/// Whether the value is one that the older plugin SDK does not tell from null.
fn says_nothing(value: &&Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || value.as_bool() == Some(false)
        || value.as_number().is_some_and(|number| number.is_zero())
        || (value.items().is_some() || value.entries().is_some())
            && value.children().next().is_none()
}

impl Negotiation<'_> {
    /// Whether the plan has another value for the argument. If not, its action has some other cause.
    pub fn shows_change(&self, id: ArgumentId, before: &Value, after: &Value) -> bool {
        let values = |object| {
            self.writer
                .arguments
                .values_in(id, object)
                .into_iter()
                .filter(|value| !says_nothing(value))
        };
        let (before, after) = (Vec::from_iter(values(before)), Vec::from_iter(values(after)));
        before.len() != after.len() || before.iter().zip(after).any(|(a, b)| !a.has_same_content(b))
    }
}

pub struct Trials<'a> {
    pub negotiation: &'a Negotiation<'a>,
    /// Whether each example gets its two whole configurations.
    keeps_configurations: bool,
    /// Whether more than two values are tried, and each argument again among its siblings.
    pub is_thorough: bool,
    /// The arguments that are known to force a replacement.
    pub forcing: BTreeSet<ArgumentId>,
    /// For each block, the least configuration that has it.
    least: HashMap<ArgumentId, Answer<Applied>>,
}

impl<'a> Trials<'a> {
    pub fn new(negotiation: &'a Negotiation<'a>, keeps_configurations: bool) -> Self {
        let (forcing, least) = Default::default();
        Self { negotiation, keeps_configurations, is_thorough: true, forcing, least }
    }

    /// Measures arguments, which have to be in one block.
    pub fn measure(&mut self, ids: &[ArgumentId]) -> Result<Vec<Measurement>> {
        let mut all = ids.iter().map(|id| self.alone(*id)).collect::<Result<Vec<_>>>()?;
        if self.is_thorough {
            self.among_siblings(ids, &mut all)?;
            self.in_each_kind(ids, &mut all)?;
        }
        for (id, found) in ids.iter().zip(&mut all) {
            self.take_out_filled(*id, found)?;
            self.forcing.extend(found.replace.is_some().then_some(*id));
        }
        Ok(ids.iter().zip(all).map(|(id, findings)| self.conclude(*id, findings)).collect())
    }

    /// Tries removing a block that is filled. The block has been tried with only what it requires,
    /// and may replace once it holds more.
    fn take_out_filled(&mut self, block: ArgumentId, found: &mut Findings) -> Result<()> {
        let (negotiation, writer) = (self.negotiation, &self.negotiation.writer);
        if found.replace.is_some() || writer.arguments[block].presence.is_required() {
            return Ok(());
        }
        let is_inside = |id: &ArgumentId| writer.arguments.lineage(*id).any(|outer| outer == block);
        let Some(inner) = self.forcing.range(block + 1..).copied().take_while(is_inside).last()
        else {
            return Ok(());
        };
        let Ok(least) = self.least_with(block)? else { return Ok(()) };
        let settings = writer.with(&least.settings, inner, Some(&FIRST));
        if let Ok(filled) = negotiation.applied(settings, inner)? {
            self.step(block, &filled, None, found)?;
        }
        Ok(())
    }

    pub fn least_with(&mut self, block: ArgumentId) -> Result<Answer<Applied>> {
        if !self.least.contains_key(&block) {
            let writer = &self.negotiation.writer;
            let around =
                writer.arguments[block].parent.map(|parent| self.least_with(parent)).transpose()?;
            let found = match around {
                Some(Ok(around)) if around.settings.contains_key(&block) => Ok(around),
                around => {
                    let settings = around.and_then(Result::ok).map(|applied| applied.settings);
                    let settings = writer.with(&settings.unwrap_or_default(), block, Some(&FIRST));
                    self.negotiation.applied(settings, block)?
                }
            };
            self.least.insert(block, found);
        }
        Ok(self.least[&block].clone())
    }

    /// Plans one change and notes its effect. Returns the object after it, if the provider planned it.
    pub fn step(
        &self,
        id: ArgumentId,
        from: &Applied,
        to: Option<&Setting>,
        found: &mut Findings,
    ) -> Result<Option<Applied>> {
        let negotiation = self.negotiation;
        let settings = negotiation.writer.with(&from.settings, id, to);
        let planned = match negotiation.change(&from.object, &settings)? {
            Ok(planned) => planned,
            Err(errors) => {
                found.note(&errors);
                return Ok(None);
            }
        };
        negotiation.writer.settle(&settings);
        // A plan does not validate, so only a pair that an engine would accept may be evidence.
        let is_news = found.of(planned.outcome).is_none()
            && planned.outcome != Outcome::Unchanged
            && negotiation.shows_change(id, &from.object.state, &planned.object.state);
        if is_news && planned.asked_api && planned.outcome == Outcome::Updated {
            found.asked_api = true;
        } else if is_news && self.is_caused_by(id, from, &planned)? {
            match negotiation.validate(&settings)?.and(negotiation.validate(&from.settings)?) {
                Ok(()) => {
                    *found.of(planned.outcome) = Some([from.settings.clone(), settings.clone()])
                }
                Err(errors) => found.note(&errors),
            }
        }
        Ok(Some(Applied { settings, object: planned.object }))
    }

    /// Whether the argument causes the outcome. A replacement that does not name it may be due to an
    /// invented value, which a plan without the change shows.
    fn is_caused_by(
        &self,
        id: ArgumentId,
        from: &Applied,
        planned: &PlannedChange,
    ) -> Result<bool> {
        let is_named =
            planned.forced_by.iter().any(|path| self.negotiation.writer.arguments.at(path) == id);
        if planned.outcome != Outcome::Replaced || is_named {
            return Ok(true);
        }
        let unchanged = self.negotiation.change(&from.object, &from.settings)?;
        Ok(unchanged.is_ok_and(|plan| plan.outcome != Outcome::Replaced))
    }

    /// Finds an object that has the argument, and as little else as the provider allows.
    fn start(&mut self, id: ArgumentId, found: &mut Findings) -> Result<Answer<Applied>> {
        let (negotiation, argument) = (self.negotiation, &self.negotiation.writer.arguments[id]);
        if argument.block().is_some() {
            return self.least_with(id);
        }
        let around = self.least_with(argument.parent.unwrap_or(RESOURCE))?.ok();
        if !negotiation.writer.has_value(id, ValueSlot::First) {
            let summary = "it accepts none of the values that were tried".to_owned();
            return Ok(Err(vec![ProviderError {
                path: Default::default(),
                summary,
                detail: String::new(),
            }]));
        }
        let settings = around.as_ref().map(|applied| applied.settings.clone()).unwrap_or_default();
        let mut settings = negotiation.writer.with(&settings, id, Some(&FIRST));
        if let Some(around) = around {
            if around.settings == settings {
                return Ok(Ok(around));
            }
            let plain = settings;
            settings = match negotiation.valid(plain.clone(), id)? {
                Ok(settings) => settings,
                Err(errors) => return Ok(Err(errors)),
            };
            // What the cloud had chosen for a computed argument is not known, so setting one shows nothing.
            let mut discarded = Findings::default();
            let found = if argument.presence.is_computed() { &mut discarded } else { found };
            // Some providers check a combination only in a new object, and a whole example has to make one.
            if settings == plain
                && (!self.keeps_configurations || negotiation.create(&settings)?.is_ok())
                && let Some(applied) = self.step(id, &around, Some(&FIRST), found)?
            {
                return Ok(Ok(applied));
            }
        }
        negotiation.applied(settings, id)
    }

    /// Returns the settings that the argument is given in turn, after its first.
    fn other_settings(
        &self,
        id: ArgumentId,
        start: &Applied,
        found: &mut Findings,
    ) -> Result<Vec<Setting>> {
        let writer = &self.negotiation.writer;
        let ty = match &writer.arguments[id].form {
            Form::Block(block) => return Ok(Vec::from_iter(block.is_repeatable.then_some(SECOND))),
            Form::Attribute { ty, .. } => ty,
        };
        writer.candidates(id).into_iter().for_each(|mut candidates| candidates.begin_second());
        if writer.has_value(id, ValueSlot::Second)
            && let Err(errors) =
                self.negotiation.valid(writer.with(&start.settings, id, Some(&SECOND)), id)?
        {
            found.note(&errors);
        }
        let Some(candidates) = writer.candidates(id) else { return Ok(Vec::new()) };
        let both =
            [ValueSlot::First, ValueSlot::Second].map(|slot| candidates.current(slot).cloned());
        let [Some(first), Some(second)] = both else { return Ok(Vec::new()) };
        let further = if self.is_thorough { candidates.further() } else { Vec::new() };
        let further = further.into_iter().map(|value| Setting::Values(vec![value]));
        Ok(match ty.element() {
            Some(_) => vec![SECOND, Setting::Values(vec![first, second])],
            None => [SECOND].into_iter().chain(further).collect(),
        })
    }

    /// Measures an argument with only those others that the provider requires.
    fn alone(&mut self, id: ArgumentId) -> Result<Findings> {
        let (argument, mut found) = (&self.negotiation.writer.arguments[id], Findings::default());
        if matches!(argument.form, Form::Attribute { is_write_only: true, .. }) {
            found.obstacle = Some("it is write-only, so no plan shows a change of it".to_owned());
            return Ok(found);
        }
        let start = match self.start(id, &mut found)? {
            Ok(start) => start,
            Err(errors) => {
                found.note(&errors);
                return Ok(found);
            }
        };
        // Going through all values and back to the first tries both a rise and a fall.
        let others = self.other_settings(id, &start, &mut found)?;
        let mut visited = vec![start];
        for setting in &others {
            let (last, negotiation) = (&visited[visited.len() - 1], self.negotiation);
            let mut next = self.step(id, last, Some(setting), &mut found)?;
            // Some values are checked only while planning, and the search for the second goes on then.
            if next.is_none() && *setting == SECOND && argument.block().is_none() {
                let settings = negotiation.writer.with(&last.settings, id, Some(setting));
                if let Ok(other) = negotiation.applied(settings, id)? {
                    next = self.step(id, last, other.settings.get(&id), &mut found)?;
                }
            }
            visited.extend(next);
        }
        if let [_, .., last] = &visited[..] {
            self.step(id, last, visited[0].settings.get(&id), &mut found)?;
        }
        // If no change has updated yet, values that are two apart are tried, since some pairs may.
        for pair in visited.windows(3) {
            if found.update.is_none() {
                self.step(id, &pair[0], pair[2].settings.get(&id), &mut found)?;
            }
        }
        if !argument.presence.is_required() && !argument.presence.is_computed() {
            let unset = self.step(id, &visited[0], None, &mut found)?;
            // Setting an attribute was tried at the start, so it is set again only if it has no other value.
            if let Some(unset) = unset
                && (argument.block().is_some() || others.is_empty())
            {
                self.step(id, &unset, visited[0].settings.get(&id), &mut found)?;
            }
        }
        Ok(found)
    }

    fn conclude(&self, id: ArgumentId, found: Findings) -> Measurement {
        let writer = &self.negotiation.writer;
        let example = |pair: &Pair, other: &Option<Pair>| {
            let is_its_own = |argument: &&ArgumentId| {
                let differs = |side: &Settings| {
                    writer.shown(side, **argument) != writer.shown(&pair[0], **argument)
                };
                writer.arguments[**argument].parent == writer.arguments[id].parent
                    && **argument != id
                    && other.as_ref().is_some_and(|other| other.iter().all(differs))
            };
            let named = |argument: &ArgumentId| {
                (writer.arguments[*argument].path.clone(), writer.shown(&pair[0], *argument))
            };
            let whole = || pair.each_ref().map(|side| writer.as_json_syntax(side));
            Example {
                from: writer.shown(&pair[0], id),
                to: writer.shown(&pair[1], id),
                with: BTreeMap::from_iter(pair[0].keys().filter(is_its_own).map(named)),
                configurations: self.keeps_configurations.then(whole),
            }
        };
        let replace = found.replace.as_ref().map(|pair| example(pair, &found.update));
        let update = found.update.as_ref().map(|pair| example(pair, &found.replace));
        match (replace, update) {
            _ if found.asked_api => Measurement::unmeasured(ASKED_API),
            (None, None) => Measurement::unmeasured(found.obstacle.as_deref().unwrap_or(NO_CHANGE)),
            (replace, update) => Measurement::of(replace, update),
        }
    }
}
