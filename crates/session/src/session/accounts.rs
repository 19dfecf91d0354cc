//! Accounts for the edits between the applied setup and a plan of the loaded one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tfprobe_analysis::{
    Account, MadeUpOutputs, MadeUpValues, OtherValues, PlannedSide, Reachability, Sources,
    SwitchedOff,
};
use tfprobe_config::load::ModuleFiles;
use tfprobe_model::plan::Plan;
use tfprobe_model::{Address, AttributePath, PathStep, Value};
use tfprobe_simulator::{Cloud, Outputs, Upstream};
use tfprobe_system::error::{Error, Result};

use super::Session;
use crate::configuration::NAMESPACE_OVERRIDE;
use crate::setup::Setup;
use crate::simulation::OVERRIDE_FILE;

/// These really apply, but draw from so few values that two results can be alike by chance.
const DRAWN_FROM_FEW: [&str; 2] = ["random_integer", "random_shuffle"];

/// A root module on disk, with the modules that it calls.
pub(super) struct SourceFolder {
    pub root: PathBuf,
    pub modules: ModuleFiles,
}

impl SourceFolder {
    pub fn at(root: PathBuf) -> Result<Self> {
        // The user cannot open a line in a file of ours.
        let modules = ModuleFiles::in_folder(&root)
            .map_err(Error::new)?
            .without_file(NAMESPACE_OVERRIDE)
            .without_file(OVERRIDE_FILE);
        Ok(Self { root, modules })
    }

    pub fn sources(&self) -> Sources<'_> {
        Sources { folder: &self.root, modules: &self.modules }
    }
}

impl Session<'_> {
    /// Has every later plan account for its edits, also where nothing is simulated.
    /// Unless `is_workspace_chosen`, the answer has to hold in any workspace.
    pub fn account_for_edits(&mut self, is_workspace_chosen: bool) {
        self.accounting =
            Accounting { is_asked_for: true, is_workspace_open: !is_workspace_chosen };
    }

    /// Returns the applied source with the plan that was applied, if there was one.
    fn applied_side(&self, loaded: &Setup) -> Result<Option<(SourceFolder, &Plan)>> {
        let Some((applied, plan)) = self.applied.as_ref().zip(self.applied_plan()) else {
            return Ok(None);
        };
        Ok(Some((SourceFolder::at(applied.root(&self.workspace, loaded)?)?, plan)))
    }

    /// Returns `None` if nothing has been applied, or if nothing could be open and nobody has asked.
    /// `invented` are the root variables whose real values are open.
    pub(super) fn account(
        &self,
        loaded: &Setup,
        plan: &Plan,
        invented: &BTreeMap<String, Value>,
    ) -> Result<Option<Account>> {
        let is_edited = self.applied.as_ref().is_some_and(|applied| {
            !applied.has_source_of(loaded) || applied.setup.variables != loaded.variables
        });
        if !is_edited || !self.accounting.is_asked_for && !self.has_simulated_providers() {
            return Ok(None);
        }
        let Some((old, old_plan)) = self.applied_side(loaded)? else { return Ok(None) };
        let new = SourceFolder::at(self.workspace.root())?;
        let old = PlannedSide { plan: old_plan, sources: &old.sources() };
        let new = PlannedSide { plan, sources: &new.sources() };
        Ok(Some(
            self.with_made_up_values(invented, |made_up| {
                tfprobe_analysis::account(old, new, made_up)
            }),
        ))
    }

    /// Returns the root's outputs as the state has them. `plan` is one of the loaded setup from that state.
    pub fn outputs(&self, plan: &Plan) -> Result<Outputs> {
        let typed = |(name, value): (&String, &Value)| {
            let converted = self.state.output_types.get(name).and_then(|ty| value.convert(ty).ok());
            (name.clone(), converted.as_ref().unwrap_or(value).unmarked_deeply())
        };
        let source = SourceFolder::at(self.workspace.root())?;
        let side = PlannedSide { plan, sources: &source.sources() };
        let MadeUpOutputs { mut paths, untraced, identities } = self
            .with_made_up_values(&self.invented_variables(), |made_up| {
                tfprobe_analysis::made_up_outputs(side, made_up)
            });
        paths.extend(untraced.into_iter().filter(|_| self.has_simulated_providers()));
        Ok(Outputs {
            values: self.state.outputs.iter().map(typed).collect(),
            made_up: paths,
            identities,
            objects: self.cloud().map(Cloud::living_objects).unwrap_or_default(),
        })
    }

    fn with_made_up_values<T>(
        &self,
        variables: &BTreeMap<String, Value>,
        work: impl FnOnce(MadeUpValues) -> T,
    ) -> T {
        let paths = |address: &Address, object: &Value| {
            if DRAWN_FROM_FEW.contains(&address.type_name()) {
                return vec![AttributePath(vec![PathStep::Key("result".to_owned())])];
            }
            let of = |cloud: &Cloud| {
                cloud.made_up_paths(!address.is_managed(), address.type_name(), object)
            };
            self.cloud().map(of).unwrap_or_default()
        };
        let workspace = self.workspace.name.to_string();
        work(MadeUpValues {
            upstream: self.needs.upstream.as_ref().map(Upstream::texts).as_ref(),
            paths: &paths,
            variables: Some(variables),
            assumed: &self.cloud().map(|cloud| cloud.assumed()).unwrap_or_default(),
            workspace: Some(&*workspace).filter(|_| !self.accounting.is_workspace_open),
        })
    }

    /// Says of each block how a caller of the applied source could switch it on. `plan` is of the
    /// loaded setup. The inputs are those of a module that the root calls if `is_called`.
    pub fn reachability(
        &self,
        plan: &Plan,
        blocks: &[SwitchedOff],
        is_called: bool,
        other_values: OtherValues,
    ) -> Result<Vec<Reachability>> {
        let loaded = self.loaded.as_ref().filter(|_| !blocks.is_empty());
        let Some((old, old_plan)) =
            loaded.map(|loaded| self.applied_side(loaded)).transpose()?.flatten()
        else {
            return Ok(vec![Reachability::NotFound; blocks.len()]);
        };
        let old = PlannedSide { plan: old_plan, sources: &old.sources() };
        Ok(tfprobe_analysis::reachability((old, plan), blocks, is_called, other_values))
    }

    /// The plan that made the state, if one did.
    pub fn applied_plan(&self) -> Option<&Arc<Plan>> {
        self.applied.as_ref()?.plan.as_ref()
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Accounting {
    is_asked_for: bool,
    is_workspace_open: bool,
}
