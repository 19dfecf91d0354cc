//! Many plans from one state, several at a time. They change nothing, and are not recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use tfprobe_analysis::{Account, Asked};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Reach, Value};
use tfprobe_results::{Observation, Redactor, Secrets};
use tfprobe_simulator::Doubts;
use tfprobe_system::error::{Error, Result};
use tfprobe_system::process::Deadline;
use tfprobe_system::sync::lock;

use super::Session;
use super::doubts::unsure_in;

use crate::engine::{PlanOptions, Workspace};
use crate::in_parallel;
use crate::observed_plan::ObservedPlan;
use crate::serving::ServedProviders;
use crate::setup::Setup;

/// How a plan differs from one of the loaded setup.
#[derive(Default)]
pub struct Variant {
    /// Values that take the place of the setup's.
    pub variables: BTreeMap<String, Value>,
    pub replace: Vec<Address>,
    /// What is secret, private or public about the values.
    pub secrets: Secrets,
}

pub struct PlannedVariant {
    /// Already redacted.
    pub observation: Observation,
    /// `None` if planning failed.
    pub plan: Option<Plan>,
    /// The blocks that the variant reaches, and that have no instance.
    pub switched_off: Vec<Address>,
    /// Hides what neither this plan nor the session so far has made public.
    pub redactor: Redactor,
}

/// Runs one engine at a time in the session's working copy, with sockets of its own for the providers.
pub struct Planner<'a> {
    session: &'a Session<'a>,
    setup: &'a Setup,
    workspace: Workspace,
    served: ServedProviders,
    doubts: Arc<Doubts>,
}

impl Session<'_> {
    /// Runs `work` on each item with a planner, `jobs` at a time. The time does not count against the
    /// session's limit, and each plan has that limit by itself.
    pub fn plan_each<Item: Sync, T: Send>(
        &mut self,
        items: &[Item],
        jobs: usize,
        work: impl Fn(&Item, &mut Planner) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let jobs = if self.writes_files_while_planning() || self.workspace.is_always_serial {
            1
        } else {
            jobs.min(items.len())
        };
        let mut deadline = self.workspace.deadline;
        let done = deadline.paused(|| {
            let planners = (0..jobs).map(|number| self.planner(&format!("side{number}")));
            let idle = Mutex::new(planners.collect::<Result<Vec<_>>>()?);
            in_parallel(items, jobs, |item| {
                let spare = lock(&idle).pop();
                let mut planner =
                    spare.ok_or_else(|| Error::new("there are more jobs than planners"))?;
                let done = work(item, &mut planner);
                lock(&idle).push(planner);
                done
            })
        });
        self.workspace.deadline = deadline;
        self.forget_calls();
        done
    }

    /// Plans that run at the same time would share such files.
    fn writes_files_while_planning(&self) -> bool {
        self.provider_table.real().any(|(source, _)| source.reach() == Reach::FilesWhilePlanning)
    }

    fn planner(&self, name: &str) -> Result<Planner<'_>> {
        let setup = self.loaded.as_ref().ok_or_else(|| Error::new("nothing has been loaded"))?;
        let doubts = Arc::default();
        let served = self.serve_again(name, &doubts)?;
        let mut workspace = self.workspace.beside(name)?;
        self.attach(&served)(&mut workspace);
        workspace.favour_throughput();
        Ok(Planner { session: self, setup, workspace, served, doubts })
    }
}

impl Planner<'_> {
    pub fn plan(&mut self, variant: &Variant) -> Result<PlannedVariant> {
        let mut secrets = self.session.secrets.met.clone();
        secrets.add(variant.secrets.clone());
        self.workspace.deadline = Deadline::after(self.session.lab.options.timeout);
        let mut observation = Observation::default();
        let mut switched_off = Vec::new();
        let planned = self.observe(variant, (&mut observation, &mut switched_off), &mut secrets);
        self.served.forget_calls();

        let redactor = Redactor::new(&secrets, self.session.places());
        redactor.observation(&mut observation);
        let plan = planned.map_err(|error| {
            let mut text = error.to_string();
            redactor.text(&mut text);
            Error::new(text).with_kind(error.kind)
        })?;
        Ok(PlannedVariant { observation, plan, switched_off, redactor })
    }

    /// A loss shows that changing a variable can destroy that object, wherever its first value came
    /// from. That another object survives may still be owed to an invented value, and stays open.
    fn account(&self, setup: &Setup, plan: &Plan, variant: &Variant) -> Result<Option<Account>> {
        let mut invented = self.session.invented_variables();
        let Some(mut account) = self.session.account(setup, plan, &invented)? else {
            return Ok(None);
        };
        if variant.variables.keys().any(|name| invented.contains_key(name)) {
            invented.retain(|name, _| !variant.variables.contains_key(name));
            let lost = plan.resource_changes.iter().filter(|entry| entry.change.action.destroys());
            let mut surely_lost = BTreeSet::from_iter(lost.map(|entry| &entry.address));
            let for_other_reasons = self.session.account(setup, plan, &invented)?;
            for edit in for_other_reasons.iter().flat_map(|account| &account.open) {
                surely_lost.remove(&edit.address);
            }
            account.open.retain(|edit| !surely_lost.contains(&edit.address));
        }
        Ok(Some(account))
    }

    fn observe(
        &self,
        variant: &Variant,
        (observation, switched_off): (&mut Observation, &mut Vec<Address>),
        secrets: &mut Secrets,
    ) -> Result<Option<Plan>> {
        let mut setup = self.setup.clone();
        setup.variables.extend(variant.variables.clone());
        self.workspace.set_variables(&setup.variables)?;
        self.doubts.clear();
        let options = PlanOptions {
            replace: variant.replace.clone(),
            accepts_cycle: true,
            ..PlanOptions::default()
        };
        let output = self.workspace.plan(&options)?;
        observation.diagnostics = output.diagnostics;
        if !output.succeeded {
            observation.failed = Some(output.command.to_owned());
            return Ok(None);
        }

        let mut plan = self.workspace.read_plan()?;
        self.session.remember_state(&mut plan);
        secrets.add_plan(&plan);
        secrets.public.add_plan(&plan);
        let observed = ObservedPlan::of(&plan)?;
        self.session.note_files_read(&setup, &plan)?;
        let account = self.account(&setup, &plan, variant)?;
        let (doubts, _) = self.session.doubts_about(&mut plan, account.as_ref(), &self.doubts);
        if plan.may_destroy() {
            let sides = self.session.applied.as_deref().zip(Some(&setup));
            observation.why =
                self.session.explain_setup(&plan, sides, Asked::Destroyed, secrets)?;
        }
        observation.unsure = unsure_in((&plan, &observed), &observation.why, &doubts);
        switched_off.extend(
            account
                .iter()
                .flat_map(|account| &account.switched_off)
                .map(|off| off.block.to_address()),
        );
        observation.changes =
            Some(observed.objects.into_iter().map(|object| object.change).collect());
        Ok(Some(plan))
    }
}
