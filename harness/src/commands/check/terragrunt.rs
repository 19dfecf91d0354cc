//! Has Terragrunt evaluate a unit, with the outputs of its dependencies or with placeholders for them.

use tfprobe_model::{Constraint, Value};
use tfprobe_session::configuration::{OutputsRead, Side, Unit};
use tfprobe_session::{DependencyOutputs, PLACEHOLDER};
use tfprobe_system::error::Result;

use super::links::{DeploymentId, Graph};
use super::runner::{Bench, Supply};

/// Returns what Terragrunt is told of each dependency on one side. `supplies` has an entry for each link.
fn dependency_outputs(
    graph: &Graph,
    id: DeploymentId,
    supplies: &[Option<Supply>],
    side: Side,
) -> DependencyOutputs {
    let mut all = DependencyOutputs::new();
    for (position, link) in
        graph.links[id].iter().enumerate().filter(|(_, link)| link.reader.is_none())
    {
        let path = &graph.deployments[link.upstream].path;
        let outputs = all.entry(path.clone()).or_default();
        match (supplies.get(position).and_then(Option::as_ref), &link.outputs) {
            (Some(supply), _) if side == Side::Commit => {
                outputs.clone_from(&supply.publication.before.values)
            }
            (Some(supply), _) => outputs.clone_from(&supply.publication.after.values),
            (None, OutputsRead::Named(names)) => {
                let placeholder =
                    |name: &String| Value::from(format!("{PLACEHOLDER}{}-{name}", link.upstream));
                outputs.extend(names.iter().map(|name| (name.clone(), placeholder(name))));
            }
            (None, OutputsRead::Any) => {
                outputs.extend([(PLACEHOLDER.to_owned(), PLACEHOLDER.into())])
            }
        }
    }
    all
}

impl Bench<'_> {
    /// Has Terragrunt evaluate one side of a unit. A link without a supply gives placeholders.
    pub fn evaluate(
        &self,
        graph: &Graph,
        id: DeploymentId,
        supplies: &[Option<Supply>],
        side: Side,
    ) -> Result<Unit> {
        let deployment = &graph.deployments[id];
        let outputs = dependency_outputs(graph, id, supplies, side);
        self.lab.evaluate_unit(
            self.survey,
            side,
            &deployment.path,
            &outputs,
            &self.engine_of(deployment, &Constraint::default())?,
        )
    }
}

/// A placeholder fits few types, so a required variable that gets one is left to be invented.
pub fn drop_placeholders(unit: &mut Unit) -> Result<()> {
    let required = unit.configuration()?.required_variables();
    unit.inputs.environment.retain(|name, value| {
        !(required.contains(name) && value.to_string().contains(PLACEHOLDER))
    });
    Ok(())
}
