//! Changes a configuration until the provider accepts it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use tfprobe_model::Value;
use tfprobe_simulator::{
    Complaint, Examined, Examiner, PlannedChange, StoredObject, WAITS_FOR_API,
};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::process::Deadline;
use tokio::runtime::Handle;

use super::arguments::ArgumentId;
use super::candidates::Turn;
use super::complaints::{Demand, demands, text_of};
use super::configuration::{FIRST, Purpose, Setting, Settings, Writer};

const MAX_ROUNDS: usize = 30;
/// A plan costs more than a validation, and its errors are harder to read.
const MAX_FAILED_PLANS: usize = 12;
/// So many other values are tried for an attribute that does not go with the rest.
const MAX_ALTERNATIVES: usize = 3;
const CALL_LIMIT: Duration = Duration::from_secs(120);
/// So many crashes, or plans that waited for the API, are put up with at first. Each costs seconds.
const CRASHES_AT_FIRST: usize = 12;
/// So many valid configurations are remembered. The trials of one argument go back and forth
/// between a few.
const REMEMBERED: usize = 8;

/// How the complaint begins that stands for a crash.
pub const FAILED: &str = "the provider failed";

/// What was asked for, or the provider's reason why not.
pub type Answer<T> = Result<T, Vec<Complaint>>;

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
    /// The latest first.
    known_valid: RefCell<VecDeque<Value>>,
}

/// What has been conceded so far, in the search for one configuration.
struct Concessions<'a> {
    /// The argument that has to stay, with the blocks around it.
    kept: BTreeSet<ArgumentId>,
    /// Those that go only if no other can.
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

    /// The inner error says that the work crashed the provider more often than is allowed.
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

    /// The outer error ends the work.
    fn ask<T>(&self, name: &str, call: impl Future<Output = Examined<T>>) -> Result<Answer<T>> {
        let started = Instant::now();
        let answer = Deadline::after(CALL_LIMIT).block_on(self.runtime, call)?;
        let complaints = answer.iter().filter_map(|it| it.as_ref().err()).flatten();
        tracing::debug!(name, took = ?started.elapsed(), refusal = complaints.map(text_of).next(), "the provider answered");
        let error = match answer {
            Ok(Err(all)) if all.iter().any(|it| it.summary == WAITS_FOR_API) => {
                WAITS_FOR_API.to_owned()
            }
            Ok(Ok(accepted)) => return Ok(Ok(accepted)),
            Ok(Err(mut all)) => {
                // A provider lists them in a random order, on which the concessions would depend.
                all.sort_by_cached_key(|it| (it.path.to_string(), text_of(it)));
                return Ok(Err(all));
            }
            Err(error) => Error::new(error).to_string(),
        };
        let summary = format!("{FAILED}: {}", error.lines().next().unwrap_or_default());
        if self.crashes.replace(self.crashes.get() + 1) >= self.crash_limit.get() {
            bail!("{summary}");
        }
        Ok(Err(vec![Complaint { path: Default::default(), summary, detail: String::new() }]))
    }

    pub fn validate(&self, settings: &Settings) -> Result<Answer<()>> {
        let config = self.writer.write(settings, Purpose::Validate);
        let mut known = self.known_valid.borrow_mut();
        let answer = match known.iter().position(|it| *it == config) {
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

    /// Settings like these that pass validation, and in which `kept` is still set.
    pub fn valid(&self, settings: Settings, kept: ArgumentId) -> Result<Answer<Settings>> {
        let found = self.search(settings, (kept, &Settings::new()), |_| Ok(Ok(())))?;
        Ok(found.map(|(settings, ())| settings))
    }

    /// The same, for settings from which the provider also creates an object.
    pub fn applied(&self, settings: Settings, kept: ArgumentId) -> Result<Answer<Applied>> {
        self.applied_over(&Settings::new(), settings, kept)
    }

    /// The same, for settings that add to others. In a conflict, what was added gives way.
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
        let (mut complaints, mut failed_plans) = (Vec::new(), 0);
        for _ in 0..MAX_ROUNDS {
            let is_of_a_plan;
            (complaints, is_of_a_plan) = match self.validate(&settings)? {
                Err(complaints) => (complaints, false),
                Ok(()) => match finish(&settings)? {
                    Ok(done) => return Ok(Ok((settings, done))),
                    Err(complaints) => (complaints, true),
                },
            };
            failed_plans += usize::from(is_of_a_plan);
            so_far.changed.clear();
            let before = settings.clone();
            for complaint in &complaints {
                let mut all = demands(complaint, &self.writer, &before);
                if is_of_a_plan {
                    // A value that is valid by itself should not be lost over a combination.
                    all.sort_by_key(|it| matches!(it, Demand::OtherValue(_)));
                }
                all.iter()
                    .any(|it| self.concede(it, complaint, (&before, &mut settings), &mut so_far));
            }
            let has_lost_it = match settings.get(&kept) {
                Some(Setting::Turn(turn)) => !self.writer.has_value(kept, *turn),
                other => other.is_none(),
            };
            let is_stuck = settings == before && so_far.changed.is_empty();
            if has_lost_it || is_stuck || failed_plans == MAX_FAILED_PLANS {
                break;
            }
        }
        Ok(Err(complaints))
    }

    /// Returns whether the demand is met now. `before` is what the provider complained of.
    fn concede(
        &self,
        demand: &Demand,
        complaint: &Complaint,
        (before, settings): (&Settings, &mut Settings),
        so_far: &mut Concessions,
    ) -> bool {
        let (writer, arguments) = (&self.writer, &self.writer.arguments);
        // What is required goes only with the nearest optional block around it.
        let optional_around = |id| {
            let found = arguments.lineage(id).find(|it| !arguments[*it].presence.is_required());
            found.filter(|it| !so_far.kept.contains(it))
        };
        match demand {
            Demand::Fewer(rivals) if rivals.iter().any(|it| !settings.contains_key(it)) => true,
            Demand::Fewer(rivals) => {
                let optional = rivals.iter().rev().filter_map(|it| optional_around(*it));
                let spare = optional.min_by_key(|it| so_far.established.contains_key(it));
                spare.inspect(|it| writer.switch_off(settings, *it));
                so_far.dropped.extend(spare);
                spare.is_some()
            }
            Demand::More { among, needs_all } => {
                let is_open = |id: &&ArgumentId| {
                    !so_far.dropped.contains(id) && writer.has_value(**id, Turn::First)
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
                let refused =
                    Vec::from_iter(so_far.refused.iter().filter(|it| it.0 == *id).map(|it| &it.1));
                let all = writer.candidates(*id).map(|it| it.alternatives(&text_of(complaint)));
                let other = all.into_iter().flatten().find(|it| !refused.contains(&it));
                let other = other.filter(|_| refused.len() <= MAX_ALTERNATIVES);
                other
                    .zip(settings.get_mut(id))
                    .map(|(new, it)| *it = Setting::Values(vec![new]))
                    .is_some()
            }
            Demand::OtherValue(id) => {
                let Some(Setting::Turn(turn)) = before.get(id) else { return false };
                if !writer.has_value(*id, *turn) && !so_far.changed.contains(&writer.owner(*id)) {
                    return false;
                }
                let spare = optional_around(*id).filter(|it| it == id);
                if so_far.changed.insert(writer.owner(*id)) {
                    writer
                        .candidates(*id)
                        .into_iter()
                        .for_each(|mut it| it.reject(*turn, &text_of(complaint)));
                }
                match (writer.has_value(*id, *turn), turn, spare) {
                    (false, Turn::Second, _) if !so_far.kept.contains(id) => {
                        settings.entry(*id).and_modify(|it| *it = FIRST);
                    }
                    (false, Turn::First, Some(id)) => writer.switch_off(settings, id),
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
    pub fn reject_values(&self, complaints: &[Complaint], settings: &Settings) -> bool {
        let mut changed = BTreeSet::new();
        for complaint in complaints {
            if let Some(Demand::OtherValue(id)) = demands(complaint, &self.writer, settings).first()
                && let Setting::Turn(turn) = settings[id]
                && self.writer.has_value(*id, turn)
                && self.writer.settled_value(settings, *id).is_none()
                && changed.insert(self.writer.owner(*id))
                && let Some(mut candidates) = self.writer.candidates(*id)
            {
                candidates.reject(turn, &text_of(complaint));
            }
        }
        !changed.is_empty()
    }
}
