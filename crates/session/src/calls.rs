//! Puts addresses to the providers' journals, and merges them with the engine's own account.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use tfprobe_model::state::StateFile;
use tfprobe_model::{Address, FaultKind, Value, Word};
use tfprobe_plugin as plugin;
use tfprobe_results::{Call, Operation, Phase, Witness};

use crate::Fault;
use crate::attribution::{Attribution, KnownStates, Unnamed, attribute};
use crate::engine::{ReportedCall, StateCommand};
use crate::observed_plan::ObservedPlan;
use crate::providers::{ProviderTable, Serving};

pub struct CallLog {
    /// The stub's calls. No two of its objects share an id, so that tells whose each call is.
    pub journal: Vec<(Phase, plugin::Call)>,
    /// The calls whose object has to be found from their content and their time.
    pub unnamed: Vec<(Phase, plugin::Call)>,
    /// The calls of an `import` command, which is about one object.
    of_imports: Vec<(Address, plugin::Call)>,
    importing: Option<Address>,
    events: Vec<(Phase, ReportedCall)>,
    /// The address of each of the stub's objects, by its type and its id.
    addresses: BTreeMap<(String, String), Address>,
    /// The managed instances with an id that a plan or a state gives to the stub.
    stub_instances: BTreeSet<Address>,
    /// The instances whose provider keeps no journal.
    unjournalled: BTreeSet<Address>,
    states: KnownStates,
    planned_imports: BTreeSet<Address>,
    pub faults: Vec<FiredFault>,
    started: SystemTime,
}

pub struct FiredFault {
    pub phase: Phase,
    pub fault: Fault,
    pub fired: plugin::Fired,
}

pub fn operation(asked: plugin::Operation) -> Operation {
    match asked {
        plugin::Operation::Create => Operation::Create,
        plugin::Operation::Read => Operation::Read,
        plugin::Operation::Update => Operation::Update,
        plugin::Operation::Delete => Operation::Delete,
        plugin::Operation::Import => Operation::Import,
    }
}

fn unnamed(call: &plugin::Call) -> Unnamed<'_> {
    Unnamed {
        operation: operation(call.operation),
        type_name: &call.type_name,
        is_data_source: call.is_data_source,
        states: [&call.before, &call.after],
        started: call.started,
        finished: call.finished,
        succeeded: call.succeeded,
        took_effect: call.took_effect(),
    }
}

/// Whether the stub's journal names this state's object by its id.
pub fn has_id(state: &Value) -> bool {
    state.get("id").and_then(Value::as_str).is_some_and(|id| !id.is_empty())
}

impl CallLog {
    pub fn start() -> Self {
        Self {
            journal: Vec::new(),
            unnamed: Vec::new(),
            of_imports: Vec::new(),
            importing: None,
            events: Vec::new(),
            addresses: BTreeMap::new(),
            stub_instances: BTreeSet::new(),
            unjournalled: BTreeSet::new(),
            states: KnownStates::new(),
            planned_imports: BTreeSet::new(),
            faults: Vec::new(),
            started: SystemTime::now(),
        }
    }

    /// The next calls that are added are this command's.
    pub fn expect(&mut self, command: &StateCommand) {
        if let StateCommand::Import(address, _) = command {
            self.importing = Some(address.clone());
        }
    }

    /// Adds what one command gave: the stub's calls, those of other providers, and its events.
    pub fn add(
        &mut self,
        phase: Phase,
        of_stub: Vec<plugin::Call>,
        mut others: Vec<plugin::Call>,
        events: Vec<ReportedCall>,
    ) {
        for call in of_stub {
            if call.id.is_empty() && !call.is_data_source {
                others.push(call);
            } else {
                self.journal.push((phase, call));
            }
        }
        let importing = self.importing.take();
        for call in others {
            let is_its = |it: &&Address| !call.is_data_source && it.type_name() == call.type_name;
            match importing.as_ref().filter(is_its) {
                Some(address) => self.of_imports.push((address.clone(), call)),
                None => self.unnamed.push((phase, call)),
            }
        }
        self.events.extend(events.into_iter().map(|event| (phase, event)));
    }

    pub fn learn_state(&mut self, state: &StateFile, table: &ProviderTable) {
        for instance in state.instances.iter().chain(&state.reads) {
            let serving = table.serving(instance.provider.as_ref());
            self.learn(&instance.attributes, &instance.address, serving);
        }
    }

    pub fn learn_plan(&mut self, plan: &ObservedPlan, table: &ProviderTable) {
        for object in &plan.objects {
            let address = &object.change.address;
            // A plan names no provider for a data source that it has already read.
            let serving = object.provider.as_ref().map(|source| table.serving(Some(source)));
            self.learn(&object.before, address, serving.unwrap_or(Serving::Relayed));
            self.planned_imports.extend(object.change.imported.then(|| address.clone()));
        }
    }

    /// A later address wins, so that a moved object goes by its new one.
    fn learn(&mut self, state: &Value, address: &Address, serving: Serving) {
        if serving == Serving::Stub && address.is_managed() && has_id(state) {
            let id = state.get("id").and_then(Value::as_str).unwrap_or_default();
            self.addresses.insert((address.type_name().to_owned(), id.to_owned()), address.clone());
            self.stub_instances.insert(address.clone());
        } else if !serving.is_journalled() {
            self.unjournalled.insert(address.clone());
        } else if !state.is_null() {
            self.states.entry(address.clone()).or_default().push(state.clone());
        }
    }

    fn micros(&self, time: SystemTime) -> u64 {
        time.duration_since(self.started).unwrap_or_default().as_micros() as u64
    }

    fn journalled(&self, phase: Phase, address: &Address, call: &plugin::Call) -> Call {
        Call {
            operation: operation(call.operation),
            address: address.clone(),
            phase,
            witness: Witness::Journal,
            start: self.micros(call.started),
            end: self.micros(call.finished),
            failed: !call.succeeded,
            took_effect: !call.succeeded && call.took_effect(),
            fault: None,
        }
    }

    fn address_of(&self, call: &plugin::Call) -> Option<&Address> {
        self.addresses.get(&(call.type_name.clone(), call.id.clone()))
    }

    /// Puts each fault's own account in place of what the others say of its call.
    fn mark_faults(&self, calls: &mut Vec<Call>) {
        for FiredFault { phase, fault, fired } in &self.faults {
            let (start, end) = (self.micros(fired.started), self.micros(fired.finished));
            let is_it = |call: &Call| {
                (call.phase, call.operation, &call.address) == (*phase, fault.on, &fault.address)
                    && call.start <= end
                    && start <= call.end
            };
            let seen = calls.iter().position(is_it).map(|position| calls.remove(position));
            let is_done = fired.is_done
                || seen.is_some_and(|call| call.took_effect && fault.with != FaultKind::Error);
            let failed = fault.with != FaultKind::Interrupt || !fired.is_done;
            calls.push(Call {
                operation: fault.on,
                address: fault.address.clone(),
                phase: *phase,
                witness: Witness::Journal,
                start,
                end,
                failed,
                took_effect: failed && is_done,
                fault: Some(fault.with),
            });
        }
    }

    /// Every call that can be given an address, in the order in which they began.
    pub fn calls(&self) -> Vec<Call> {
        let mut calls = Vec::new();
        for (phase, call) in self.journal.iter().filter(|it| !it.1.is_data_source) {
            calls.extend(
                self.address_of(call).map(|address| self.journalled(*phase, address, call)),
            );
        }
        let by_id: BTreeSet<_> =
            calls.iter().map(|call| (call.phase, call.operation, call.address.clone())).collect();
        for phase in Phase::ALL {
            let events = self.events.iter().filter(|it| it.0 == *phase).map(|it| &it.1);
            let events = events.filter(|event| {
                let is_surely_known = self.stub_instances.contains(&event.address)
                    && event.succeeded
                    && event.operation != Operation::Create;
                !(is_surely_known
                    || by_id.contains(&(*phase, event.operation, event.address.clone())))
            });
            calls.extend(self.of_phase(*phase, events.collect()));
        }
        let imports = self.of_imports.iter();
        calls.extend(imports.map(|(address, call)| self.journalled(Phase::State, address, call)));
        self.mark_faults(&mut calls);
        calls.sort_by_key(|call| call.start);
        calls
    }

    /// The calls behind these events, and those of the phase that the engine does not report.
    fn of_phase(&self, phase: Phase, events: Vec<&ReportedCall>) -> Vec<Call> {
        // The id of a stub's object tells nothing if no state has ever had it.
        let lacks_an_address = |call: &plugin::Call| {
            call.is_data_source || call.created.is_some() && self.address_of(call).is_none()
        };
        let of_stub = self.journal.iter().filter(|(_, call)| lacks_an_address(call));
        let journal = self.unnamed.iter().chain(of_stub).filter(|it| it.0 == phase);
        let journal = Vec::from_iter(journal.map(|it| &it.1));
        let (unseen, events): (Vec<_>, Vec<_>) =
            events.into_iter().partition(|it| self.unjournalled.contains(&it.address));
        let contents = Vec::from_iter(journal.iter().map(|call| unnamed(call)));
        let (found, spare) = attribute(&events, &contents, &self.states);

        let mut calls = Vec::new();
        let unseen = unseen.iter().map(|event| (event, Attribution::Unsure));
        for (event, found) in events.iter().zip(found).chain(unseen) {
            let took_effect = matches!(found, Attribution::Call { took_effect: true, .. });
            let (witness, started, finished) = match found {
                Attribution::Call { started, finished, .. } => {
                    (Witness::Journal, started, finished)
                }
                Attribution::NoCall if event.is_cut_off => continue,
                // The engine also reports an update that only changes what is marked as sensitive.
                Attribution::NoCall if event.succeeded && event.operation == Operation::Update => {
                    continue;
                }
                Attribution::NoCall | Attribution::Unsure => {
                    (Witness::Engine, event.started, event.finished)
                }
            };
            calls.push(Call {
                operation: event.operation,
                address: event.address.clone(),
                phase,
                witness,
                start: self.micros(started),
                end: self.micros(finished),
                failed: !event.succeeded,
                took_effect: took_effect && !event.succeeded,
                fault: None,
            });
        }

        // The engine reports no import, and no end of a refresh that fails.
        let reported = BTreeSet::from_iter(events.iter().map(|it| &it.address));
        for at in spare.into_iter().filter(|_| phase == Phase::Plan) {
            let address = match (contents[at].operation, contents[at].succeeded) {
                (Operation::Import, _) | (Operation::Read, true) => {
                    contents[at].only_fit(self.planned_imports.iter(), &self.states)
                }
                (Operation::Read, false) => {
                    let unreported = self.states.keys().filter(|it| !reported.contains(it));
                    contents[at].only_fit(unreported, &self.states)
                }
                _ => None,
            };
            calls.extend(address.map(|address| self.journalled(phase, address, journal[at])));
        }
        calls
    }
}
