//! A configured provider. The files beside this one each add the calls of one kind to it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tfprobe_model::Value;
use tfprobe_plugin::messages::DiagnosticMessage;

use crate::draft::Subject;
use crate::process::Process;
use crate::profile::Placement;
use crate::schemas::{Mode, TypeSchema};
use crate::simulator::SimulatedProvider;

pub struct Session {
    pub provider: Arc<SimulatedProvider>,
    pub process: Arc<Process>,
    pub placement: Placement,
    /// Why the provider could not be configured, if it could not. It is then asked nothing that needs that.
    pub failure: Option<String>,
    /// Digests of the lookups that turned out to need the network.
    pub needs_network: Mutex<BTreeSet<String>>,
}

pub fn error(summary: &str, detail: String) -> DiagnosticMessage {
    let (severity, summary) = (DiagnosticMessage::ERROR, summary.to_owned());
    DiagnosticMessage { severity, summary, detail, attribute: None }
}

/// Whether the provider failed to open a connection, in the words of Go's network library. This is
/// all there is to go by when a request never reaches the mock API.
pub fn failed_to_connect(diagnostics: &[DiagnosticMessage]) -> bool {
    const SIGNS: [&str; 5] =
        ["dial tcp", "dial udp", "proxyconnect", "no such host", "request send failed"];
    diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).any(|error| {
        SIGNS.iter().any(|sign| error.summary.contains(sign) || error.detail.contains(sign))
    })
}

impl Session {
    pub fn new(
        provider: Arc<SimulatedProvider>,
        process: Arc<Process>,
        placement: Placement,
        failure: Option<String>,
    ) -> Self {
        Self { provider, process, placement, failure, needs_network: Mutex::default() }
    }

    pub fn subject<'a>(
        &'a self,
        mode: Mode,
        schema: &'a TypeSchema,
        seed: String,
        prior: &'a Value,
    ) -> Subject<'a> {
        let is_data_source = mode != Mode::Managed;
        Subject {
            is_data_source,
            type_name: &schema.name,
            schema: &schema.block,
            placement: &self.placement,
            defaults: self.provider.cloud.defaults(is_data_source, &schema.name),
            shape: self.provider.cloud.shape_of(is_data_source, &schema.name),
            seed,
            prior,
        }
    }
}
