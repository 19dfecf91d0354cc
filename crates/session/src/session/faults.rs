//! Makes the provider call for one address go wrong.
//!
//! The protocol has no addresses. A call is recognised by its content where the plan shows that no
//! other object has the same. Otherwise the engine makes one call at a time, and the call is the one
//! that the engine last announced.

use std::fmt;
use std::sync::Arc;

use tfprobe_model::{Action, Address, FaultKind, ProviderSource, Value};
use tfprobe_plugin::{self as plugin, EngineProcess, IncomingCall, Injection};
use tfprobe_results::{Operation, Phase, writes_of};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::process::{RemoteControl, Signalled};

use super::Session;
use crate::attribution::could_be_same;
use crate::calls::{FiredFault, operation};
use crate::engine::{CommandOutput, last_begun};
use crate::observed_plan::{ObservedObject, ObservedPlan};
use crate::providers::Serving;

/// A call that is to go wrong once.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub address: Address,
    pub on: Operation,
    pub with: FaultKind,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fail the {} of {} with {}", self.on, self.address, self.with)
    }
}

/// How the call of a fault is told from others of its type and operation.
enum Recognition {
    /// The plan has no other.
    Alone,
    /// The address's objects, which differ from all others.
    ByContent(Vec<Value>),
    ByAnnouncement,
}

struct Engine(RemoteControl);

impl EngineProcess for Engine {
    fn interrupt(&self) {
        self.0.interrupt();
    }

    fn kill(&self) {
        self.0.kill();
    }
}

impl Fault {
    fn is_planned_for(&self, object: &ObservedObject) -> bool {
        match self.on {
            Operation::Read => object.change.action == Action::Read,
            write => writes_of(object.change.action).contains(&write),
        }
    }

    /// `plan` is the one that is being applied. Returns `None` if the command makes no such call.
    fn recognition(&self, plan: Option<&ObservedPlan>) -> Option<Recognition> {
        let Some(plan) = plan else {
            return (self.on == Operation::Read).then_some(Recognition::ByAnnouncement);
        };
        let (own, rivals): (Vec<_>, Vec<_>) = plan
            .objects
            .iter()
            .filter(|object| object.change.address.type_name() == self.address.type_name())
            .filter(|object| self.is_planned_for(object))
            .partition(|object| object.change.address == self.address);
        let content = |object: &ObservedObject| match self.on {
            Operation::Create | Operation::Read => object.after.clone(),
            _ => object.before.clone(),
        };
        let own = Vec::from_iter(own.into_iter().map(content));
        let is_twin = |rival: Value| own.iter().any(|ours| could_be_same(ours, &rival));
        if own.is_empty() {
            None
        } else if rivals.is_empty() {
            Some(Recognition::Alone)
        } else if rivals.into_iter().map(content).any(is_twin) {
            Some(Recognition::ByAnnouncement)
        } else {
            Some(Recognition::ByContent(own))
        }
    }

    fn armed(&self, recognition: Recognition, engine: RemoteControl) -> plugin::Fault {
        let Self { address, on, with } = self.clone();
        let is_meant = move |call: &IncomingCall| {
            let is_of_its_kind = operation(call.operation) == on
                && call.type_name == address.type_name()
                && call.is_data_source != address.is_managed();
            is_of_its_kind
                && match &recognition {
                    Recognition::Alone => true,
                    Recognition::ByContent(own) => {
                        let object = (call.object)();
                        own.iter().any(|ours| could_be_same(ours, &object))
                    }
                    Recognition::ByAnnouncement => last_begun(&engine.stdout_tail())
                        .is_some_and(|begun| begun.0 == on && begun.1 == address),
                }
        };
        plugin::Fault { kind: with, is_meant: Box::new(is_meant) }
    }
}

/// The faults of a command that is about to run.
pub(super) struct ArmedFaults {
    faults: Vec<Fault>,
    injection: Arc<Injection>,
}

impl Session<'_> {
    /// Has these calls go wrong in the plan and the apply that follow in this observation.
    pub fn inject(&mut self, faults: &[Fault]) {
        self.recorder.unfired = faults.to_vec();
    }

    /// Whether the calls for this object of the saved plan pass through tfprobe, and so can fail.
    pub fn can_inject_into(&self, provider: Option<&ProviderSource>) -> bool {
        self.provider_table.serving(provider).is_journalled()
    }

    /// Refuses an observation in which a fault met no call, since that would show nothing.
    pub fn check_faults_fired(&self) -> Result<()> {
        let Some(Fault { address, on, .. }) = self.recorder.unfired.first() else { return Ok(()) };
        let objects = self.recorder.planned.iter().flat_map(|planned| &planned.observed.objects);
        let object = objects.clone().find(|object| object.change.address == *address);
        let never = |why: &str| {
            Error::new(format!("the fault on the {on} of {address} never fired: {why}"))
        };
        let failure = self.recorder.observation.failure();
        Err(match (object, failure) {
            (Some(ObservedObject { provider: Some(provider), .. }), _)
                if provider.is_built_in() =>
            {
                never("the engine makes that call to itself")
                    .help("use a stub_resource or a null_resource")
            }
            (Some(ObservedObject { provider: Some(provider), .. }), _)
                if self.provider_table.serving(Some(provider)) == Serving::Direct =>
            {
                never("with --no-relay, tfprobe does not see its provider's calls")
            }
            (Some(object), _) if on.writes() && !writes_of(object.change.action).contains(on) => {
                never(&format!("its action in the plan is {}", object.change.action))
            }
            (None, _) if self.recorder.planned.is_some() => never("the plan has no such instance")
                .suggest(
                    &address.to_string(),
                    objects.map(|object| object.change.address.to_string()),
                ),
            (_, Some(failure)) => never(&format!("before that call, {failure}")),
            (_, None) => never("the engine made no such call"),
        })
    }

    /// Readies the faults that the plan, or else the apply, can set off.
    pub(super) fn arm_faults(&mut self, phase: Phase) -> Option<ArmedFaults> {
        let planned = self.recorder.planned.as_ref().filter(|_| phase == Phase::Apply);
        let engine = &self.workspace.control;
        let mut faults = Vec::new();
        let mut armed = Vec::new();
        for fault in &self.recorder.unfired {
            let Some(recognition) = fault.recognition(planned.map(|planned| &planned.observed))
            else {
                continue;
            };
            self.workspace.is_serial |= matches!(recognition, Recognition::ByAnnouncement);
            armed.push(fault.armed(recognition, engine.clone()));
            faults.push(fault.clone());
        }
        if faults.is_empty() {
            return None;
        }
        let injection = Injection::new(armed, Engine(engine.clone()));
        self.stub.inject(Some(injection.clone()));
        self.providers.served.inject(Some(&injection));
        Some(ArmedFaults { faults, injection })
    }

    /// Notes which faults the command has set off. `output` is `None` if it ended in an error.
    pub(super) fn disarm_faults(
        &mut self,
        armed: Option<ArmedFaults>,
        phase: Phase,
        output: Option<&CommandOutput>,
    ) -> Result<()> {
        let Some(ArmedFaults { faults, injection }) = armed else { return Ok(()) };
        self.stub.inject(None);
        self.providers.served.inject(None);
        self.workspace.is_serial = false;
        let Some(output) = output else { return Ok(()) };
        if output.signalled == Some(Signalled::Killed) {
            self.after_kill(phase);
        }
        for (fault, fired) in faults.into_iter().zip(injection.fired()) {
            let Some(fired) = fired else { continue };
            let Fault { address, on, .. } = &fault;
            let has_failed = output.events.iter().any(|event| {
                event.address == *address && event.operation == *on && !event.succeeded
            });
            if on.writes() && output.signalled.is_none() && !has_failed {
                bail!("the fault on the {on} of {address} met the call for another object");
            }
            self.recorder.unfired.retain(|other| *other != fault);
            self.recorder.calls.faults.push(FiredFault { phase, fault, fired });
        }
        Ok(())
    }

    /// The operating system has released the lock of a local state, so only its note is left.
    fn after_kill(&mut self, phase: Phase) {
        let _ = std::fs::remove_file(self.workspace.lock_note());
        let has_unseen_calls = self.provider_table.served(Serving::Direct).next().is_some()
            || self.ownership.has_provisioners;
        self.ownership.is_incomplete |=
            phase == Phase::Apply && has_unseen_calls && self.simulation.is_none();
    }
}
