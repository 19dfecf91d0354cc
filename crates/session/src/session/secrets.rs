//! Gathers the secrets of a session from its source, its variables and its providers' schemas.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tfprobe_config::load::ModuleFiles;
use tfprobe_model::Value;
use tfprobe_results::{Redactor, Secrets};
use tfprobe_system::error::Result;
use tfprobe_system::sync::lock;

use super::Session;
use crate::configuration::Configuration;
use crate::secrets::{ModuleTree, SensitiveArguments, SourceSecrets, is_ignored, note_source};
use crate::setup::Setup;

/// What results hold in place of a source file that git ignores.
const IGNORED_SOURCE: &str = "# Git ignores this file, so reports leave it out.\n";

#[derive(Clone, Default)]
pub struct KnownSecrets {
    pub met: Secrets,
    /// The modules of the working copy, with those that the engine has fetched.
    installed: ModuleTree,
    arguments: SensitiveArguments,
}

impl KnownSecrets {
    /// Notes what a configuration holds, and returns its modules and its secrets.
    fn note_configuration(&mut self, configuration: &Configuration) -> (ModuleTree, SourceSecrets) {
        let mut sources = configuration.sources();
        sources.extend(configuration.state_settings());
        let mut tree = ModuleTree::of(&sources);
        tree.complete_from(&self.installed);
        let found = SourceSecrets::find(&tree, &self.arguments);
        found.note_literals(&mut self.met);
        note_source(&mut self.met, &tree, &found, &|path| configuration.real_file(path));
        configuration.warnings.iter().for_each(|warning| self.met.public.add(warning));
        (tree, found)
    }

    /// Notes what the setups declare, since they are reported even if they fail or are never loaded.
    pub fn note_setups(&mut self, setups: &[&Setup]) {
        for same in setups.chunk_by(|a, b| Arc::ptr_eq(&a.declarations, &b.declarations)) {
            self.arguments.add_schema(&same[0].declarations.schema());
        }
        for same in setups.chunk_by(|a, b| Arc::ptr_eq(&a.configuration, &b.configuration)) {
            let configuration = &same[0].configuration;
            let (_, found) = self.note_configuration(configuration);
            let mut values = Vec::new();
            for setup in same {
                values.extend(
                    setup.variables.iter().map(|value| (value, setup.has_private_variables)),
                );
            }
            for file in configuration.variable_files() {
                values.extend(file.contents.values().map(|value| (value, !file.is_tracked)));
                if file.is_tracked {
                    let open = file.contents.values().filter(|(name, _)| !found.has_variable(name));
                    open.for_each(|(_, value)| self.met.add_public_value(value));
                }
            }
            for ((name, value), is_private) in values {
                found.note_variable(&mut self.met, name, value);
                if is_private {
                    self.met.add_private_variable(name, value);
                }
                // Its declaration may be in a file that does not parse.
                if !configuration.is_understood && !configuration.variables.contains(name) {
                    self.met.add_ingredient(value);
                }
            }
        }
    }

    /// Notes the parts of a value that are marked as sensitive.
    pub(super) fn note_marked(&mut self, value: &Value) {
        for part in value.sensitive_parts() {
            self.met.add_value(&part);
        }
    }

    /// Returns the variables of a configuration whose whole value may be secret.
    pub fn secret_variables(&mut self, configuration: &Configuration) -> BTreeSet<String> {
        let (_, found) = self.note_configuration(configuration);
        found.whole_variables().map(ToString::to_string).collect()
    }

    /// The source files as results hold them: with each secret hidden where it is written.
    pub fn shown_source(&mut self, configuration: &Configuration) -> BTreeMap<String, String> {
        let (_, found) = self.note_configuration(configuration);
        let mut sources = configuration.sources();
        for (path, text) in &mut sources {
            *text = if is_ignored(Path::new(path), &|path| configuration.real_file(path)) {
                IGNORED_SOURCE.to_owned()
            } else {
                found.hidden_in(path, text)
            };
        }
        sources
    }
}

impl Session<'_> {
    /// Notes the secrets of the working copy as it now stands, with the setup's configuration in it.
    pub(super) fn note_working_copy(&mut self, setup: &Setup) {
        let root = self.workspace.root();
        if setup.configuration.requirements.has_remote_modules
            && let Ok(modules) = ModuleFiles::in_folder(&root)
        {
            let earlier =
                std::mem::replace(&mut self.secrets.installed, ModuleTree::read(&modules));
            self.secrets.installed.complete_from(&earlier);
        }
        let (tree, found) = self.secrets.note_configuration(&setup.configuration);
        self.workspace.has_ephemeral_variables = !tree.root_variables_with("ephemeral").is_empty();
        let met = &mut self.secrets.met;
        found.note_files(met, &root);
        let automatic = self.workspace.automatic_variables();
        let files = setup.configuration.variable_files().flat_map(|file| file.contents.values());
        let given = files.chain(&setup.variables);
        for (name, value) in automatic.iter().map(|(name, value)| (name, value)).chain(given) {
            found.note_variable(met, name, value);
        }
        self.keep_secrets_whole();
    }

    /// Keeps the secrets so far from being cut in two when a program's output is shortened. Half
    /// a secret would not be recognised.
    pub fn keep_secrets_whole(&mut self) {
        let (secrets, redactor) = (self.secrets.met.clone(), OnceLock::new());
        self.workspace.secret_ranges = Some(Arc::new(move |text| {
            redactor.get_or_init(|| Redactor::new(&secrets, Vec::new())).ranges(text)
        }));
    }

    /// Learns which arguments the installed providers mark. The engine is asked once in a run for
    /// each set of providers.
    pub(super) fn note_sensitive_arguments(&mut self) -> Result<()> {
        let known = || lock(&self.lab.sensitive_arguments);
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
