//! Puts addresses to the stub's journal, and merges it with the engine's account of other providers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use tfprobe_model::Address;
use tfprobe_model::state::StateFile;
use tfprobe_provider_stub as stub;

use super::observed_plan::ObservedPlan;
use crate::engine::ReportedCall;
use crate::providers::{ProviderTable, Serving};
use crate::results::{Call, Operation, Phase, Witness};

pub(super) struct CallLog {
    pub journal: Vec<(Phase, stub::Call)>,
    events: Vec<(Phase, ReportedCall)>,
    /// The address of each of the stub's objects, by its id.
    addresses: BTreeMap<String, Address>,
    /// The managed instances that a plan or a state gives to the stub.
    stub_instances: BTreeSet<Address>,
    started: SystemTime,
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
            stub_instances: BTreeSet::new(),
            started: SystemTime::now(),
        }
    }

    pub fn add(&mut self, phase: Phase, journal: Vec<stub::Call>, events: Vec<ReportedCall>) {
        self.journal.extend(journal.into_iter().map(|call| (phase, call)));
        self.events.extend(events.into_iter().map(|event| (phase, event)));
    }

    pub fn learn_state(&mut self, state: &StateFile, table: &ProviderTable) {
        for instance in &state.instances {
            self.learn(instance.id(), &instance.address, table.serving(instance.provider.as_ref()));
        }
    }

    pub fn learn_plan(&mut self, plan: &ObservedPlan, table: &ProviderTable) {
        for object in &plan.objects {
            let serving = table.serving(object.provider.as_ref());
            self.learn(object.old_id(), &object.change.address, serving);
        }
    }

    /// A later address wins, so that a moved object goes by its new one.
    fn learn(&mut self, id: Option<&str>, address: &Address, serving: Serving) {
        if serving == Serving::Stub && address.is_managed() {
            self.addresses.extend(id.map(|id| (id.to_owned(), address.clone())));
            self.stub_instances.insert(address.clone());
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
            let is_ours = self.stub_instances.contains(&address) && succeeded;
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
