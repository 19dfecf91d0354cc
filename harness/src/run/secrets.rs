//! Gathers the secrets of a case from its source, its variables and its providers' schemas.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use tfprobe_config::load::ModuleFiles;

use super::probe::Probe;
use crate::error::Result;
use crate::results::{Case, HIDDEN, Redactor, Secrets};
use crate::scenario::Step;
use crate::secrets::{ModuleTree, SensitiveArguments, SourceSecrets};
use crate::sync::lock;

#[derive(Clone, Default)]
pub(super) struct CaseSecrets {
    pub met: Secrets,
    /// The modules of the working copy, with those that the engine has fetched.
    installed: ModuleTree,
    arguments: SensitiveArguments,
}

impl CaseSecrets {
    /// The source's modules and secrets, or `None` if a glance shows that it has no secret.
    fn read(&self, sources: &BTreeMap<String, String>) -> Option<(ModuleTree, SourceSecrets)> {
        let has = |word: &&str| sources.values().any(|text| text.contains(word));
        if self.arguments.is_empty() && !["sensitive", "ephemeral", "module"].iter().any(has) {
            return None;
        }
        let mut tree = ModuleTree::of(sources);
        tree.complete_from(&self.installed);
        let found = SourceSecrets::find(&tree, &self.arguments);
        Some((tree, found))
    }

    /// Notes what the steps declare, since they are reported even if they fail or never run.
    pub fn note_steps(&mut self, steps: &[Step]) {
        for same in steps.chunk_by(|a, b| Arc::ptr_eq(&a.declarations, &b.declarations)) {
            self.arguments.add_schema(&same[0].declarations.schema());
        }
        for same in steps.chunk_by(|a, b| Arc::ptr_eq(&a.configuration, &b.configuration)) {
            let configuration = &same[0].configuration;
            let (_, found) = self.read(&configuration.sources()).unwrap_or_default();
            found.note_literals(&mut self.met);
            for (name, value) in
                same.iter().flat_map(|step| &step.variables).chain(configuration.given_values())
            {
                found.note_variable(&mut self.met, name, value);
                // Its declaration may be in a file that does not parse.
                if !configuration.is_understood && !configuration.variables.contains(name) {
                    self.met.add_ingredient(value);
                }
            }
        }
    }

    /// Hides each secret where the source or a step writes it, and then wherever it was copied.
    pub fn redact(&mut self, case: &mut Case, places: Vec<(String, &'static str)>) {
        let mut found = SourceSecrets::default();
        for step in &mut case.steps {
            if !step.configuration.is_empty() {
                (_, found) = self.read(&step.configuration).unwrap_or_default();
                found.note_literals(&mut self.met);
                found.hide_in(&mut step.configuration);
            }
            for start in found.whole_variables().map(|name| Step::sets_variable(name)) {
                let lines = step.does.iter_mut().filter(|line| line.starts_with(&start));
                lines.for_each(|line| *line = format!("{start}{HIDDEN}"));
            }
        }
        Redactor::new(&self.met, places).case(case);
    }
}

impl Probe<'_> {
    /// Notes the secrets of the working copy as it now stands, with the step's configuration in it.
    pub(super) fn note_working_copy(&mut self, step: &Step) {
        let root = self.workspace.root();
        if step.configuration.requirements.has_remote_modules
            && let Ok(modules) = ModuleFiles::in_folder(&root)
        {
            let earlier =
                std::mem::replace(&mut self.secrets.installed, ModuleTree::read(&modules));
            self.secrets.installed.complete_from(&earlier);
        }
        let read = self.secrets.read(&step.configuration.sources());
        self.workspace.has_ephemeral_variables =
            read.iter().any(|(tree, _)| !tree.root_variables_with("ephemeral").is_empty());
        if let Some((_, found)) = read {
            let met = &mut self.secrets.met;
            found.note_literals(met);
            found.note_files(met, &root);
            for (name, value) in self.workspace.given_variables() {
                found.note_variable(met, &name, &value);
            }
        }
        self.keep_secrets_whole();
    }

    /// Keeps the secrets so far from being cut in two when a program's output is shortened. Half
    /// a secret would not be recognised.
    pub(super) fn keep_secrets_whole(&mut self) {
        let (secrets, redactor) = (self.secrets.met.clone(), OnceLock::new());
        self.workspace.uncuttable = Some(Arc::new(move |text| {
            redactor.get_or_init(|| Redactor::new(&secrets, Vec::new())).ranges(text)
        }));
    }

    /// Learns which arguments the installed providers mark. The engine is asked once in a run for
    /// each set of providers.
    pub(super) fn note_sensitive_arguments(&mut self) -> Result<()> {
        let known = || lock(&self.runner.sensitive_arguments);
        let types = self.simulation.as_ref().map(|it| it.types.clone());
        let installed = &(self.providers.builds(), types);
        if !known().contains_key(installed) {
            let shown = self.workspace.show_schemas()?;
            // The plan will say what is wrong with the configuration.
            if !shown.succeeded {
                return Ok(());
            }
            let mut arguments = SensitiveArguments::default();
            shown.shown_schemas()?.values().for_each(|schema| arguments.add_schema(schema));
            known().insert(installed.clone(), arguments);
        }
        self.secrets.arguments.add(&known()[installed]);
        Ok(())
    }
}
