//! Records what the engine and the providers do during some commands.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tfprobe_analysis::Account;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, Value};
use tfprobe_results::{EngineId, Observation, Operation, Phase, Witness};
use tfprobe_system::error::{Error, Result};

use tfprobe_model::ProviderSource;
use tfprobe_plugin::Call;

use super::doubts::unsure_in;
use super::{Fault, Session};
use crate::calls::CallLog;
use crate::engine::CommandOutput;
use crate::observed_plan::ObservedPlan;
use crate::simulation::AddressedDoubt;

/// What [`Session::observe`] saw. Nothing in it has been redacted.
pub struct Recording {
    pub engine: EngineId,
    pub observation: Observation,
    /// `None` if no plan succeeded.
    pub plan: Option<Arc<Plan>>,
    /// Each object of the plan as the plan found it.
    pub before: BTreeMap<Address, Value>,
    /// Each object of the plan as it is planned.
    pub planned: BTreeMap<Address, Value>,
    /// Each old address that the plan moves, with its new one.
    pub moves: BTreeSet<(Address, Address)>,
    /// Whether the engine showed one warning for several that have the same summary.
    pub has_folded_warnings: bool,
}

/// A [`Recording`] in the making.
pub(super) struct Recorder {
    pub observation: Observation,
    pub calls: CallLog,
    pub planned: Option<Planned>,
    /// The faults that have not met their call yet.
    pub unfired: Vec<Fault>,
    /// The values of the state's instances, if they have been read since the last command.
    pub instances: Option<BTreeMap<Address, Value>>,
    has_folded_warnings: bool,
}

/// The plan that the engine has saved.
#[derive(Clone)]
pub(super) struct Planned {
    pub plan: Arc<Plan>,
    pub observed: ObservedPlan,
    pub doubts: Vec<AddressedDoubt>,
    pub account: Option<Arc<Account>>,
    pub is_targeted: bool,
    /// Whether an apply has run, with or without success.
    pub was_applied: bool,
}

impl Recorder {
    pub fn start() -> Self {
        Self {
            observation: Observation::default(),
            calls: CallLog::start(),
            planned: None,
            unfired: Vec::new(),
            instances: None,
            has_folded_warnings: false,
        }
    }

    pub fn planned(&self) -> Result<&Planned> {
        self.planned.as_ref().ok_or_else(|| Error::new("the engine has saved no plan"))
    }
}

impl Session<'_> {
    /// Runs `work`, and returns what happened even if it ends in an error. `heading` goes into the logs.
    pub fn observe<T>(
        &mut self,
        heading: &str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> (Recording, Result<T>) {
        self.recorder = Recorder::start();
        self.recorder.calls.learn_state(&self.state, &self.provider_table);
        let logged = self.logs.as_ref().map_or(Ok(()), |logs| logs.heading(heading));
        let ended = logged.and_then(|()| work(self));
        let ended = self.check_health().and(ended);
        (self.take_recording(), ended)
    }

    /// What has been observed so far.
    pub fn observation(&mut self) -> &mut Observation {
        &mut self.recorder.observation
    }

    /// Whether a command has failed since the observation began.
    pub fn has_failed(&self) -> bool {
        self.recorder.observation.failed.is_some()
    }

    /// Whether a provider has deleted an object since the observation began.
    pub fn has_deleted(&self) -> bool {
        let calls = self.recorder.calls.calls();
        calls.iter().any(|call| call.operation == Operation::Delete && call.is_done())
    }

    /// A dead cluster or a broken stub would otherwise pass for the engine's behaviour.
    pub fn check_health(&self) -> Result<()> {
        if let Some(namespace) = &self.namespace {
            namespace.cluster.check_alive()?;
        }
        self.stub.malfunction().map_or(Ok(()), |malfunction| Err(Error::new(malfunction)))
    }

    /// Records a command's diagnostics and provider calls. Returns whether it succeeded.
    pub(super) fn record(&mut self, phase: Phase, output: CommandOutput) -> bool {
        self.record_with(phase, output, self.providers.served.take_calls())
    }

    /// The same, with calls that were already taken from the journals of the real providers.
    pub(super) fn record_with(
        &mut self,
        phase: Phase,
        mut output: CommandOutput,
        relayed: Vec<(ProviderSource, Call)>,
    ) -> bool {
        self.advise_on_inventions(&mut output);
        let recorder = &mut self.recorder;
        let relayed = relayed.into_iter().map(|(_, call)| call).collect();
        recorder.calls.add(phase, self.stub.take_calls(), relayed, output.events);
        recorder.observation.diagnostics.extend(output.diagnostics);
        recorder.has_folded_warnings |= output.has_folded_warnings;
        recorder.instances = None;
        if !output.succeeded {
            recorder.observation.failed.get_or_insert_with(|| output.command.to_owned());
        }
        output.succeeded
    }

    fn take_recording(&mut self) -> Recording {
        let Recorder { mut observation, calls, planned, has_folded_warnings, .. } =
            std::mem::replace(&mut self.recorder, Recorder::start());
        observation.calls = calls.calls();
        // Without a journal, only the taint shows that a create which failed has made its object.
        for call in observation.calls.iter_mut().filter(|call| call.witness == Witness::Engine) {
            call.took_effect |= call.failed
                && call.operation == Operation::Create
                && observation.tainted.contains(&call.address);
        }
        observation.diagnostics.sort_by(|a, b| {
            (a.severity, &a.place, &a.address).cmp(&(b.severity, &b.place, &b.address))
        });
        let mut recording = Recording {
            engine: self.workspace.engine.id.clone(),
            observation,
            plan: None,
            before: BTreeMap::new(),
            planned: BTreeMap::new(),
            moves: BTreeSet::new(),
            has_folded_warnings,
        };
        let Some(Planned { plan, observed, doubts, .. }) = planned else { return recording };
        recording.observation.unsure =
            unsure_in((&plan, &observed), &recording.observation.why, &doubts);
        recording.plan = Some(plan);
        recording.observation.drift = observed.drift;
        recording.moves.extend(observed.moves);
        let changes = recording.observation.changes.insert(Vec::new());
        for object in observed.objects {
            recording.before.entry(object.change.address.clone()).or_insert(object.before);
            recording.planned.entry(object.change.address.clone()).or_insert(object.after);
            changes.push(object.change);
        }
        recording
    }
}
