//! Changes a configuration until the provider accepts it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use tfprobe_model::Value;
use tfprobe_simulator::{
    Examined, Examiner, PlannedChange, ProviderError, StoredObject, WAITS_FOR_API,
};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::process::Deadline;
use tokio::runtime::Handle;

use super::arguments::ArgumentId;
use super::candidates::ValueSlot;
use super::configuration::{FIRST, Purpose, Setting, Settings, Writer};
use super::demands::{Demand, demands};

const MAX_ROUNDS: usize = 30;
/// How many plans may fail in one search. A plan costs more than a validation, and its errors are
/// harder to read.
const MAX_FAILED_PLANS: usize = 12;
/// At most this many other values are tried for an attribute that does not go with the rest.
const MAX_ALTERNATIVES: usize = 3;
const CALL_LIMIT: Duration = Duration::from_secs(120);
/// This many crashes, or plans that waited for the API, are put up with at first. Each costs
/// seconds.
const CRASHES_AT_FIRST: usize = 12;
/// This many valid configurations are remembered. The trials of one argument go back and forth
/// between a few.
const REMEMBERED: usize = 8;

/// The start of the error that stands for a crash.
pub const FAILED: &str = "the provider failed";

/// The result that was asked for, or the provider's errors.
pub type Answer<T> = Result<T, Vec<ProviderError>>;

/// A configuration that the provider accepts, and the object that it gives.
#[derive(Clone)]
pub struct Applied {
    pub settings: Settings,
    pub object: StoredObject,
}

/// The conversation with the provider about one type.
pub struct Negotiation<'a> {
    pub writer: Writer,
    examiner: &'a Examiner,
    runtime: &'a Handle,
    crashes: Cell<usize>,
    /// The crash after this many is an error.
    crash_limit: Cell<usize>,
    /// Configurations that passed validation, the latest first.
    known_valid: RefCell<VecDeque<Value>>,
}

/// The concessions that have been made so far, in the search for one configuration.
struct Concessions<'a> {
    /// The argument that has to stay, with the blocks around it.
    kept: BTreeSet<ArgumentId>,
    /// The settings that are taken out only if no other can be.
    established: &'a Settings,
    dropped: BTreeSet<ArgumentId>,
    /// The attributes that have got another value in this round.
    changed: BTreeSet<ArgumentId>,
    /// The values that are valid by themselves, and were refused in this configuration.
    refused: Vec<(ArgumentId, Value)>,
}

impl<'a> Negotiation<'a> {
    pub fn new(writer: Writer, examiner: &'a Examiner, runtime: &'a Handle) -> Self {
        let (crashes, crash_limit) = (Cell::new(0), Cell::new(CRASHES_AT_FIRST));
        Self { writer, examiner, runtime, crashes, crash_limit, known_valid: RefCell::default() }
    }

    pub fn crashes(&self) -> usize {
        self.crashes.get()
    }

    /// Runs `work` with a limit on crashes. The inner error says that the work crashed the provider
    /// more often than is allowed.
    pub fn allowing_crashes<T>(
        &self,
        allowed: usize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Result<T>> {
        self.crash_limit.set(self.crashes() + allowed);
        match work() {
            Err(error) if self.crashes() <= self.crash_limit.get() => Err(error),
            ended => Ok(ended),
        }
    }

    /// Makes one call to the provider. The outer error ends the work on this type.
    fn ask<T>(&self, name: &str, call: impl Future<Output = Examined<T>>) -> Result<Answer<T>> {
        let started = Instant::now();
        let answer = Deadline::after(CALL_LIMIT).block_on(self.runtime, call)?;
        let errors = answer.iter().filter_map(|answer| answer.as_ref().err()).flatten();
        tracing::debug!(name, took = ?started.elapsed(), refusal = errors.map(ProviderError::text).next(), "the provider answered");
        let error = match answer {
            Ok(Err(all)) if all.iter().any(|error| error.summary == WAITS_FOR_API) => {
                WAITS_FOR_API.to_owned()
            }
            Ok(Ok(accepted)) => return Ok(Ok(accepted)),
            Ok(Err(mut all)) => {
                // A provider lists them in a random order, on which the concessions would depend.
                all.sort_by_cached_key(|error| (error.path.to_string(), error.text()));
                return Ok(Err(all));
            }
            Err(error) => Error::new(error).to_string(),
        };
        let summary = format!("{FAILED}: {}", error.lines().next().unwrap_or_default());
        if self.crashes.replace(self.crashes.get() + 1) >= self.crash_limit.get() {
            bail!("{summary}");
        }
        Ok(Err(vec![ProviderError { path: Default::default(), summary, detail: String::new() }]))
    }

    pub fn validate(&self, settings: &Settings) -> Result<Answer<()>> {
        let config = self.writer.write(settings, Purpose::Validate);
        let mut known = self.known_valid.borrow_mut();
        let answer = match known.iter().position(|valid| *valid == config) {
            Some(position) => {
                known.remove(position);
                Ok(())
            }
            None => self.ask("validate", self.examiner.validate(&config))?,
        };
        if answer.is_ok() {
            known.push_front(config);
            known.truncate(REMEMBERED);
        }
        Ok(answer)
    }

    pub fn create(&self, settings: &Settings) -> Result<Answer<StoredObject>> {
        self.ask("create", self.examiner.create(&self.writer.write(settings, Purpose::Plan)))
    }

    pub fn change(&self, object: &StoredObject, to: &Settings) -> Result<Answer<PlannedChange>> {
        self.ask("change", self.examiner.change(object, &self.writer.write(to, Purpose::Plan)))
    }

    /// Finds settings like these that pass validation, and in which `kept` is still set.
    pub fn valid(&self, settings: Settings, kept: ArgumentId) -> Result<Answer<Settings>> {
        let found = self.search(settings, (kept, &Settings::new()), |_| Ok(Ok(())))?;
        Ok(found.map(|(settings, ())| settings))
    }

    /// Finds settings like these in which `kept` is still set, and from which the provider creates
    /// an object.
    pub fn applied(&self, settings: Settings, kept: ArgumentId) -> Result<Answer<Applied>> {
        self.applied_over(&Settings::new(), settings, kept)
    }

    /// Works like [`Self::applied`], for settings that add to `established`. In a conflict, what
    /// was added gives way.
    pub fn applied_over(
        &self,
        established: &Settings,
        settings: Settings,
        kept: ArgumentId,
    ) -> Result<Answer<Applied>> {
        let found = self.search(settings, (kept, established), |settings| self.create(settings))?;
        found.iter().for_each(|(settings, _)| self.writer.settle(settings));
        Ok(found.map(|(settings, object)| Applied { settings, object }))
    }

    fn search<T>(
        &self,
        mut settings: Settings,
        (kept, established): (ArgumentId, &Settings),
        finish: impl Fn(&Settings) -> Result<Answer<T>>,
    ) -> Result<Answer<(Settings, T)>> {
        let kept_lineage = self.writer.arguments.lineage(kept).collect();
        let mut so_far = Concessions {
            kept: kept_lineage,
            established,
            dropped: [].into(),
            changed: [].into(),
            refused: Vec::new(),
        };
        let (mut errors, mut failed_plans) = (Vec::new(), 0);
        for _ in 0..MAX_ROUNDS {
            let is_of_a_plan;
            (errors, is_of_a_plan) = match self.validate(&settings)? {
                Err(errors) => (errors, false),
                Ok(()) => match finish(&settings)? {
                    Ok(done) => return Ok(Ok((settings, done))),
                    Err(errors) => (errors, true),
                },
            };
            failed_plans += usize::from(is_of_a_plan);
            so_far.changed.clear();
            let before = settings.clone();
            for error in &errors {
                let mut all = demands(error, &self.writer, &before);
                if is_of_a_plan {
                    // A value that is valid by itself should not be lost over a combination.
                    all.sort_by_key(|demand| matches!(demand, Demand::OtherValue(_)));
                }
                for demand in &all {
                    if self.concede(demand, error, (&before, &mut settings), &mut so_far) {
                        break;
                    }
                }
            }
            let has_lost_it = match settings.get(&kept) {
                Some(Setting::Slot(slot)) => !self.writer.has_value(kept, *slot),
                other => other.is_none(),
            };
            let is_stuck = settings == before && so_far.changed.is_empty();
            if has_lost_it || is_stuck || failed_plans == MAX_FAILED_PLANS {
                break;
            }
        }
        Ok(Err(errors))
    }

    /// Tries to meet a demand, and returns whether it is met now. `before` is the settings that the
    /// provider refused.
    fn concede(
        &self,
        demand: &Demand,
        error: &ProviderError,
        (before, settings): (&Settings, &mut Settings),
        so_far: &mut Concessions,
    ) -> bool {
        let (writer, arguments) = (&self.writer, &self.writer.arguments);
        // What is required goes only with the nearest optional block around it.
        let optional_around = |id| {
            let found =
                arguments.lineage(id).find(|outer| !arguments[*outer].presence.is_required());
            found.filter(|outer| !so_far.kept.contains(outer))
        };
        match demand {
            Demand::Fewer(rivals) if rivals.iter().any(|rival| !settings.contains_key(rival)) => {
                true
            }
            Demand::Fewer(rivals) => {
                let optional = rivals.iter().rev().filter_map(|rival| optional_around(*rival));
                let spare = optional.min_by_key(|rival| so_far.established.contains_key(rival));
                let Some(spare) = spare else { return false };
                writer.switch_off(settings, spare);
                so_far.dropped.insert(spare);
                true
            }
            Demand::More { among, needs_all } => {
                let is_open = |id: &&ArgumentId| {
                    !so_far.dropped.contains(id) && writer.has_value(**id, ValueSlot::First)
                };
                let is_new =
                    |id: &ArgumentId| settings.contains_key(id) && !before.contains_key(id);
                if !needs_all && among.iter().any(is_new) {
                    return true;
                }
                let wanted =
                    among.iter().filter(is_open).take(if *needs_all { among.len() } else { 1 });
                wanted.map(|id| writer.switch_on(settings, *id)).count() > 0
            }
            Demand::OtherValue(id) if let Some(value) = writer.settled_value(before, *id) => {
                so_far.refused.push((*id, value));
                let refused = Vec::from_iter(
                    so_far
                        .refused
                        .iter()
                        .filter(|(argument, _)| *argument == *id)
                        .map(|(_, value)| value),
                );
                if refused.len() > MAX_ALTERNATIVES {
                    return false;
                }
                let Some(candidates) = writer.candidates(*id) else { return false };
                let mut alternatives = candidates.alternatives(&error.text()).into_iter();
                let other = alternatives.find(|value| !refused.contains(&value));
                let (Some(other), Some(setting)) = (other, settings.get_mut(id)) else {
                    return false;
                };
                *setting = Setting::Values(vec![other]);
                true
            }
            Demand::OtherValue(id) => {
                let Some(Setting::Slot(slot)) = before.get(id) else { return false };
                if !writer.has_value(*id, *slot) && !so_far.changed.contains(&writer.owner(*id)) {
                    return false;
                }
                let spare = optional_around(*id).filter(|outer| outer == id);
                if so_far.changed.insert(writer.owner(*id))
                    && let Some(mut candidates) = writer.candidates(*id)
                {
                    candidates.reject(*slot, &error.text());
                }
                match (writer.has_value(*id, *slot), slot, spare) {
                    (false, ValueSlot::Second, _) if !so_far.kept.contains(id) => {
                        settings.entry(*id).and_modify(|setting| *setting = FIRST);
                    }
                    (false, ValueSlot::First, Some(id)) => writer.switch_off(settings, id),
                    _ => {}
                }
                true
            }
        }
    }

    /// Finds values for all of these attributes at once, whatever else is wrong with having them together.
    pub fn find_values(&self, settings: &Settings) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            if !self.reject_values(&self.validate(settings)?.err().unwrap_or_default(), settings) {
                break;
            }
        }
        Ok(())
    }

    /// Moves on to the next value of each attribute that is blamed. Returns whether there was one.
    pub fn reject_values(&self, errors: &[ProviderError], settings: &Settings) -> bool {
        let mut changed = BTreeSet::new();
        for error in errors {
            if let Some(Demand::OtherValue(id)) = demands(error, &self.writer, settings).first()
                && let Setting::Slot(slot) = settings[id]
                && self.writer.has_value(*id, slot)
                && self.writer.settled_value(settings, *id).is_none()
                && changed.insert(self.writer.owner(*id))
                && let Some(mut candidates) = self.writer.candidates(*id)
            {
                candidates.reject(slot, &error.text());
            }
        }
        !changed.is_empty()
    }
}
