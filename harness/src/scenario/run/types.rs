//! Finds the types of a step's values, which tell a set from a list and a typo from an absent part.

use std::collections::BTreeMap;

use tfprobe_model::schema::ProviderSchema;
use tfprobe_model::state::stored_type;
use tfprobe_model::{Action, Address, ProviderSource, Type};
use tfprobe_results::StepCommand;
use tfprobe_session::Session;
use tfprobe_system::error::Result;

use crate::scenario::Step;
use crate::scenario::judge::{StepObservation, needs_schemas};

type Schemas = BTreeMap<ProviderSource, ProviderSchema>;

/// A plan names no provider for a data source that it has already read, so any may have it.
fn schema_type(schemas: &Schemas, address: &Address, provider: Option<&ProviderSource>) -> Type {
    let mut candidates =
        schemas.iter().filter(|(source, _)| provider.is_none_or(|it| it == *source));
    let found = candidates.find_map(|(_, schema)| match address.is_managed() {
        true => schema.resources.get(address.type_name()),
        false => schema.data_sources.get(address.type_name()),
    });
    found.map_or(Type::Dynamic, |schema| schema.block.implied_type())
}

/// Schemas can be very large, so the engine is asked for them only if a check turns on one.
pub(super) fn find_types(session: &Session, step: &Step, seen: &mut StepObservation) -> Result<()> {
    seen.values.output_types = session.state().output_types.clone();
    if !needs_schemas(step, seen) {
        return Ok(());
    }
    let printed = session.workspace.show_schemas()?;
    let has_failed = seen.observation.failed.is_some();
    // What made the step fail may also keep the engine from loading its providers.
    if has_failed && !printed.succeeded {
        return Ok(());
    }
    let state = session.state();
    let schemas = printed.or_error()?.shown_schemas()?;

    let values = &mut seen.values;
    for instance in state.instances.iter().chain(&state.reads).filter(|it| !it.deposed) {
        let schema = schema_type(&schemas, &instance.address, instance.provider.as_ref());
        values
            .state_types
            .insert(instance.address.clone(), stored_type(&schema, &instance.attributes));
    }
    let changes = seen.plan.iter().flat_map(|plan| &plan.resource_changes);
    let changes: BTreeMap<_, _> =
        changes.filter(|it| it.deposed.is_none()).map(|it| (&it.address, it)).collect();
    let was_applied = step.command != StepCommand::Plan && !has_failed;
    for address in values.planned.keys() {
        let change = changes.get(address);
        // A plan does not give the type of a dynamic value. The state does, if it holds the same object.
        let is_stored = was_applied || change.is_some_and(|it| it.change.action == Action::NoOp);
        let ty =
            values.state_types.get(address).filter(|_| is_stored).cloned().unwrap_or_else(|| {
                schema_type(&schemas, address, change.and_then(|it| it.provider.as_ref()))
            });
        values.planned_types.insert(address.clone(), ty);
    }
    Ok(())
}
