//! Plans each change, and tries another value where one is rejected.

use std::collections::BTreeMap;

use tfprobe_config::eval::{Environment, TypeConstraint};
use tfprobe_model::{Action, Address, Value};
use tfprobe_results::{Diagnostic, Redactor, Secrets, Unsure};
use tfprobe_session::engine::protected_in;
use tfprobe_session::{PlannedVariant, Planner, Variant};
use tfprobe_system::error::{ErrorKind, Result};
use tfprobe_system::files::single_spaced;

use super::avoidable::avoidable;
use super::inputs::{Input, MAX_VALUES};
use super::stored::{Change, ChangeOutcome, How};
use super::variation::{Variation, with_part};
use super::walk::variations;

/// The most values of one variation that the engine is asked to plan.
const MAX_PLANS: usize = 4;

const MAX_SINGLE_INSTANCES: usize = 3;
const MAX_REASON_LENGTH: usize = 300;

pub enum Question<'a> {
    Vary {
        input: &'a Input,
        variation: Box<Variation>,
        secrecy: Secrecy,
    },
    /// One object, or all the instances of a block at once.
    Replace(&'a [Address]),
    /// An input for which there is nothing to try, and why.
    Unanswerable(&'a Input, &'static str),
}

/// Asks about each instance of a small block. Of a larger one it asks about the first, and then about all
/// at once, since each further plan would be as large as the block too.
pub fn replacements(instances: &[Address]) -> Vec<Question<'_>> {
    match instances.len() > MAX_SINGLE_INSTANCES {
        true => vec![Question::Replace(&instances[..1]), Question::Replace(instances)],
        false => instances.chunks(1).map(Question::Replace).collect(),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    Open,
    /// The present value is secret, and the new one is made up without it.
    OldValue,
    BothValues,
}

/// Returns a secret with nothing left of it but the attributes that its type declares.
fn skeleton(constraint: &TypeConstraint, secret: &Value) -> Value {
    match constraint {
        TypeConstraint::Object(attributes) if !secret.is_null() => {
            Value::object(attributes.iter().map(|(name, attribute)| {
                (name, skeleton(&attribute.constraint, secret.get(name).unwrap_or(Value::MISSING)))
            }))
        }
        _ => Value::NULL,
    }
}

/// What every question starts from.
pub struct Baseline {
    /// The value of each variable, converted to its type.
    pub values: BTreeMap<String, Value>,
    pub always_destroyed: Vec<Address>,
    /// The planned value of each simulated object in `always_destroyed`. A real service may well keep those.
    pub restless: BTreeMap<Address, Value>,
    /// The commonest key of the module's instances.
    pub instance_key: Option<String>,
    pub environment: Environment,
    /// Hides secrets only.
    pub redactor: Redactor,
    /// Hides secrets, and the private values that applying the module has not shown.
    pub private_redactor: Redactor,
}

impl Baseline {
    /// `given` are the values from `--set`, which take the place of our own.
    pub fn questions_about<'a>(&self, input: &'a Input, given: &[Value]) -> Vec<Question<'a>> {
        let Some(present) = self.values.get(&input.name).filter(|_| !input.is_ephemeral) else {
            let reason = match input.is_ephemeral {
                true => "it is ephemeral, so no state depends on it",
                false => "its present value could not be read from the plan",
            };
            return vec![Question::Unanswerable(input, reason)];
        };
        let is_secret =
            input.is_sensitive || !self.redactor.ranges(&present.to_string()).is_empty();
        let (secrecy, all) = match (given.is_empty(), is_secret) {
            (false, _) => {
                let all = given.iter().map(|it| Variation::given(present, it.clone()));
                (if is_secret { Secrecy::BothValues } else { Secrecy::Open }, all.collect())
            }
            (true, is_secret) => {
                let constraint = input.constraint.as_ref().unwrap_or(&TypeConstraint::Any);
                let model =
                    &if is_secret { skeleton(constraint, present) } else { present.clone() };
                let secrecy = if is_secret { Secrecy::OldValue } else { Secrecy::Open };
                (
                    secrecy,
                    variations(
                        &input.name,
                        constraint,
                        model,
                        &input.hints,
                        self.instance_key.as_deref(),
                    ),
                )
            }
        };
        let question = |mut variation: Variation| {
            let part = variation.part.clone();
            variation.skip_while(|new| {
                input
                    .converted(&with_part(present, &part.0, new))
                    .is_some_and(|whole| whole.has_same_content(present))
            });
            variation.current()?;
            Some(Question::Vary { input, variation: Box::new(variation), secrecy })
        };
        let questions = Vec::from_iter(all.into_iter().filter_map(question));
        match questions.is_empty() {
            true => {
                vec![Question::Unanswerable(input, "no other value is known; give one with --set")]
            }
            false => questions,
        }
    }

    fn is_public(&self, value: &Value) -> bool {
        !self.private_redactor.finds_any(&value.to_string())
    }

    fn whole_value(&self, input: &Input, variation: &Variation, part: Value) -> Value {
        with_part(&self.values[&input.name], &variation.part.0, part)
    }

    pub fn answer(&self, question: &Question, planner: &mut Planner) -> Result<Change> {
        match question {
            Question::Unanswerable(input, why) => {
                let change = Change::new(
                    format!("var.{}", input.name),
                    How::Untried,
                    ChangeOutcome::NoValue,
                );
                Ok(Change { reason: Some((*why).to_owned()), ..change })
            }
            Question::Replace(addresses) => {
                let planned =
                    planner.plan(&Variant { replace: addresses.to_vec(), ..Variant::default() });
                let (mut shown, how) = match addresses {
                    [only] => (only.clone(), How::Replaced),
                    all => (all[0].without_keys(), How::AllReplaced),
                };
                self.redactor.address(&mut shown);
                Ok(self.change(shown.to_string(), how, planned)?.0)
            }
            Question::Vary { input, variation, secrecy } => {
                self.vary(input, (**variation).clone(), *secrecy, planner)
            }
        }
    }

    fn vary(
        &self,
        input: &Input,
        mut variation: Variation,
        secrecy: Secrecy,
        planner: &mut Planner,
    ) -> Result<Change> {
        let (first, mut tried, mut plans) = (variation.current(), Vec::new(), Vec::new());
        let mut plan = |variation: &Variation, part: Value| {
            let whole = self.whole_value(input, variation, part.clone());
            let mut secrets = Secrets::default();
            if secrecy == Secrecy::BothValues {
                secrets.add_value(&whole);
            }
            // A value that is made from a private one gives it away, and one from `--set` is private.
            if variation.is_given() || !self.is_public(&variation.old) {
                secrets.add_private_variable(&input.name, &part);
            } else {
                secrets.add_public_value(&part);
            }
            let variables = BTreeMap::from([(input.name.clone(), whole.clone())]);
            let planned = planner.plan(&Variant { variables, secrets, replace: Vec::new() });
            let mut path = variation.part.to_string();
            let is_shown = |values: &[&Value]| {
                let redactor = planned.as_ref().map(|side| &side.redactor);
                redactor.is_ok_and(|redactor| {
                    !values.iter().any(|value| redactor.finds_any(&value.to_string()))
                })
            };
            let shows_part = secrecy == Secrecy::Open && is_shown(&[&variation.old, &part]);
            let shows_whole = match secrecy {
                Secrecy::Open => is_shown(&[&whole]),
                Secrecy::OldValue => variation.part.0.is_empty(),
                Secrecy::BothValues => false,
            };
            planned.as_ref().map_or(&self.private_redactor, |side| &side.redactor).text(&mut path);
            let (mut change, errors) =
                self.change(format!("var.{}", input.name), variation.how, planned)?;
            change.part = path;
            change.values = shows_part.then(|| [variation.old.to_json(), part.to_json()]);
            change.value = shows_whole.then(|| whole.to_string());
            Ok((change, errors))
        };
        for _ in 0..MAX_VALUES {
            let Some(part) = variation.current().filter(|_| plans.len() < MAX_PLANS) else { break };
            let whole = self.whole_value(input, &variation, part.clone());
            let refusal = input.refusal(&whole, &self.values, &self.environment);
            let errors = match refusal.or_else(|| tried.contains(&part).then(String::new)) {
                Some(refusal) => refusal,
                None => match plan(&variation, part.clone())? {
                    (change, errors) if change.outcome == ChangeOutcome::Rejected => {
                        plans.push(change);
                        errors
                    }
                    (change, _) => return Ok(change),
                },
            };
            tried.push(part);
            variation.reject(&errors);
        }
        match plans.into_iter().next() {
            Some(rejected) => Ok(rejected),
            // Our own reading of the validations refused every value, so the engine is asked too.
            None => plan(&variation, first.unwrap_or_default()).map(|(change, _)| change),
        }
    }

    /// Sums up a plan as a change, and returns that with the whole text of the errors.
    fn change(
        &self,
        subject: String,
        how: How,
        planned: Result<PlannedVariant>,
    ) -> Result<(Change, String)> {
        let unplanned = |outcome, errors: String| {
            let line = single_spaced(errors.lines().next().unwrap_or_default());
            let reason = Some(console::truncate_str(&line, MAX_REASON_LENGTH, "…").into_owned());
            Ok((Change { reason, ..Change::new(subject.clone(), how, outcome) }, errors))
        };
        let (seen, plan, switched_off) = match planned {
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => return unplanned(ChangeOutcome::Failed, error.to_string()),
            Ok(PlannedVariant { observation, plan: Some(plan), switched_off, .. }) => {
                (observation, plan, switched_off)
            }
            Ok(PlannedVariant { observation, plan: None, .. }) => {
                let mut errors = Vec::from_iter(observation.errors());
                errors.sort_by_key(|it| (protected_in(it).is_none(), it.one_line()));
                let protected = Vec::from_iter(errors.iter().filter_map(|it| protected_in(it)));
                let outcome = if protected.is_empty() {
                    ChangeOutcome::Rejected
                } else {
                    ChangeOutcome::Prevented
                };
                let whole = |error: &&Diagnostic| {
                    format!("{}\n{}\n{}", error.one_line(), error.summary, error.detail)
                };
                let (change, errors) =
                    unplanned(outcome, errors.iter().take(1).map(whole).collect())?;
                return Ok((Change { protected, ..change }, errors));
            }
        };
        let counts = |address: &Address| {
            !self.always_destroyed.contains(address) || how.replaces(&subject, address)
        };
        let having = |is_meant: fn(Action) -> bool| {
            let managed =
                seen.changes.iter().flatten().filter(|change| change.address.is_managed());
            Vec::from_iter(
                managed
                    .filter(|change| is_meant(change.action))
                    .map(|change| change.address.clone())
                    .filter(counts),
            )
        };
        let why =
            Vec::from_iter(seen.why.iter().filter(|explained| counts(&explained.address)).cloned());
        let reached = plan.resource_changes.iter().filter(|entry| {
            self.restless
                .get(&entry.address)
                .is_some_and(|after| !after.has_same_content(&entry.change.after))
        });
        let reached = reached.map(|entry| {
            let mut address = entry.address.clone();
            self.redactor.address(&mut address);
            let reason =
                "every simulated plan replaces it, so this one cannot show what the change does"
                    .to_owned();
            Unsure { address, reason, follows: None, stays: false }
        });
        let change = Change {
            destroys: having(Action::destroys),
            updates: having(|action| action == Action::Update),
            creates: having(|action| action == Action::Create),
            avoidable: avoidable(&plan, &why),
            unsure: seen
                .unsure
                .iter()
                .filter(|unsure| {
                    !unsure.stays && unsure.address.is_managed() && !unsure.address.is_output()
                })
                .cloned()
                .chain(reached)
                .collect(),
            why,
            switched_off,
            ..Change::new(subject.clone(), how, ChangeOutcome::Planned)
        };
        Ok((change, String::new()))
    }
}
