//! Many dependents of one upstream in one configuration: applied once, then planned once for each
//! situation.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use tfprobe_model::{Action, ActionSummary, Address, Value, Word};
use tfprobe_plugin::Drift;
use tfprobe_session::engine::{CommandOutput, Engine, PlanOptions, StateCommand, Workspace};
use tfprobe_session::{DEFAULT_TIMEOUT, Session};
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::Deadline;

use super::cells::propagation::source::{self, UPSTREAM, UPSTREAM_FILE};
use super::cells::propagation::{self, Dependent, Disturbance, PackingGroup, Situation};
use super::cells::{Cell, Observed};

/// An engine parses a whole file again for each error that it reports in it.
const BLOCKS_IN_A_FILE: usize = 4;

pub(super) struct DependentPack<'a> {
    pub engine: &'a Engine,
    pub dependents: Vec<Dependent>,
    /// The dependents that have yet to be observed in each situation, by position.
    pub wanted: BTreeMap<Situation, BTreeSet<usize>>,
}

fn name(position: usize) -> String {
    format!("cell_{position}")
}

fn position(address: &Address) -> Option<usize> {
    address.name().strip_prefix("cell_")?.parse().ok()
}

/// Where each dependent's block stands: its file, its lines and its position.
type Layout = Vec<(String, RangeInclusive<usize>, usize)>;

impl DependentPack<'_> {
    /// Hands over each situation's cells as soon as they are known.
    pub fn run(
        &self,
        session: &mut Session,
        mut record: impl FnMut(Vec<(Cell, Observed)>) -> Result<()>,
    ) -> Result<()> {
        session.workspace.favour_throughput();
        self.create(session)?;
        let created = session.checkpoint()?;
        let upstream: Address = UPSTREAM.parse().map_err(Error::new)?;
        let id = session
            .workspace
            .state()?
            .current()
            .get(&upstream)
            .and_then(|instance| instance.id())
            .ok_or_else(|| Error::new("the upstream is not in the state that was applied"))?
            .to_owned();

        for (situation, wanted) in &self.wanted {
            session.workspace.deadline = Deadline::after(DEFAULT_TIMEOUT);
            session.restore(&created)?;
            session.workspace.set_variables(&source::variables(*situation))?;
            let options = disturb(session, *situation, &upstream, &id)?;
            let found = self.observe(session, &options, wanted.clone(), &upstream);
            let found = found.map_err(|error| {
                error.context(format_args!("{}, event {}", self.engine.id, situation.event().name))
            })?;
            let cell = |at: usize| {
                let (situation, dependent) = (*situation, self.dependents[at]);
                Cell::Propagation(propagation::Cell { situation, dependent })
            };
            record(found.into_iter().map(|(at, observed)| (cell(at), observed)).collect())?;
        }
        Ok(())
    }

    fn create(&self, session: &Session) -> Result<()> {
        let (workspace, root) = (&session.workspace, session.workspace.root());
        files::write(&root.join(UPSTREAM_FILE.0), UPSTREAM_FILE.1)?;
        workspace.set_variables(&BTreeMap::new())?;
        if self.dependents.iter().any(|it| it.link().needs_upstream) {
            workspace.apply_directly()?.or_error()?;
        }
        let helpers: BTreeMap<_, _> =
            self.dependents.iter().flat_map(|it| source::helpers(*it)).collect();
        helpers.iter().try_for_each(|(path, text)| files::write(&root.join(path), text))?;
        self.write_blocks(session, &(0..self.dependents.len()).collect())?;
        if helpers.keys().any(|path| path.contains('/')) {
            workspace.get()?.or_error()?;
        }
        workspace.apply_directly()?.or_error().map(drop)
    }

    /// Writes the blocks of the dependents that are `present`, and no others.
    fn write_blocks(&self, session: &Session, present: &BTreeSet<usize>) -> Result<Layout> {
        let (mut texts, mut layout) = (BTreeMap::<String, String>::new(), Layout::new());
        for (position, dependent) in self.dependents.iter().enumerate() {
            let path = source::path(*dependent, &format!("cells_{}", position / BLOCKS_IN_A_FILE));
            let text = texts.entry(path.clone()).or_default();
            if present.contains(&position) {
                let first = text.lines().count() + 1;
                *text += &source::block(*dependent, &name(position));
                layout.push((path, first..=text.lines().count(), position));
            }
        }
        texts.iter().try_for_each(|(path, text)| {
            files::write(&session.workspace.root().join(path), text)
        })?;
        Ok(layout)
    }

    /// A failed plan is partial or missing, so nothing but its errors is read from it. The cells
    /// that they point at are taken out, and the rest are planned again.
    fn observe(
        &self,
        session: &Session,
        options: &PlanOptions,
        mut left: BTreeSet<usize>,
        upstream: &Address,
    ) -> Result<Vec<(usize, Observed)>> {
        let (workspace, mut found) = (&session.workspace, Vec::new());
        let state = workspace.save_state()?;
        while !left.is_empty() {
            let layout = self.write_blocks(session, &left)?;
            workspace.restore_state(state.as_ref(), |address| {
                position(address).is_none_or(|at| left.contains(&at))
            })?;
            let planned = workspace.plan(options)?;
            session.stub.forget_calls();
            session.check_health()?;
            if !planned.succeeded {
                for (position, summaries) in errors_by_cell(&planned, &layout)? {
                    left.remove(&position);
                    found.push((position, Observed::failed(summaries)));
                }
                continue;
            }
            let (mut actions, mut upstream_action) = (BTreeMap::<_, Vec<_>>::new(), Action::NoOp);
            for (address, action) in self.actions(workspace, &planned)? {
                actions.entry(position(&address)).or_default().push(action);
                if address == *upstream {
                    upstream_action = action;
                }
            }
            for position in std::mem::take(&mut left) {
                let own = actions.remove(&Some(position)).unwrap_or(vec![Action::NoOp]);
                found.push((position, Observed::planned(&own, Some(upstream_action))?));
            }
        }
        Ok(found)
    }

    /// Objects that stay as they are may be left out. Only `show` gives the order of a replacement,
    /// which nothing but `create_before_destroy` turns round.
    fn actions(
        &self,
        workspace: &Workspace,
        planned: &CommandOutput,
    ) -> Result<Vec<(Address, Action)>> {
        if self.dependents.iter().any(|it| it.guard().packing_group == PackingGroup::OwnUpstream) {
            return workspace.show_plan()?.or_error()?.shown_actions();
        }
        let ordered = |(address, action): &(Address, ActionSummary)| {
            (address.clone(), Action::from_word(action.word()).unwrap_or(Action::DeleteCreate))
        };
        Ok(planned.announced_actions()?.iter().map(ordered).collect())
    }
}

/// Makes the situation's event happen to the upstream, and returns how to plan after it.
fn disturb(
    session: &Session,
    situation: Situation,
    upstream: &Address,
    id: &str,
) -> Result<PlanOptions> {
    let does = situation.event().does;
    // A refresh finds nothing unless something was done outside, and asks the provider about every object.
    let skip_refresh = !matches!(does, Disturbance::Delete | Disturbance::Drift(_));
    let mut options = PlanOptions { skip_refresh, ..PlanOptions::default() };
    match does {
        Disturbance::Nothing | Disturbance::Change(_) => {}
        Disturbance::Taint => drop(
            session.workspace.change_state(&StateCommand::Taint(upstream.clone()))?.or_error()?,
        ),
        // There is only one flag, because with several `replace_triggered_by` misses dependents at random.
        Disturbance::ReplaceFlag => options.replace.push(upstream.clone()),
        Disturbance::Delete => {
            session.stub.drift(id, &Drift::Delete).context("cannot delete the upstream")?
        }
        Disturbance::Drift(value) => {
            session
                .stub
                .drift(
                    id,
                    &Drift::Set(
                        [("output".to_owned(), value.map_or(Value::NULL, Value::from))].into(),
                    ),
                )
                .context("cannot drift the upstream")?;
        }
    }
    Ok(options)
}

/// The summaries of the errors in each block.
fn errors_by_cell<'a>(
    planned: &'a CommandOutput,
    layout: &Layout,
) -> Result<BTreeMap<usize, Vec<&'a str>>> {
    let mut blamed = BTreeMap::<_, Vec<_>>::new();
    for error in
        planned.diagnostics.iter().filter(|it| it.severity == tfprobe_results::Severity::Error)
    {
        let lies_in = |file: &str, lines: &RangeInclusive<usize>| {
            error.place.as_ref().is_some_and(|place| {
                place.file == file && place.line.is_some_and(|line| lines.contains(&line))
            })
        };
        let Some((.., position)) = layout.iter().find(|(file, lines, _)| lies_in(file, lines))
        else {
            bail!("an error belongs to no cell: {}: {}", error.summary, error.detail);
        };
        blamed.entry(*position).or_default().push(error.summary.as_str());
    }
    Ok(blamed)
}
