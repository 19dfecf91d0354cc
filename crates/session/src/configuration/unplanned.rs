//! The edits that no plan in a working copy shows: those to the backend, and to files that only
//! another program or a flag brings in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::VariableFile;
use tfprobe_config::load::{Module, ModuleFile};
use tfprobe_config::syntax::{Block, Body, Expression};
use tfprobe_config::tree::{BlockName, Traversal, references};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Action, Address, AttributePath};

use tfprobe_system::files;

use super::gaps::Gap;
use super::unit_outline::UNIT_FILE;

use super::repository::Repository;
use super::snapshot::Configuration;

/// The settings of a backend that have no say in which state it names.
const HARMLESS_SETTINGS: [&str; 8] = [
    "acl",
    "dynamodb_table",
    "encrypt",
    "kms_key_id",
    "max_retries",
    "retry_max",
    "use_azuread_auth",
    "use_lockfile",
];

/// Each setting that decides which state is used, with all that its value is made from.
type Backend = BTreeMap<String, Vec<String>>;

/// Returns the root module's backend, and the line at which it stands.
fn backend_of(configuration: &Configuration, plan: &Plan) -> (Backend, Option<String>) {
    let module = configuration.root_module(&plan.engine()).ok();
    let files = configuration
        .root_state_settings()
        .filter_map(|(name, text)| ModuleFile::parse(Path::new(""), &name, text).ok());
    let mut files = Vec::from_iter(files);
    files.sort_by_key(ModuleFile::is_override);
    let settings = files.iter().flat_map(|file| file.body.blocks_of("terraform"));
    let names_a_state =
        |block: &&Block| ["backend", "cloud", "state_store"].contains(&block.kind.as_str());
    let Some(block) =
        settings.flat_map(|settings| settings.body.blocks()).filter(names_a_state).last()
    else {
        return Default::default();
    };
    let mut backend = Backend::from([(block.kind.clone(), vec![block.label(0).to_owned()])]);
    let mut bodies: Vec<&Body> = vec![&block.body];
    while let Some(body) = bodies.pop() {
        bodies.extend(body.blocks().map(|inner| &inner.body));
        for setting in
            body.attributes().filter(|setting| !HARMLESS_SETTINGS.contains(&setting.name.as_str()))
        {
            backend.entry(setting.name.clone()).or_default().extend(made_from(
                &setting.value,
                module.as_ref(),
                plan,
            ));
        }
    }
    (backend, block.span.place().map(|place| place.to_string()))
}

/// Returns the text of an expression and of the local values behind it, and the values of the
/// variables behind those. OpenTofu allows both in a backend.
fn made_from(expression: &Expression, module: Option<&Module>, plan: &Plan) -> Vec<String> {
    let (mut pending, mut seen, mut texts) = (vec![expression], BTreeSet::new(), Vec::new());
    while let Some(expression) = pending.pop() {
        texts.push(expression.span.text().split_whitespace().collect());
        let names =
            references(expression).into_iter().filter_map(|traversal| Some(traversal.block()?.0));
        for name in names.filter(|name| seen.insert(name.clone())) {
            match name {
                BlockName::Variable(name) => {
                    texts.extend(plan.variables.get(&name).map(ToString::to_string))
                }
                BlockName::Local(name) => {
                    let locals = module.into_iter().flat_map(Module::locals);
                    pending.extend(
                        locals.filter(|local| local.name == name).map(|local| &local.value),
                    );
                }
                _ => {}
            }
        }
    }
    texts
}

/// Returns a gap if the new side would use another state than the old one. Each comes with its plan.
pub fn edited_backend(old: (&Configuration, &Plan), new: (&Configuration, &Plan)) -> Option<Gap> {
    let [(before, old_place), (after, new_place)] =
        [old, new].map(|(configuration, plan)| backend_of(configuration, plan));
    let setting =
        after.keys().chain(before.keys()).find(|name| before.get(*name) != after.get(*name))?;
    let reason = format!(
        "the backend may now name another state, since its `{setting}` has changed. Both sides were tried with \
         one state; `init -migrate-state` and a plan would settle it"
    );
    Some(Gap::new(new_place.or(old_place).unwrap_or_default(), reason))
}

/// Returns a gap for each object that an `import` block takes over, and that a simulation has planned
/// to create instead. `unedited` is a plan of the old side.
pub fn new_imports(
    configuration: &Configuration,
    plan: &Plan,
    unedited: Option<&Plan>,
) -> Vec<Gap> {
    let created = |plan: &Plan| {
        let entries =
            plan.resource_changes.iter().filter(|entry| entry.change.action == Action::Create);
        BTreeSet::from_iter(entries.map(|entry| entry.address.clone()))
    };
    let Ok(module) = configuration.root_module(&plan.engine()) else { return Vec::new() };
    let created = &created(plan) - &unedited.map(created).unwrap_or_default();
    let gap = |block: &Block| {
        let to = &block.body.attribute("to")?.value;
        let target = to.span.text().parse::<Address>().ok();
        let names =
            Traversal::without_keys(to).map(|traversal| AttributePath(traversal.steps).to_string());
        let is_meant = |address: &&Address| match &target {
            Some(target) => target == *address,
            None => names.as_ref().is_none_or(|names| *names == address.without_keys().to_string()),
        };
        let address = created.iter().find(is_meant)?;
        let reason = format!(
            "{address} is imported, and is replaced if the real object differs from its block. Only a plan that can read it would settle that"
        );
        Some(Gap::new(block.span.place()?, reason))
    };
    module.blocks_of("import").filter_map(gap).collect()
}

impl Repository {
    /// Returns the edited files that may belong to this root module, and that neither side loads.
    /// With `has_given_files`, the variable files that were not given are another deployment's.
    pub fn edits_to_unloaded_files(
        &self,
        both: [&Configuration; 2],
        has_given_files: bool,
    ) -> Vec<Gap> {
        let reason = |place: &PathBuf| {
            let (folder, name) = (place.parent()?, place.file_name()?.to_str()?);
            let is_above = self.root.starts_with(folder);
            // A folder with a configuration of its own is another root, or a module.
            let is_ours = || {
                let between = folder.ancestors().take_while(|above| *above != self.root);
                folder.starts_with(&self.root)
                    && !between.into_iter().any(|above| self.has_configuration(above))
            };
            if configures_a_backend(name) && (is_above || is_ours()) {
                Some(
                    "it may have the backend name another state. Both sides were tried with one state",
                )
            } else if name == UNIT_FILE && (is_ours() || self.names_the_root(place)) {
                Some(
                    "Terragrunt may give this module other inputs or another state. Name the unit's folder, or run `tfprobe check`",
                )
            } else if VariableFile::is_usual_name(name)
                && !has_given_files
                && is_ours()
                && !both.iter().any(|side| side.loads_from(place))
            {
                Some("it has changed, but no engine loads it unasked. Give it with --var-file")
            } else {
                None
            }
        };
        // Nothing has been deployed with a file that is new.
        let edited = self.changed.iter().filter(|place| self.old.0.contains_key(*place));
        let edited = edited.filter_map(|place| Some((place, reason(place)?)));
        edited.map(|(place, reason)| Gap::new(self.shown(place).display(), reason)).collect()
    }

    /// Whether this Terragrunt file has a path that ends in the root module's folder.
    fn names_the_root(&self, place: &Path) -> bool {
        let folder = format!("/{}\"", self.root.file_name().unwrap_or_default().display());
        let text = self.new.file(place).and_then(|real| files::read_text(real).ok());
        text.is_some_and(|text| text.contains(&folder))
    }
}

/// Whether a file of this name is likely to be given with `-backend-config`.
pub(super) fn configures_a_backend(name: &str) -> bool {
    let is_for_settings =
        [".hcl", ".conf", ".config", ".tfvars"].iter().any(|end| name.ends_with(end));
    name.ends_with(".tfbackend") || name.contains("backend") && is_for_settings
}
