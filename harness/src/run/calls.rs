//! Puts addresses to the stub's journal, and merges it with the engine's account of other providers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use tfprobe_model::Address;
use tfprobe_model::state::StateFile;
use tfprobe_provider_stub as stub;

use super::observed_plan::ObservedPlan;
use crate::engine::ReportedCall;
use crate::results::{Call, Operation, Phase, Witness};

pub(super) struct CallLog {
    pub journal: Vec<(Phase, stub::Call)>,
    events: Vec<(Phase, ReportedCall)>,
    addresses: BTreeMap<String, Address>,
    started: SystemTime,
}

pub(super) fn is_stub(address: &Address) -> bool {
    matches!(address.type_name(), "stub_resource" | "stub_object" | "stub_wait" | "stub_lookup")
}

pub(super) fn operation(call: &stub::Call) -> Operation {
    match call.operation {
        stub::Operation::Create => Operation::Create,
        stub::Operation::Read => Operation::Read,
        stub::Operation::Update => Operation::Update,
        stub::Operation::Delete => Operation::Delete,
        stub::Operation::Import => Operation::Import,
    }
}

impl CallLog {
    pub fn start() -> Self {
        Self {
            journal: Vec::new(),
            events: Vec::new(),
            addresses: BTreeMap::new(),
            started: SystemTime::now(),
        }
    }

    pub fn add(&mut self, phase: Phase, journal: Vec<stub::Call>, events: Vec<ReportedCall>) {
        self.journal.extend(journal.into_iter().map(|call| (phase, call)));
        self.events.extend(events.into_iter().map(|event| (phase, event)));
    }

    pub fn learn_state(&mut self, state: &StateFile) {
        state.instances.iter().for_each(|instance| self.learn(instance.id(), &instance.address));
    }

    pub fn learn_plan(&mut self, plan: &ObservedPlan) {
        plan.objects.iter().for_each(|object| self.learn(object.old_id(), &object.change.address));
    }

    /// A later address wins, so that a moved object goes by its new one.
    fn learn(&mut self, id: Option<&str>, address: &Address) {
        if let Some(id) = id.filter(|_| is_stub(address) && address.is_managed()) {
            self.addresses.insert(id.to_owned(), address.clone());
        }
    }

    pub fn finish(self) -> Vec<Call> {
        let since = |time: SystemTime| {
            time.duration_since(self.started).unwrap_or_default().as_micros() as u64
        };
        let mut calls = Vec::new();
        for (phase, call) in &self.journal {
            calls.extend(self.addresses.get(&call.id).map(|address| Call {
                operation: operation(call),
                address: address.clone(),
                phase: *phase,
                witness: Witness::Journal,
                start: since(call.started),
                end: since(call.finished),
                failed: !call.succeeded,
            }));
        }
        // The journal cannot name a data source, or an object that never reached the state.
        let journalled: BTreeSet<_> =
            calls.iter().map(|call| (call.phase, call.operation, call.address.clone())).collect();
        for (phase, ReportedCall { operation, address, started, finished, succeeded }) in
            self.events
        {
            let is_ours = is_stub(&address) && address.is_managed() && succeeded;
            if !is_ours && !journalled.contains(&(phase, operation, address.clone())) {
                let (start, end) = (since(started), since(finished));
                calls.push(Call {
                    operation,
                    address,
                    phase,
                    witness: Witness::Engine,
                    start,
                    end,
                    failed: !succeeded,
                });
            }
        }
        calls.sort_by_key(|call| call.start);
        calls
    }
}
