//! Plans an object in its provider's place, where that cannot work without its service.
//!
//! The old side of a user's code is taken to have worked, so a provider's error about it is the
//! simulation's fault. The object is then kept as it is written, and any change to it is in doubt.

use prost::Message;
use tfprobe_model::Value;
use tfprobe_plugin::codec::json;
use tfprobe_plugin::messages::{
    ChangeMessage, DiagnosticMessage, LegacyPlanFields, PlanResponse, StateResponse, UpgradeRequest,
};
use tfprobe_plugin::{Bytes, CallResult, lock};

use crate::cloud::{Cloud, Phase};
use crate::connection::encoded;
use crate::doubts::{Concern, Doubt, Doubts};
use crate::record::Record;
use crate::schemas::{Mode, TypeSchema};
use crate::session::{Session, failed_to_connect};
use crate::simulator::SimulatedProvider;
use crate::values::{map_leaves, slot, text};

/// Returns the first line of the first error.
pub fn first_error(diagnostics: &[DiagnosticMessage]) -> String {
    let error = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    error.and_then(|error| error.summary.lines().next()).unwrap_or_default().to_owned()
}

impl Cloud {
    /// Whether these errors are the simulation's fault. On the new side they are only if the old
    /// side had the same `kind` of trouble, or if the provider wanted its service.
    pub(super) fn excuses(&self, kind: String, diagnostics: &[DiagnosticMessage]) -> bool {
        let mut excused = lock(&self.excused);
        match self.phase() {
            Phase::Scenario => false,
            Phase::OldSide => {
                excused.insert(kind);
                true
            }
            Phase::NewSide => excused.contains(&kind) || failed_to_connect(diagnostics),
        }
    }
}

impl Session {
    /// Plans the object just as it is written, and raises a doubt. `cause` is why the provider's own
    /// plan is not used.
    pub fn plan_in_its_place(
        &self,
        schema: &TypeSchema,
        change: &ChangeMessage,
        (mut record, cause): (Record, String),
        doubts: &Doubts,
    ) -> CallResult {
        let (prior, proposed) =
            (schema.decode(&change.prior_state)?, schema.decode(&change.next_state)?);
        let planned = match prior.is_null() {
            true => map_leaves(&proposed, &mut |path, leaf| {
                let slot = slot(&schema.block, path);
                let is_open = !path.is_empty()
                    && leaf.is_null()
                    && slot.presence.is_computed()
                    && !slot.is_block;
                if is_open { Value::unknown(leaf.ty()) } else { leaf.clone() }
            }),
            false => proposed,
        };
        if !planned.is_null() {
            let config = schema.decode(&change.config)?;
            let is_edited =
                prior.is_null() || config.has_unknown() || record.differs_from(&config, &prior);
            let reason = format!("its provider cannot plan it without the service ({cause})");
            let (concern, reason) = match is_edited {
                true => (Concern::Replacement, format!("an edit reaches it, and {reason}")),
                false => (Concern::SetAside, reason),
            };
            let id = text(&prior, "id").unwrap_or_default().to_owned();
            doubts.add(Doubt {
                type_name: schema.name.clone(),
                id,
                prior: prior.clone(),
                reason,
                concern,
            });
        }
        record.unplannable = Some(cause);
        let private = Record::from_private(&change.private).1;
        let answer = PlanResponse {
            planned_state: schema.encode(&planned)?,
            planned_private: record.to_private(&private),
            ..Default::default()
        };
        Ok([answer.encode_to_vec(), LegacyPlanFields { legacy_type_system: true }.encode_to_vec()]
            .concat()
            .into())
    }
}

/// Reads a stored object as it is, where the provider would ask its service how to.
pub fn read_without_upgrade(provider: &SimulatedProvider, request: Bytes) -> Option<CallResult> {
    let UpgradeRequest { type_name, version, raw_state } = Message::decode(request).ok()?;
    let schema = provider.schemas.of(Mode::Managed, &type_name).ok()?;
    if provider.cloud.phase() == Phase::Scenario
        || provider.schemas.wire.resource(&type_name).ok()?.version != version
    {
        return None;
    }
    let state = schema.encode(&json::decode(&raw_state?.json, &schema.ty).ok()?).ok()?;
    Some(encoded(&StateResponse { state, diagnostics: Vec::new() }))
}
