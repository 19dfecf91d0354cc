//! Learns from a failed command how the user's code has to be run, and starts over.

use std::collections::HashSet;

use tfprobe_config::tree::{
    BlockAddress, BlockName, Definition, DependencyGraph, Node, ResourceMode,
};
use tfprobe_model::{Address, Constraint};
use tfprobe_results::{Diagnostic, Place};
use tfprobe_system::error::Result;

use super::simulation::WRITES_FILES;
use super::user_code::Adaptation;
use super::{Checkpoint, Session};
use crate::engine::{Trouble, protected_in, stated_value, trouble_of};
use crate::simulation::{MAX_LENGTH, unfiltered};
use tfprobe_simulator::RUNS_PROGRAMS;

/// Each attempt but the last has taught something new, and real code needs few.
const MAX_ATTEMPTS: usize = 12;

enum Lesson {
    OlderProviders,
    Other,
}

/// Whether the error is about this argument of the block, or about the block itself for `None`.
fn is_at(error: &Diagnostic, block: &Definition, argument: Option<&str>) -> bool {
    let span = argument.map_or(block.span.as_ref(), |name| Some(&block.get(name)?.span));
    let lines = span.and_then(|span| Some((span.place()?, span.text().matches('\n').count())));
    let (Some(Place { file, line: Some(line) }), Some((start, more))) = (&error.place, lines)
    else {
        return false;
    };
    *file == *start.file && (start.line..=start.line + more).contains(line)
}

impl Session<'_> {
    /// Runs `attempt` until it succeeds, or until its failure teaches nothing. Each starts from an
    /// empty session.
    pub fn retry_while_learning<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let start = self.checkpoint()?;
        let mut before_turning = None;
        for _ in 1..MAX_ATTEMPTS {
            let ended = attempt(self);
            let has_made_something_real =
                self.has_real_objects() && !self.is_simulated() && self.applied.is_some();
            if ended.is_ok() || has_made_something_real {
                return ended;
            }
            let versions =
                self.adaptation.as_ref().map(|adaptation| adaptation.older_versions.clone());
            match self.learn()? {
                Some(Lesson::OlderProviders) => before_turning = before_turning.or(versions),
                Some(Lesson::Other) => {}
                // The older providers are no better, and their errors would mislead.
                None if let Some((adaptation, versions)) =
                    self.adaptation.as_mut().zip(before_turning.take()) =>
                {
                    adaptation.older_versions = versions;
                    self.start_over(&start)?;
                    break;
                }
                None => return ended,
            }
            self.start_over(&start)?;
        }
        attempt(self)
    }

    fn start_over(&mut self, start: &Checkpoint) -> Result<()> {
        self.restore(start)?;
        self.providers.forget_loads();
        (self.applied, self.is_initialised) = (None, false);
        self.adaptation.iter_mut().for_each(|adaptation| adaptation.stages_done = 0);
        self.enter_side(false);
        Ok(())
    }

    /// Returns the blocks that are to be applied by themselves before the whole is planned, one stage at a time.
    pub fn next_stage(&self) -> Option<Vec<Address>> {
        let adaptation = self.adaptation.as_ref()?;
        adaptation.stages.get(adaptation.stages_done).cloned()
    }

    pub fn finish_stage(&mut self) {
        self.adaptation.iter_mut().for_each(|adaptation| adaptation.stages_done += 1);
    }

    /// If `prevent_destroy` has stopped the last plan, turns it off and forgets that failure. Returns
    /// the errors that it gave.
    pub fn lift_prevent_destroy(&mut self) -> Result<Vec<Diagnostic>> {
        let errors = Vec::from_iter(
            self.recorder
                .observation
                .errors()
                .filter(|error| protected_in(error).is_some())
                .cloned(),
        );
        if let Some(adaptation) = self.adaptation.as_mut().filter(|_| !errors.is_empty()) {
            adaptation.overrides.lifts_prevent_destroy = true;
            adaptation.failure = None;
            self.recorder.observation = Default::default();
            self.write_override_files()?;
        }
        Ok(errors)
    }

    /// Returns `None` unless the last failure has taught something new.
    fn learn(&mut self) -> Result<Option<Lesson>> {
        let Some(mut adaptation) = self.adaptation.take() else { return Ok(None) };
        let (errors, values) = adaptation.failure.take().unwrap_or_default();
        let has = |trouble| errors.iter().any(|error| trouble_of(error) == Some(trouble));
        let mut has_learnt = self.learn_from(&mut adaptation, &errors, &values);
        if let Some(simulation) =
            self.simulation.as_mut().filter(|simulation| !simulation.covers_programs)
            && has(Trouble::FailedProgram)
            && !adaptation.is_on_new_side
        {
            simulation.covers_programs = true;
            self.providers.forget_provider(RUNS_PROGRAMS);
            has_learnt = Ok(true);
        }
        if let Some(simulation) =
            self.simulation.as_mut().filter(|simulation| !simulation.covers_files)
            && has(Trouble::FileOutside)
        {
            simulation.covers_files = true;
            self.providers.forget_provider(WRITES_FILES);
            has_learnt = Ok(true);
        }
        let may_turn = !adaptation.is_on_new_side
            || adaptation.unfit_for_new_side.as_ref().is_some_and(Vec::is_empty);
        let lesson = has_learnt.map(|has_learnt| match has_learnt {
            true => Some(Lesson::Other),
            false => (has(Trouble::OtherSchema)
                && may_turn
                && self.turn_to_older_providers(&mut adaptation))
            .then_some(Lesson::OlderProviders),
        });
        self.adaptation = Some(adaptation);
        lesson
    }

    fn learn_from(
        &self,
        adaptation: &mut Adaptation,
        errors: &[Diagnostic],
        values: &[(String, String)],
    ) -> Result<bool> {
        let having = |trouble| {
            Vec::from_iter(errors.iter().filter(move |error| trouble_of(error) == Some(trouble)))
        };
        let before = (adaptation.indexes.clone(), adaptation.overrides.clone());
        if !having(Trouble::MissingIndex).is_empty() {
            for value in values.iter().filter_map(|(_, statement)| stated_value(statement)) {
                let index = value
                    .as_number()
                    .and_then(|number| number.to_usize())
                    .filter(|index| *index < MAX_LENGTH);
                adaptation.indexes.length =
                    adaptation.indexes.length.max(index.map_or(0, |index| index + 1));
                adaptation.indexes.keys.extend(
                    value.as_str().map(str::to_owned).or(index.map(|index| index.to_string())),
                );
            }
        }
        if adaptation.is_on_new_side || errors.is_empty() {
            return Ok(adaptation.indexes != before.0);
        }
        let root = self.definitions(None)?;
        let graph = DependencyGraph::of(&root);
        if self.is_simulated() && adaptation.indexes == before.0 {
            adaptation
                .overrides
                .unfiltered_locals
                .extend(filters_behind(&graph, &having(Trouble::MissingIndex)));
        }
        for error in having(Trouble::UnmarkedOutput) {
            let outputs = root.outputs().filter(|(_, block)| is_at(error, block, None));
            adaptation.overrides.sensitive_outputs.extend(outputs.map(|(name, _)| name.to_owned()));
        }
        let stage = stage_for(&graph, &having(Trouble::UnknownRepetition));
        let is_a_new_stage = !stage.is_empty()
            && !adaptation.stages.contains(&stage)
            && adaptation.given_state.is_none();
        if is_a_new_stage {
            adaptation.stages.insert(adaptation.stages_done, stage);
        }
        Ok(is_a_new_stage || (&adaptation.indexes, &adaptation.overrides) != (&before.0, &before.1))
    }

    /// Holds each provider of a service below its present major version, where such a build can be had.
    fn turn_to_older_providers(&self, adaptation: &mut Adaptation) -> bool {
        let mut has_turned = false;
        for (source, versions) in
            self.provider_table.real().filter(|(source, _)| !source.reach().is_local())
        {
            let major = self
                .providers
                .builds()
                .remove(&source.to_string())
                .and_then(|build| Some(build.version?.major));
            let Some(older) =
                major.and_then(|major| format!("< {major}.0.0").parse::<Constraint>().ok())
            else {
                continue;
            };
            let mut both = versions.clone();
            both.narrow(&older);
            if both.example().is_some() && self.find_build(source, &both, None).is_ok() {
                if let Some(unfit) =
                    adaptation.unfit_for_new_side.as_mut().filter(|_| adaptation.is_on_new_side)
                {
                    unfit.extend(major.map(|major| format!("{source} {major}.x")));
                }
                has_turned |= adaptation
                    .older_versions
                    .insert(source.clone(), older.clone())
                    .is_none_or(|known| known.to_string() != older.to_string());
            }
        }
        has_turned
    }
}

/// Returns the local values, at or behind these errors, that filter what a data source gives.
fn filters_behind(graph: &DependencyGraph, errors: &[&Diagnostic]) -> Vec<(String, String)> {
    let has_failed = |block: &Definition| errors.iter().any(|error| is_at(error, block, None));
    let failed = graph
        .blocks()
        .filter(|(_, block)| has_failed(block))
        .map(|(address, _)| Node::Block(address));
    let filter = |address: &BlockAddress| {
        let BlockName::Local(name) = &address.name else { return None };
        let value = graph.definition(address)?.get("value")?;
        let is_data = |(read, _): &(BlockAddress, _)| {
            matches!(read.name, BlockName::Resource { mode: ResourceMode::Data, .. })
        };
        unfiltered(value)
            .filter(|_| graph.resources_behind(&address.module, value).iter().any(is_data))?;
        Some((graph.module(&address.module)?.folder.clone(), name.clone()))
    };
    graph
        .dependencies_of(failed.collect(), &mut HashSet::new())
        .iter()
        .filter_map(Node::block)
        .filter_map(filter)
        .collect()
}

/// Returns the resources from which the `count` and `for_each` arguments in these errors are computed.
fn stage_for(graph: &DependencyGraph, errors: &[&Diagnostic]) -> Vec<Address> {
    let mut read = Vec::new();
    for (address, block) in graph.blocks() {
        let Some((name, expression)) = block.repetition() else { continue };
        if errors.iter().any(|error| is_at(error, block, Some(name))) {
            let resources = graph.resources_behind(&address.module, expression);
            read.extend(resources.into_iter().map(|(resource, _)| Node::Block(resource)));
        }
    }
    let upstream = graph.dependencies_of(read, &mut HashSet::new());
    let is_managed = |block: &&BlockAddress| {
        // A keyword such as `string` reads like a reference.
        matches!(block.name, BlockName::Resource { mode: ResourceMode::Managed, .. })
            && graph.definition(block).is_some()
    };
    let mut stage = Vec::from_iter(
        upstream.iter().filter_map(Node::block).filter(is_managed).map(BlockAddress::to_address),
    );
    stage.sort();
    stage
}
