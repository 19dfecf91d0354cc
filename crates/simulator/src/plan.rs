//! Planning by the real provider. Where a plan touches an invented value, the provider is asked again
//! with other values in its place, to see whether the action depends on it.

use std::sync::Arc;

use prost::Message;
use tfprobe_model::{AttributePath, Value};
use tfprobe_plugin::messages::{ChangeMessage, DynamicValue, PlanResponse};
use tfprobe_plugin::{Bytes, CallError, CallResult, RawMessage};

use crate::assumptions::{Assumption, Ground, Reconciler, higher_value};
use crate::doubts::{Concern, Doubt, Doubts};
use crate::process::{Observed, has_error, is_crash};
use crate::record::Record;
use crate::schemas::{Mode, TypeSchema};
use crate::session::Session;
use crate::stand_in::first_error;
use crate::validate::add_advice;
use crate::values::{leaves, map_leaves, text, with_part};
use crate::worlds::KeptObject;

const PRIOR_PRIVATE_FIELD: u32 = 5;
/// The attributes that only label an object. No known provider asks its API about a change to one.
const LABELS: [&str; 5] = ["tags", "tags_all", "labels", "terraform_labels", "effective_labels"];
/// A doubt spells out at most this many conditions, and counts the rest.
const MAX_CONDITIONS: usize = 3;

/// The action that an engine makes of a provider's plan for an object that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing is to be done.
    Unchanged,
    /// The object is updated in place.
    Updated,
    /// The object is destroyed and created anew.
    Replaced,
    /// The provider gave an error.
    Failed,
}

/// The provider's answer for one prior state.
struct ProviderPlan {
    answer: Bytes,
    planned: Value,
    outcome: Outcome,
    is_forced_by_a_known_value: bool,
    asked_api: bool,
}

/// The plan of one object that exists and stays in the configuration.
struct Inquiry<'a> {
    session: &'a Arc<Session>,
    doubts: &'a Doubts,
    schema: &'a TypeSchema,
    request: &'a RawMessage,
    record: &'a Record,
    prior: Value,
    proposed: Value,
    config: Value,
}

impl Session {
    pub async fn plan(self: &Arc<Self>, request: Bytes, doubts: &Doubts) -> CallResult {
        let change = ChangeMessage::decode(request.clone())?;
        let schema = self.provider.schemas.of(Mode::Managed, &change.type_name)?;
        let (mut record, private) = Record::from_private(&change.private);
        let cloud = &self.provider.cloud;
        if record.release.is_empty()
            && cloud.has_history()
            && !DynamicValue::is_null(change.prior_state.as_ref())
        {
            let object = (&schema.decode(&change.config)?, &schema.decode(&change.prior_state)?);
            record = cloud.adopted(&schema.name, object, &self.provider.release).unwrap_or(record);
        }
        if let Some(cause) = self.failure.clone().or(record.unplannable.clone()) {
            return self.plan_in_its_place(&schema, &change, (record, cause), doubts);
        }
        let mut request = RawMessage::parse(request)?;
        request.remove(PRIOR_PRIVATE_FIELD);
        request.overlay(&ChangeMessage { private, ..Default::default() });
        let is_null = |state: &Option<DynamicValue>| DynamicValue::is_null(state.as_ref());
        let answer = match is_null(&change.prior_state) || is_null(&change.next_state) {
            // A create or a delete is the engine's decision, whatever the provider says.
            true => self.process.plan(request.to_bytes()).await?.answer,
            false => {
                let inquiry = Inquiry {
                    session: self,
                    doubts,
                    schema: &schema,
                    request: &request,
                    record: &record,
                    prior: schema.decode(&change.prior_state)?,
                    proposed: schema.decode(&change.next_state)?,
                    config: schema.decode(&change.config)?,
                };
                inquiry.run().await?
            }
        };
        let PlanResponse { planned_private, mut diagnostics, .. } =
            Message::decode(answer.clone())?;
        if has_error(&diagnostics) {
            if cloud.excuses(format!("plan {}", schema.name), &diagnostics) {
                return self.plan_in_its_place(
                    &schema,
                    &change,
                    (record, first_error(&diagnostics)),
                    doubts,
                );
            }
            let config = schema.decode(&change.config)?;
            add_advice(&self.provider.cloud, &schema.name, &config, &mut diagnostics);
        }
        let planned_private = record.to_private(&planned_private);
        let mut answer = RawMessage::parse(answer)?;
        answer.overlay(&PlanResponse { planned_private, diagnostics, ..Default::default() });
        Ok(answer.to_bytes())
    }
}

/// Returns the paths that force a replacement. As in the engine, a path does so only if its value
/// changes.
pub fn forcing_paths(
    prior: &Value,
    planned: &Value,
    response: &PlanResponse,
) -> impl Iterator<Item = AttributePath> {
    response.requires_replace.iter().map(|path| path.to_path()).filter(move |path| {
        let [before, after] =
            [prior, planned].map(|state| state.at(&path.0).unwrap_or(Value::MISSING));
        !before.has_same_content(after)
    })
}

pub fn outcome(prior: &Value, planned: &Value, response: &PlanResponse) -> Outcome {
    if has_error(&response.diagnostics) {
        Outcome::Failed
    } else if forcing_paths(prior, planned, response).next().is_some() {
        Outcome::Replaced
    } else if prior.has_same_content(planned) {
        Outcome::Unchanged
    } else {
        Outcome::Updated
    }
}

impl Inquiry<'_> {
    async fn plan_from(&self, prior: &Value) -> Result<ProviderPlan, CallError> {
        let mut request = self.request.clone();
        if *prior != self.prior {
            let prior_state = self.schema.encode(prior)?;
            request.overlay(&ChangeMessage { prior_state, ..Default::default() });
        }
        let Observed { answer, asked_api } = self.session.process.plan(request.to_bytes()).await?;
        let response = PlanResponse::decode(answer.clone())?;
        let planned = self.schema.decode(&response.planned_state)?;
        let is_known = |path: AttributePath| !planned.at(&path.0).is_some_and(Value::has_unknown);
        let is_forced_by_a_known_value = forcing_paths(prior, &planned, &response).any(is_known);
        let outcome = outcome(prior, &planned, &response);
        Ok(ProviderPlan { outcome, answer, planned, is_forced_by_a_known_value, asked_api })
    }

    /// Plans from another prior state. A state that never existed may well crash the provider.
    async fn outcome_from(&self, prior: &Value) -> Result<Outcome, CallError> {
        match self.plan_from(prior).await {
            Err(error) if is_crash(&error) => Ok(Outcome::Failed),
            plan => Ok(plan?.outcome),
        }
    }

    async fn run(&self) -> CallResult {
        let plan = self.plan_from(&self.prior).await?;
        let next = if plan.outcome == Outcome::Failed { &self.proposed } else { &plan.planned };
        let (assumed, mut assumptions, newly_set) = {
            let provider = &self.session.provider;
            let reconciler = Reconciler {
                config: &self.config,
                record: self.record,
                is_other_release: self.record.release != provider.release,
            };
            let (assumed, assumptions) = reconciler.reconcile(&self.prior, next);
            (assumed, assumptions, reconciler.newly_set(&self.prior))
        };
        if plan.outcome == Outcome::Failed {
            return self.recover(plan, &assumed, &assumptions).await;
        }
        if self.rests_on_api(&plan).await {
            let reason = "the provider asked its API while planning, and the real answer may change \
                          what it plans";
            self.doubt(reason.to_owned(), Concern::Replacement);
        } else if plan.outcome == Outcome::Replaced {
            if !assumptions.is_empty() {
                self.question_replacement(&plan, &assumed, assumptions).await?;
            }
        } else {
            let is_all_assumed = plan.outcome == Outcome::Updated
                && !assumptions.is_empty()
                && self.outcome_from(&assumed).await? == Outcome::Unchanged;
            let is_new = |candidate: &Assumption| {
                assumptions.iter().all(|known| known.path != candidate.path)
            };
            let unnoticed = Vec::from_iter(newly_set.into_iter().filter(is_new));
            assumptions.extend(unnoticed);
            self.question_survival(plan.outcome, &assumptions, is_all_assumed).await?;
            self.keep(&plan).await;
        }
        Ok(plan.answer)
    }

    /// Whether the provider has asked its API about this change.
    async fn rests_on_api(&self, plan: &ProviderPlan) -> bool {
        let is_decided = match plan.outcome {
            Outcome::Replaced => plan.is_forced_by_a_known_value,
            _ => !self.changes_more_than_labels(plan),
        };
        !is_decided && plan.asked_api && !self.asks_api_without_a_change(plan).await
    }

    /// Plans as if the change had been made already. A call that the provider makes then too, as it
    /// does to validate a DynamoDB table, is not about the change.
    async fn asks_api_without_a_change(&self, plan: &ProviderPlan) -> bool {
        let done = map_leaves(&plan.planned, &mut |path, leaf| match leaf.is_unknown() {
            true => self.prior.at(path).cloned().unwrap_or_else(|| Value::null(leaf.ty())),
            false => leaf.clone(),
        });
        let control = self.plan_from(&done).await;
        control.is_ok_and(|control| control.asked_api && control.outcome == Outcome::Unchanged)
    }

    fn changes_more_than_labels(&self, plan: &ProviderPlan) -> bool {
        let mut attributes = plan.planned.entries().into_iter().flatten();
        attributes.any(|(name, planned)| {
            let is_computed =
                planned.is_unknown() && self.config.get(name).is_none_or(Value::is_null);
            let is_same = self.prior.get(name).is_some_and(|prior| {
                prior.has_same_content(planned) || prior.is_blank() && planned.is_blank()
            });
            !is_same && !is_computed && !LABELS.contains(&name.as_str())
        })
    }

    /// Notes an object that stays, and asks whether its update would keep it in other worlds too.
    async fn keep(&self, plan: &ProviderPlan) {
        let kept = KeptObject {
            type_name: self.schema.name.clone(),
            prior: self.prior.clone(),
            planned: plan.planned.clone(),
            config: self.config.clone(),
            request: self.request.clone(),
            session: Arc::downgrade(self.session),
        };
        if self.changes_more_than_labels(plan)
            && let Some((argument, deciding)) = kept.replacement_elsewhere(self.record).await
        {
            let deciding = deciding.map_or("attributes".to_owned(), |path| path.to_string());
            let reason = format!(
                "may be replaced: whether {argument} forces that depends on the object's real {deciding}"
            );
            self.doubt(reason, Concern::Replacement);
        }
        if let Some(argument) = kept.forcing_once_known().await {
            self.doubt(argument, Concern::UnknownArgument);
        }
        self.doubts.keep(kept);
    }

    /// Asks whether an object that the provider replaces would still be replaced if all assumptions
    /// held.
    async fn question_replacement(
        &self,
        plan: &ProviderPlan,
        assumed: &Value,
        all: Vec<Assumption>,
    ) -> Result<(), CallError> {
        let other = match self.plan_from(assumed).await {
            Err(error) if is_crash(&error) => None,
            other => Some(other?).filter(|plan| plan.outcome == Outcome::Replaced),
        };
        let (needed, concern) = match other {
            None => (self.needed(assumed, all).await?, Concern::Replacement),
            Some(other) if plan.is_forced_by_a_known_value && !other.is_forced_by_a_known_value => {
                (all, Concern::ChangedArguments)
            }
            Some(_) => return Ok(()),
        };
        self.doubt(format!("replaced unless {}", self.conditions(&needed)), concern);
        Ok(())
    }

    /// Leaves out the assumptions that have nothing to do with the replacement.
    async fn needed(
        &self,
        assumed: &Value,
        all: Vec<Assumption>,
    ) -> Result<Vec<Assumption>, CallError> {
        if all.len() <= 1 {
            return Ok(all);
        }
        let mut needed = Vec::new();
        for assumption in &all {
            let path = &assumption.path.0;
            let without = with_part(assumed, path, self.prior.at(path).unwrap_or(Value::MISSING));
            if self.outcome_from(&without).await? == Outcome::Replaced {
                needed.push(assumption.clone());
            }
        }
        Ok(if needed.is_empty() { all } else { needed })
    }

    /// Asks whether an object that the provider keeps would still be kept with other values in
    /// place of the invented ones.
    async fn question_survival(
        &self,
        outcome: Outcome,
        assumptions: &[Assumption],
        is_all_assumed: bool,
    ) -> Result<(), CallError> {
        let mut is_update_hidden = false;
        for assumption in assumptions
            .iter()
            .filter(|assumption| !matches!(assumption.ground, Ground::StoredBy(_)))
        {
            let Some(other) = higher_value(&assumption.value) else { continue };
            let prior = with_part(&self.prior, &assumption.path.0, &other);
            match self.outcome_from(&prior).await? {
                Outcome::Replaced => {
                    let condition = self.conditions(std::slice::from_ref(assumption));
                    self.doubt(format!("may be replaced unless {condition}"), Concern::Replacement);
                    return Ok(());
                }
                Outcome::Updated => is_update_hidden |= outcome == Outcome::Unchanged,
                Outcome::Unchanged | Outcome::Failed => {}
            }
        }
        if is_all_assumed || is_update_hidden {
            self.doubt(format!("updated unless {}", self.conditions(assumptions)), Concern::Update);
        }
        Ok(())
    }

    /// Handles a failed plan. If the failure is the fault of an invented value in the state, the
    /// plan from the assumed state is given instead.
    async fn recover(
        &self,
        failed: ProviderPlan,
        assumed: &Value,
        all: &[Assumption],
    ) -> CallResult {
        let has_value = |assumption: &&Assumption| {
            leaves(&assumption.value).iter().any(|leaf| !leaf.1.is_blank())
        };
        let chosen = all
            .iter()
            .filter(|assumption| matches!(assumption.ground, Ground::Chosen))
            .filter(has_value);
        let chosen = Vec::from_iter(chosen.cloned());
        if chosen.is_empty() {
            return Ok(failed.answer);
        }
        let plan = self.plan_from(assumed).await?;
        if plan.outcome == Outcome::Failed {
            return Ok(failed.answer);
        }
        self.doubt(
            format!("may be replaced unless {}", self.conditions(&chosen)),
            Concern::Replacement,
        );
        Ok(plan.answer)
    }

    fn conditions(&self, assumptions: &[Assumption]) -> String {
        let release = &self.session.provider.release;
        let mut all = Vec::from_iter(
            assumptions.iter().map(|assumption| assumption.condition(&self.schema.block, release)),
        );
        all.dedup();
        if all.len() > MAX_CONDITIONS {
            let more = all.split_off(MAX_CONDITIONS).len();
            all.push(format!("likewise for {more} more"));
        }
        all.join(" and ")
    }

    fn doubt(&self, reason: String, concern: Concern) {
        self.doubts.add(Doubt {
            type_name: self.schema.name.clone(),
            id: text(&self.prior, "id").unwrap_or_default().to_owned(),
            prior: self.prior.clone(),
            reason,
            concern,
        });
    }
}
