//! Sets one deployment up as an upgrade, with what it reads of the others, and runs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_model::Value;
use tfprobe_results::{Results, ScenarioInfo, Secrets, Verdict};
use tfprobe_session::configuration::{
    Gap, Inputs, Repository, Side, StateAddress, Unit, VariableFlag, relative_path,
};
use tfprobe_session::simulation::Mocks;
use tfprobe_session::{Lab, Needs, PLACEHOLDER, in_parallel};
use tfprobe_simulator::{OutputChange, Publication, Upstream};
use tfprobe_system::error::{Context, Error, Result};

use super::crossing::Crossing;
use super::deployments::{History, Kind};
use super::links::DeploymentId;
use super::runner::{Arrival, Runner, Supply, Tried};
use super::stored::RootReport;
use super::terragrunt::drop_placeholders;
use crate::cases::{Experiment, Finished, Selection};
use crate::cli::input_flags::NamedState;
use crate::commands::guard::Guard;
use crate::commands::upgrade::{
    Deployed, Finding, Upgrade, UpgradeCheck, UpgradeSubject, run_with_further_cases,
};

/// Keeps only one side of each supply, for a root that is tried on that side alone.
fn settled(supplies: Vec<Option<Supply>>, side: Side) -> Vec<Option<Supply>> {
    let settle = |supply: Supply| {
        let Publication { before, after, .. } = &*supply.publication;
        let outputs = if side == Side::Commit { before } else { after };
        Supply { publication: Arc::new(Publication::unchanged(outputs.clone())), ..supply }
    };
    supplies.into_iter().map(|supply| supply.map(settle)).collect()
}

impl Runner<'_> {
    /// A path from the top of the repository, as the user would write it here.
    fn path_from_here(&self, path: &Path) -> Result<PathBuf> {
        let here = Path::new(".").canonicalize().context("cannot open the current folder")?;
        Ok(relative_path(&here, &self.bench.survey.repository().real_top().join(path)))
    }

    /// `root` is the folder of the root module, from which a local state's path starts.
    pub fn upstream(
        &self,
        id: DeploymentId,
        supplies: &[Option<Supply>],
        root: PathBuf,
    ) -> Upstream {
        let given = self.graph.links[id]
            .iter()
            .zip(supplies)
            .filter_map(|(link, supply)| Some((link, &supply.as_ref()?.publication)));
        let states = Vec::from_iter(given.clone().filter_map(|(link, publication)| {
            Some((link.reader.as_ref()?.state.clone(), publication.clone()))
        }));
        let find = move |type_name: &str, arguments: &Value| {
            let read = StateAddress::read_by(type_name, arguments, &root);
            let named = states
                .iter()
                .find(|(state, _)| *state == read)
                .or_else(|| states.iter().find(|(state, _)| state.is_same_as(&read)));
            named.map(|(_, publication)| publication.clone())
        };
        let mut roots = Vec::<Arc<Publication>>::new();
        for (_, publication) in given {
            if !roots.iter().any(|known| Arc::ptr_eq(known, publication)) {
                roots.push(publication.clone());
            }
        }
        let deployment = &self.graph.deployments[id];
        let of_terragrunt = [PLACEHOLDER, Lab::TERRAGRUNT_ACCOUNT]
            .into_iter()
            .filter(|_| deployment.kind == Kind::Unit);
        Upstream {
            reader: deployment.name(),
            roots,
            find: Arc::new(find),
            made_up_texts: of_terragrunt.map(str::to_owned).collect(),
        }
    }

    fn request(&self, id: DeploymentId, mut deployed: Deployed) -> Result<Upgrade> {
        let deployment = &self.graph.deployments[id];
        let settings = &deployment.settings;
        let here = |file: &PathBuf| {
            self.path_from_here(&tfprobe_config::load::normalized(&deployment.path.join(file)))
        };
        let files = settings.var_files.iter().map(|file| here(file).map(VariableFlag::File));
        let values = settings
            .variables
            .clone()
            .into_iter()
            .map(|(name, value)| Ok(VariableFlag::Typed { name, value }));
        let mocks = settings.mocks.iter().map(here).collect::<Result<Vec<_>>>()?;
        deployed.needs.workspace.clone_from(&settings.workspace);
        deployed.needs.mocks =
            (!mocks.is_empty()).then(|| Mocks::read(&mocks).map(Arc::new)).transpose()?;
        let mut allowed = settings.allow.clone();
        // What a changed output does is judged in the roots that read it.
        if matches!(deployment.kind, Kind::Root | Kind::Unit) {
            allowed.push("output.*".parse().map_err(Error::new)?);
        }
        let (subject, examples) = match &deployment.kind {
            Kind::Examples(names) => (UpgradeSubject::Examples, names.clone()),
            _ => (UpgradeSubject::Folder, Vec::new()),
        };
        let upgrade = Upgrade {
            from: self.bench.base.to_owned(),
            folder: self.path_from_here(&deployment.path)?,
            inputs: Inputs::new(files.chain(values).collect::<Result<_>>()?)?,
            state: settings.state.as_ref().map(|file| NamedState::read(here(file)?)).transpose()?,
            allowed,
            guard: Guard { allows_real: false, is_simulated: true },
            subject,
            examples,
            wants_cluster: false,
            is_workspace_chosen: settings.workspace.is_some(),
            deployed,
        };
        Ok((self.amend)(id, upgrade))
    }

    /// Runs each case of a selection in its turn.
    fn run_cases(
        &self,
        id: DeploymentId,
        repository: &Repository,
        selection: &Selection<UpgradeCheck>,
    ) -> Result<Vec<Finished<Finding>>> {
        let required =
            repository.configuration(Side::WorkingTree, None).map(|new| new.required_engine());
        let engines =
            [self.bench.engine_of(&self.graph.deployments[id], &required.unwrap_or_default())?];
        let (jobs, _) = selection.jobs(&engines);
        in_parallel(&jobs, self.bench.jobs, |job| {
            self.in_turn(|| job.run(self.bench.lab).ok_or_else(Error::interrupted))
        })
    }

    fn run_root(
        &self,
        id: DeploymentId,
        repository: Repository,
        supplies: &[Option<Supply>],
        mut deployed: Deployed,
    ) -> Result<(ScenarioInfo, Finished<Finding>)> {
        deployed.needs = Needs {
            upstream: Some(self.upstream(id, supplies, repository.root_folder())),
            ..Needs::default()
        };
        supplies.iter().flatten().for_each(|supply| deployed.secrets.add(supply.secrets.clone()));
        let check = [self.request(id, deployed)?.into_check(repository.clone())?];
        let finished =
            self.run_cases(id, &repository, &Selection::new(&check, &[], None)?)?.swap_remove(0);
        Ok((check[0].info().clone(), finished))
    }

    /// Returns both sides of a deployment, and for a unit what Terragrunt has made of each. With `only`,
    /// both are that side.
    fn sides(
        &self,
        id: DeploymentId,
        supplies: &[Option<Supply>],
        only: Option<Side>,
    ) -> Result<(Repository, Option<[Unit; 2]>)> {
        let deployment = &self.graph.deployments[id];
        let repository = self.bench.survey.repository().at(&deployment.path);
        if deployment.kind != Kind::Unit {
            let repository = match (only, &deployment.history) {
                (Some(side), _) => repository.only(side),
                (None, History::TakesStateOf(folder)) => repository.moved_from(folder),
                (None, _) => repository,
            };
            return Ok((repository, None));
        }
        let evaluate = |side| {
            let mut unit = self.in_turn(|| self.bench.evaluate(self.graph, id, supplies, side))?;
            drop_placeholders(&mut unit).map(|()| unit)
        };
        let old = evaluate(only.unwrap_or(Side::Commit));
        let old = if only.is_none() {
            old.context(format_args!("at {}", self.bench.base))?
        } else {
            old?
        };
        let new = if only.is_some() { old.clone() } else { evaluate(Side::WorkingTree)? };
        Ok((repository.of_unit([&old, &new]), Some([old, new])))
    }

    pub(super) fn apply_for_outputs(&self, id: DeploymentId, side: Side) -> Result<Option<Supply>> {
        let supplies = settled(self.supplies(id)?, side);
        let (repository, units) = self.sides(id, &supplies, Some(side))?;
        let unit_inputs = units.map(|both| both.map(|unit| unit.inputs)).unwrap_or_default();
        let (_, finished) = self.run_root(
            id,
            repository,
            &supplies,
            Deployed { unit_inputs, is_only_read: true, ..Deployed::default() },
        )?;
        Ok(supply_of(finished.finding, finished.secrets))
    }

    /// Returns what the roots upstream leave open for this one.
    fn gaps(&self, id: DeploymentId, arrivals: &[Arrival], units: Option<&[Unit; 2]>) -> Vec<Gap> {
        let reason = "it is not known what becomes of them, so both sides got the old ones";
        let mut gaps = Vec::from_iter(
            self.blockers(id)
                .iter()
                .map(|root| Gap::new(format!("the new outputs of {root}"), reason)),
        );
        for arrival in arrivals.iter().filter(|arrival| arrival.change == OutputChange::MayChange) {
            let differs = arrival.publication.differs(arrival.output);
            // A new value that is read from a remote state is marked as made up, so the plan shows the
            // doubt. One that comes through Terragrunt's inputs has no such mark.
            if !differs || arrival.link.reader.is_none() {
                let subject = format!(
                    "the real output {} of {}",
                    arrival.output,
                    self.graph.deployments[arrival.link.upstream].name()
                );
                gaps.push(Gap {
                    may_cause_losses: differs,
                    ..Gap::new(
                        subject,
                        "it may or may not change. The state of that root would settle it",
                    )
                });
            }
        }
        if units.is_some_and(|[old, new]| old.state != new.state) {
            gaps.push(Gap::new(
                "remote_state",
                "it may now name another state. Both sides were tried with one",
            ));
        }
        gaps
    }

    /// Returns `None` for a unit that turns out to be the same on both sides.
    pub(super) fn try_root(&self, id: DeploymentId, arrivals: &[Arrival]) -> Result<Option<Tried>> {
        let deployment = &self.graph.deployments[id];
        let only = (deployment.history == History::New).then_some(Side::WorkingTree);
        let supplies = self.supplies(id)?;
        let supplies = if only.is_some() { settled(supplies, Side::WorkingTree) } else { supplies };
        let gone = arrivals.iter().find(|arrival| arrival.change == OutputChange::Goes);
        let (repository, units) = match (self.sides(id, &supplies, only), gone) {
            (Err(error), Some(gone)) if error.to_string().contains(gone.output) => {
                let mut report = RootReport::of_error(deployment, &error);
                report.blame_on(self.graph, gone);
                report.note_arrivals(self.graph, arrivals);
                return Ok(Some(Tried { reports: vec![report], ..Tried::default() }));
            }
            (sides, _) => sides?,
        };
        let gaps =
            if only.is_some() { Vec::new() } else { self.gaps(id, arrivals, units.as_ref()) };
        let is_same = || {
            units.as_ref().is_some_and(|[old, new]| self.bench.survey.is_unit_unchanged([old, new]))
        };
        let reads_a_state = arrivals.iter().any(|arrival| arrival.link.reader.is_some());
        if only.is_none()
            && gaps.is_empty()
            && !reads_a_state
            && self.asked_for != Some(id)
            && is_same()
        {
            return Ok(None);
        }
        let unit_inputs = units.map(|both| both.map(|unit| unit.inputs)).unwrap_or_default();
        let deployed = Deployed { unit_inputs: unit_inputs.clone(), gaps, ..Deployed::default() };
        let (info, Finished { mut case, secrets, finding }) =
            self.run_root(id, repository.clone(), &supplies, deployed)?;
        let crossing = Crossing {
            survey: self.bench.survey,
            repository: &repository,
            graph: self.graph,
            deployment,
            arrivals,
            unit_inputs: &unit_inputs,
        };
        let chains = crossing.join_chains(&mut case);
        let supply = supply_of(finding, secrets);
        let mut report = RootReport::of_case(
            deployment,
            &info,
            &case,
            supply.as_ref().map(|supply| &*supply.publication),
        );
        let has_failed_on_the_new_side = case.verdict == Verdict::Error
            && case.steps.last().is_some_and(|step| step.observation.is_some());
        if let Some(gone) = gone.filter(|gone| {
            has_failed_on_the_new_side
                && (deployment.edits.is_empty() || report.details.contains(gone.output))
        }) {
            report.blame_on(self.graph, gone);
        }
        report.note_arrivals(self.graph, arrivals);
        Ok(Some(Tried { reports: vec![report], supply, chains, case: Some((info, case)) }))
    }

    pub(super) fn try_examples(&self, id: DeploymentId) -> Result<Tried> {
        let deployment = &self.graph.deployments[id];
        let repository = self.bench.survey.repository().at(&deployment.path);
        let mut check = self.request(id, Deployed::default())?.into_check(repository.clone())?;
        let info = check.info().clone();
        let (Results { cases, .. }, _) = run_with_further_cases(&mut check, None, |selection| {
            let (cases, findings) = self
                .run_cases(id, &repository, selection)?
                .into_iter()
                .map(|finished| (finished.case, finished.finding))
                .unzip();
            Ok((Results::new(vec![info.clone()], cases), findings))
        })?;
        let mut reports = BTreeMap::<PathBuf, RootReport>::new();
        for mut case in cases {
            let example = deployment.of_example(&case.matrix);
            let repository = repository.at(&example.path);
            let unit_inputs = &Default::default();
            Crossing {
                survey: self.bench.survey,
                repository: &repository,
                graph: self.graph,
                deployment: &example,
                arrivals: &[],
                unit_inputs,
            }
            .join_chains(&mut case);
            let report = RootReport::of_case(&example, &info, &case, None);
            // An example that tfprobe has given other inputs is worth a line only if it shows more.
            if reports.get(&example.path).is_none_or(|known| known.verdict < report.verdict) {
                reports.insert(example.path, report);
            }
        }
        Ok(Tried { reports: reports.into_values().collect(), ..Tried::default() })
    }
}

fn supply_of(finding: Finding, secrets: Secrets) -> Option<Supply> {
    Some(Supply { publication: Arc::new(finding.publication?), secrets })
}
