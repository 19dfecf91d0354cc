//! Which deployment reads which: by the state that a reader names, or by a Terragrunt dependency.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tfprobe_model::Value;
use tfprobe_results::Shard;
use tfprobe_session::Lab;
use tfprobe_session::configuration::{ANY, OutputsRead, Side, StateAddress, StateReader, Survey};
use tfprobe_system::error::Result;

use super::deployments::{Deployment, Kind};

/// A workspace that a reader names can have readers that name further ones. This many rounds are followed.
const MAX_ROUNDS: usize = 8;

/// A position in [`Graph::deployments`].
pub type DeploymentId = usize;

pub struct Link {
    pub upstream: DeploymentId,
    pub outputs: OutputsRead,
    /// `None` for a Terragrunt dependency.
    pub reader: Option<StateReader>,
}

/// A reader that no one deployment could be matched to.
pub struct LooseReader {
    pub reader: StateReader,
    /// The deployments that it might read.
    pub candidates: Vec<DeploymentId>,
}

/// The links have no cycle.
pub struct Graph {
    pub deployments: Vec<Deployment>,
    /// What each deployment reads.
    pub links: Vec<Vec<Link>>,
    pub loose: Vec<Vec<LooseReader>>,
}

/// Where a deployment keeps its state, before and after the change.
struct States {
    known: Vec<StateAddress>,
    /// In whichever workspace.
    in_any_workspace: Option<StateAddress>,
    /// Without a backend in the source, another program may add any.
    may_be_anywhere: bool,
}

impl States {
    fn of(deployment: &Deployment, survey: &Survey) -> Self {
        if deployment.kind != Kind::Root {
            return Self {
                known: Vec::new(),
                in_any_workspace: None,
                may_be_anywhere: deployment.kind == Kind::Unit,
            };
        }
        let state = |side, workspace: &str| {
            let local =
                || StateAddress::of_backend("local", Value::MISSING, workspace, &deployment.path);
            deployment.state(survey, side, workspace).unwrap_or_else(local)
        };
        Self {
            known: [Side::WorkingTree, Side::Commit]
                .map(|side| state(side, &deployment.workspace()))
                .into(),
            in_any_workspace: Some(state(Side::WorkingTree, ANY)),
            may_be_anywhere: deployment.state(survey, Side::WorkingTree, ANY).is_none(),
        }
    }

    fn has(&self, read: &StateAddress) -> bool {
        self.known.iter().any(|own| own.is_same_as(read))
    }

    fn may_have(&self, read: &StateAddress) -> bool {
        self.may_be_anywhere && (self.known.is_empty() || !read.is_local())
            || self.known.iter().chain(&self.in_any_workspace).any(|own| own.may_be(read))
    }
}

fn readers_of(deployment: &Deployment, survey: &Survey) -> Vec<StateReader> {
    let workspace = deployment.workspace();
    let on = |side| match deployment.kind {
        Kind::Root => {
            survey.readers_in(side, &deployment.path, Some(deployment.values.clone()), &workspace)
        }
        Kind::Unit => survey.units[&deployment.path]
            .modules
            .iter()
            .flat_map(|module| survey.readers_in(side, module, None, &workspace))
            .collect(),
        _ => Vec::new(),
    };
    let mut readers = on(Side::WorkingTree);
    // The old side needs the outputs of a root that it alone reads, but no change of those matters.
    for old in (!deployment.edits.is_empty()).then(|| on(Side::Commit)).into_iter().flatten() {
        if readers.iter().all(|new| new.state != old.state) {
            readers.push(StateReader { outputs: OutputsRead::Named(BTreeSet::new()), ..old });
        }
    }
    readers
}

/// Adds a deployment for each workspace of a root that only a reader tells of.
fn add_read_workspaces(
    deployments: &mut Vec<Deployment>,
    survey: &Survey,
) -> (Vec<States>, Vec<Vec<StateReader>>) {
    let (mut states, mut readers) = (Vec::new(), Vec::<Vec<StateReader>>::new());
    for round in 1.. {
        let first_new = states.len();
        states.extend(
            deployments[first_new..].iter().map(|deployment| States::of(deployment, survey)),
        );
        readers.extend(
            deployments[first_new..].iter().map(|deployment| readers_of(deployment, survey)),
        );
        let mut wanted = BTreeSet::new();
        for read in readers[first_new..]
            .iter()
            .flatten()
            .map(|reader| &reader.state)
            .filter(|read| !states.iter().any(|own| own.has(read)))
        {
            let open = (0..states.len()).filter(|id| {
                !deployments[*id].is_configured && deployments[*id].settings.workspace.is_none()
            });
            let found = Vec::from_iter(open.filter_map(|id| {
                Some((id, states[id].in_any_workspace.as_ref()?.workspace_of(read)?.to_owned()))
            }));
            wanted.extend(found.first().filter(|_| found.len() == 1).cloned());
        }
        if wanted.is_empty() || round == MAX_ROUNDS {
            break;
        }
        let further = wanted.into_iter().filter_map(|(id, workspace)| {
            Some(deployments[id].in_workspace(workspace.parse().ok()?))
        });
        deployments.extend(Vec::from_iter(further));
    }
    (states, readers)
}

impl Graph {
    /// `state_of_unit` asks Terragrunt where a unit keeps its state.
    pub fn of(
        mut deployments: Vec<Deployment>,
        survey: &Survey,
        lab: &Lab,
        state_of_unit: &dyn Fn(&Self, DeploymentId) -> Option<StateAddress>,
    ) -> Result<Self> {
        let (mut states, readers) = add_read_workspaces(&mut deployments, survey);
        let links = deployments.iter().map(|_| Vec::new()).collect();
        let mut graph =
            Self { loose: deployments.iter().map(|_| Vec::new()).collect(), links, deployments };
        graph.link_units(survey, lab)?;
        let read = readers.iter().flatten().map(|reader| &reader.state);
        let unmatched = Vec::from_iter(read.filter(|read| !states.iter().any(|own| own.has(read))));
        let reached = graph.within_reach();
        // To ask about every unit would take too long.
        let may_matter = |id: &DeploymentId| {
            let Deployment { kind, path, .. } = &graph.deployments[*id];
            *kind == Kind::Unit
                && !reached.is_empty()
                && unmatched.iter().any(|read| reached.contains(id) || read.is_named_after(path))
        };
        for id in (0..states.len()).filter(may_matter) {
            if let Some(state) = state_of_unit(&graph, id) {
                states[id] =
                    States { known: vec![state], in_any_workspace: None, may_be_anywhere: false };
            }
        }
        let mut matched = Vec::new();
        for (id, reader) in readers
            .into_iter()
            .enumerate()
            .flat_map(|(id, all)| all.into_iter().map(move |reader| (id, reader)))
        {
            let having = |holds: &dyn Fn(DeploymentId) -> bool| {
                Vec::from_iter((0..states.len()).filter(|other| holds(*other)))
            };
            let same = having(&|other| states[other].has(&reader.state));
            let twins = having(&|other| {
                same.contains(&other)
                    && graph.deployments[other].variant == graph.deployments[id].variant
            });
            match (&same[..], &twins[..]) {
                ([upstream], _) | (_, [upstream]) => matched.push((id, *upstream, reader)),
                ([], _) => graph.loose[id].push(LooseReader {
                    candidates: having(&|other| {
                        other != id && states[other].may_have(&reader.state)
                    }),
                    reader,
                }),
                _ => graph.loose[id].push(LooseReader { candidates: same, reader }),
            }
        }
        // Where roots read each other, one link has to go. Links to an edited root are added first, and so stay.
        matched.sort_by_key(|(_, upstream, _)| graph.deployments[*upstream].edits.is_empty());
        for (id, upstream, reader) in matched {
            match graph.with_upstream(upstream).contains(&id) {
                true => graph.loose[id].push(LooseReader { reader, candidates: vec![upstream] }),
                false => graph.links[id].push(Link {
                    upstream,
                    outputs: reader.outputs.clone(),
                    reader: Some(reader),
                }),
            }
        }
        Ok(graph)
    }

    fn link_units(&mut self, survey: &Survey, lab: &Lab) -> Result<()> {
        let units = Vec::from_iter(
            self.deployments
                .iter()
                .enumerate()
                .filter(|(_, deployment)| deployment.kind == Kind::Unit),
        );
        let ids =
            BTreeMap::from_iter(units.iter().rev().map(|(id, unit)| (unit.path.clone(), *id)));
        let paths = Vec::from_iter(units.iter().map(|(id, unit)| (*id, unit.path.clone())));
        let is_any_computed =
            survey.units.values().any(|unit| unit.computed_dependencies.is_some());
        let mut computed = BTreeMap::<PathBuf, BTreeSet<PathBuf>>::new();
        if is_any_computed {
            let has_other_paths = survey
                .changed
                .iter()
                .any(|file| file.extension().is_none_or(|extension| extension != "tf"));
            for side in
                [Side::WorkingTree].into_iter().chain(has_other_paths.then_some(Side::Commit))
            {
                for (unit, dependencies) in lab.find_dependencies(survey, side)? {
                    computed.entry(unit).or_default().extend(dependencies);
                }
            }
        }
        for (id, path) in paths {
            let outline = &survey.units[&path];
            let found = computed.get(&path).into_iter().flatten();
            let found = found.filter_map(|dependency| {
                Some((dependency, outline.computed_dependencies.as_ref()?))
            });
            for (dependency, outputs) in outline.dependencies.iter().chain(found) {
                if let Some(upstream) = ids
                    .get(dependency)
                    .copied()
                    .filter(|upstream| !self.with_upstream(*upstream).contains(&id))
                {
                    self.links[id].push(Link { upstream, outputs: outputs.clone(), reader: None });
                }
            }
        }
        Ok(())
    }

    /// A deployment and all that it reads, at any distance.
    pub fn with_upstream(&self, id: DeploymentId) -> BTreeSet<DeploymentId> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![id]);
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.links[id].iter().map(|link| link.upstream));
            }
        }
        found
    }

    /// The edited deployments and those downstream of them, each after all that it reads.
    pub fn within_reach(&self) -> Vec<DeploymentId> {
        let all = (0..self.deployments.len()).map(|id| (self.with_upstream(id), id));
        let reached = all.filter(|(upstream, _)| {
            upstream.iter().any(|id| !self.deployments[*id].edits.is_empty())
        });
        let ordered = BTreeSet::from_iter(reached.map(|(upstream, id)| (upstream.len(), id)));
        ordered.into_iter().map(|(_, id)| id).collect()
    }

    /// The deployments of one shard. Those that the change may get to from one another stay together.
    pub fn of_shard(&self, shard: Option<Shard>) -> BTreeSet<DeploymentId> {
        let Some(Shard { index, count }) = shard else {
            return (0..self.deployments.len()).collect();
        };
        let reached = BTreeSet::from_iter(self.within_reach());
        let mut groups = Vec::<BTreeSet<DeploymentId>>::new();
        for id in 0..self.deployments.len() {
            let read = self.links[id]
                .iter()
                .map(|link| &link.upstream)
                .chain(self.loose[id].iter().flat_map(|loose| &loose.candidates));
            let mut group =
                BTreeSet::from_iter(read.filter(|upstream| reached.contains(upstream)).copied());
            if group.is_empty() && !reached.contains(&id) {
                continue;
            }
            group.insert(id);
            let joined = Vec::from_iter(groups.extract_if(.., |other| !other.is_disjoint(&group)));
            groups.push(joined.into_iter().flatten().chain(group).collect());
        }
        groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group.first().copied()));
        let mut shards = vec![BTreeSet::new(); count.min(groups.len())];
        for group in groups {
            if let Some(smallest) = shards.iter_mut().min_by_key(|shard| shard.len()) {
                smallest.extend(group);
            }
        }
        shards.into_iter().nth(index - 1).unwrap_or_default()
    }
}
