//! Learns from a failed command how the user's code has to be run, and starts over.

use std::collections::HashSet;

use tfprobe_config::tree::{
    BlockAddress, BlockName, Definition, DependencyGraph, Node, ResourceMode,
};
use tfprobe_model::{Address, Constraint};
use tfprobe_results::{Diagnostic, Place};
use tfprobe_system::error::Result;

use super::Session;
use super::user_code::Adaptation;
use crate::engine::{Trouble, protected_in, stated_value, trouble_of};
use crate::simulation::MAX_LENGTH;

/// Each attempt but the last has taught something new, and real code needs few.
const MAX_ATTEMPTS: usize = 12;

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
        for _ in 1..MAX_ATTEMPTS {
            let ended = attempt(self);
            let has_made_something_real =
                self.has_real_objects() && !self.is_simulated() && self.applied.is_some();
            if ended.is_ok() || has_made_something_real || !self.learn()? {
                return ended;
            }
            self.restore(&start)?;
            self.providers.forget_loads();
            (self.applied, self.is_initialised) = (None, false);
            self.adaptation.iter_mut().for_each(|adaptation| adaptation.stages_done = 0);
            self.enter_side(false);
        }
        attempt(self)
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

    /// Returns whether the last failure has taught something new.
    fn learn(&mut self) -> Result<bool> {
        let Some(mut adaptation) = self.adaptation.take() else { return Ok(false) };
        let learnt = match adaptation.failure.take() {
            Some((errors, values)) => self.learn_from(&mut adaptation, &errors, &values),
            None => Ok(false),
        };
        self.adaptation = Some(adaptation);
        learnt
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
        if adaptation.is_on_new_side {
            return Ok(adaptation.indexes != before.0);
        }
        let root = self.definitions(None)?;
        for error in having(Trouble::UnmarkedOutput) {
            let outputs = root.outputs().filter(|(_, block)| is_at(error, block, None));
            adaptation.overrides.sensitive_outputs.extend(outputs.map(|(name, _)| name.to_owned()));
        }
        let stage = stage_for(&DependencyGraph::of(&root), &having(Trouble::UnknownRepetition));
        let is_a_new_stage = !stage.is_empty()
            && !adaptation.stages.contains(&stage)
            && adaptation.given_state.is_none();
        if is_a_new_stage {
            adaptation.stages.insert(adaptation.stages_done, stage);
        }
        let has_learnt = is_a_new_stage
            || (&adaptation.indexes, &adaptation.overrides) != (&before.0, &before.1);
        Ok(has_learnt
            || !having(Trouble::OtherSchema).is_empty() && self.turn_to_older_providers(adaptation))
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
                has_turned |= adaptation
                    .older_versions
                    .insert(source.clone(), older.clone())
                    .is_none_or(|known| known.to_string() != older.to_string());
            }
        }
        has_turned
    }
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
        matches!(block.name, BlockName::Resource { mode: ResourceMode::Managed, .. })
    };
    let mut stage = Vec::from_iter(
        upstream.iter().filter_map(Node::block).filter(is_managed).map(BlockAddress::to_address),
    );
    stage.sort();
    stage
}
