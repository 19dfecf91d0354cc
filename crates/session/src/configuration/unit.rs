//! Puts a Terragrunt unit together as Terragrunt would for a plan: the source, the unit's own files,
//! the generated ones, and the inputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value as Json;
use tfprobe_config::VariableFile;
use tfprobe_config::load::{TwinRule, normalized};
use tfprobe_model::Value;
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::files;

use super::left_out::LOCK_FILE;
use super::repository::{Repository, Side};
use super::snapshot::Configuration;
use super::sources::ModuleSources;
use super::state_address::{DEFAULT_WORKSPACE, StateAddress};
use super::state_links::state_of;
use super::surroundings::{Budget, walk_through_links};
use super::tree::{Entry, Tree, relative_path};
use crate::package::Package;

/// Where a fetched source lies, from the top of the repository.
const FETCHED: &str = ".terragrunt-source";

/// What `terragrunt render --json` prints, as far as it decides a plan.
#[derive(Deserialize)]
pub struct Rendered {
    terraform: Option<TerraformBlock>,
    inputs: Option<BTreeMap<String, Json>>,
    generate: Option<BTreeMap<String, Generated>>,
    dependency: Option<BTreeMap<String, Dependency>>,
    remote_state: Option<RemoteState>,
}

#[derive(Deserialize)]
struct TerraformBlock {
    source: Option<String>,
    extra_arguments: Option<BTreeMap<String, ExtraArguments>>,
}

#[derive(Deserialize)]
struct ExtraArguments {
    commands: Option<Vec<String>>,
    arguments: Option<Vec<String>>,
    env_vars: Option<BTreeMap<String, String>>,
    required_var_files: Option<Vec<String>>,
    optional_var_files: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Generated {
    path: String,
    contents: String,
    if_exists: String,
    disable: Option<bool>,
}

#[derive(Deserialize)]
struct Dependency {
    config_path: Option<String>,
    enabled: Option<bool>,
    skip: Option<bool>,
}

#[derive(Deserialize)]
struct RemoteState {
    backend: String,
    config: Json,
}

impl Rendered {
    /// Replaces each empty input, which Terragrunt may have failed to compute, with `start` and the
    /// input's name.
    pub fn fill_empty_inputs(&mut self, start: &str) {
        for (name, value) in self.inputs.iter_mut().flatten().filter(|(_, value)| *value == "") {
            *value = format!("{start}{name}").into();
        }
    }

    /// The paths of the units whose outputs it takes.
    pub fn dependency_paths(&self) -> impl Iterator<Item = &str> {
        let all = self.dependency.iter().flat_map(BTreeMap::values);
        all.filter(|each| each.enabled != Some(false) && each.skip != Some(true))
            .filter_map(|each| each.config_path.as_deref())
    }
}

/// The values that Terragrunt gives to a module.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UnitInputs {
    /// These reach the engine as `TF_VAR_`, so the module's variable files win over them.
    pub environment: BTreeMap<String, Value>,
    /// The values of `-var-file` in `extra_arguments`.
    pub from_files: BTreeMap<String, Value>,
    /// The texts of `-var` there.
    pub from_flags: BTreeMap<String, String>,
}

impl UnitInputs {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.environment
            .keys()
            .chain(self.from_files.keys())
            .chain(self.from_flags.keys())
            .map(String::as_str)
    }

    pub fn value(&self, name: &str) -> Option<Value> {
        let of_flag = self.from_flags.get(name).map(|text| text.as_str().into());
        of_flag.or_else(|| self.from_files.get(name).or(self.environment.get(name)).cloned())
    }

    /// Adds the values of a variable file, which win over all that have been added before.
    fn add_file(&mut self, path: &Path) -> Result<()> {
        let name = Path::new(path.file_name().unwrap_or_default());
        let text = files::read_exact_text(path)
            .map_err(|_| Error::new(format!("cannot read its variable file {}", name.display())))?;
        let file = VariableFile::parse(&name.to_string_lossy(), &text).cannot("parse", name)?;
        for (name, value) in file.values() {
            self.from_flags.remove(name);
            self.from_files.insert(name.clone(), value.clone());
        }
        Ok(())
    }
}

/// A unit on one side.
#[derive(Clone)]
pub struct Unit {
    pub(super) tree: Arc<Tree>,
    /// The place of its root module.
    pub(super) root: PathBuf,
    pub inputs: UnitInputs,
    pub state: Option<StateAddress>,
}

type Fetch<'a> = &'a dyn Fn(&str, Option<&str>) -> Result<Package>;

fn with_texts(value: &Value, change: &dyn Fn(&str) -> String) -> Value {
    match value.as_str() {
        Some(text) => change(text).into(),
        None => value.map_children(|part| with_texts(part, change)),
    }
}

/// Returns the source as a module call would have it, with its version.
fn for_the_engine(source: &str, real_unit: &Path) -> (String, Option<String>) {
    if let Some(address) = source.strip_prefix("tfr://") {
        let (address, version) = address
            .split_once("?version=")
            .map_or((address, None), |(address, version)| (address, Some(version)));
        return (address.trim_start_matches('/').to_owned(), version.map(str::to_owned));
    }
    let Some(local) = source.strip_prefix("git::").filter(|rest| rest.starts_with(['.', '/']))
    else {
        return (source.to_owned(), None);
    };
    let (repository, rest) =
        local.split_at(local.find("//").or(local.find('?')).unwrap_or(local.len()));
    (format!("git::file://{}{rest}", normalized(&real_unit.join(repository)).display()), None)
}

impl Unit {
    /// `evaluated_in` is the top of the copy in which Terragrunt ran. Generated files go to `own_folder`.
    pub(crate) fn assemble(
        repository: &Repository,
        side: Side,
        folder: &Path,
        rendered: Rendered,
        (evaluated_in, own_folder): (&Path, &Path),
        fetch: Fetch,
    ) -> Result<Self> {
        let (top, whole) = (&repository.top, repository.tree(side));
        let (place, prefix) = (normalized(&top.join(folder)), evaluated_in.display().to_string());
        let mut tree = Tree::clone(whole);
        let source =
            rendered.terraform.as_ref().and_then(|block| block.source.as_deref()).unwrap_or(".");
        let root =
            if source.starts_with(['.', '/']) || evaluated_in.join(folder).join(source).is_dir() {
                let path = normalized(&evaluated_in.join(folder).join(source));
                let found = path
                    .strip_prefix(evaluated_in)
                    .ok()
                    .and_then(|inside| tree.folder(&top.join(inside)));
                found.ok_or_else(|| {
                    Error::new(format!(
                        "its source {} is no folder of this repository",
                        source.replace(&prefix, "")
                    ))
                })?
            } else {
                let real_top = repository.real_top();
                let (source, version) = for_the_engine(
                    &source.replace(&prefix, &real_top.display().to_string()),
                    &real_top.join(folder),
                );
                let package = fetch(&source, version.as_deref())?;
                let mut budget = Budget::COPY;
                let listing = walk_through_links(&package.folder, &top.join(FETCHED), &mut budget);
                tree.0.extend(
                    listing
                        .ok_or_else(|| {
                            Error::new(format!("its source is past the limit of {}", Budget::COPY))
                        })?
                        .tree
                        .0,
                );
                normalized(&top.join(FETCHED).join(package.module))
            };
        for (own, entry) in whole.below(&place).filter(|_| root != place) {
            let rest = own.strip_prefix(&place).unwrap_or(own);
            let is_hidden = rest != LOCK_FILE
                && rest.iter().any(|name| name.to_string_lossy().starts_with('.'));
            if !is_hidden && !own.starts_with(&root) {
                tree.0.insert(normalized(&root.join(rest)), entry.clone());
            }
        }

        // A path into the copy would differ between the sides, and lead nowhere in a working copy.
        let to_the_top = relative_path(&root, top).display().to_string();
        let portable = |text: &str| text.replace(&prefix, &to_the_top);
        let value_of = |json: &Json| {
            Value::parse_json(&json.to_string())
                .map(|value| with_texts(&value, &portable))
                .context("cannot read the unit's inputs")
        };
        let mut inputs = UnitInputs::default();
        let mut nulls = serde_json::Map::new();
        for (name, json) in rendered.inputs.iter().flatten() {
            match json {
                Json::Null => drop(nulls.insert(name.clone(), Json::Null)),
                _ => drop(inputs.environment.insert(name.clone(), value_of(json)?)),
            }
        }
        let extra = rendered
            .terraform
            .iter()
            .flat_map(|block| block.extra_arguments.iter().flat_map(BTreeMap::values));
        for arguments in
            extra.filter(|each| each.commands.iter().flatten().any(|command| command == "plan"))
        {
            arguments.add_to(&mut inputs, &evaluated_in.join(folder), &portable)?;
        }

        let generated = rendered
            .generate
            .iter()
            .flat_map(BTreeMap::values)
            .filter(|file| file.disable != Some(true));
        let generated = generated
            .map(|file| (file.path.as_str(), portable(&file.contents), file.if_exists == "skip"));
        let of_nulls = (!nulls.is_empty()).then(|| {
            (".terragrunt-null-vars.auto.tfvars.json", Json::Object(nulls).to_string(), false)
        });
        for (number, (path, text, keeps_existing)) in generated.chain(of_nulls).enumerate() {
            let (target, real) =
                (normalized(&root.join(portable(path))), own_folder.join(number.to_string()));
            if target.starts_with(top) && !(keeps_existing && tree.0.contains_key(&target)) {
                files::write(&real, text)?;
                tree.0.insert(target, Entry::File(real));
            }
        }
        let shown = repository.shown(&root);
        let state = match &rendered.remote_state {
            Some(state) => Some(StateAddress::of_backend(
                &state.backend,
                &value_of(&state.config)?,
                DEFAULT_WORKSPACE,
                shown,
            )),
            None => {
                let module = ModuleSources::unisolated(tree.files_in(&root))
                    .merged(TwinRule::PrefersTofuFiles);
                state_of(&module, shown, &BTreeMap::new(), DEFAULT_WORKSPACE)
            }
        };
        Ok(Self { tree: Arc::new(tree), root, inputs, state })
    }

    pub fn configuration(&self) -> Result<Configuration> {
        Configuration::in_tree(&self.tree, &self.root, None)
    }
}

impl ExtraArguments {
    fn add_to(
        &self,
        inputs: &mut UnitInputs,
        unit: &Path,
        portable: &dyn Fn(&str) -> String,
    ) -> Result<()> {
        let variables = self
            .env_vars
            .iter()
            .flatten()
            .filter_map(|(name, text)| Some((name.strip_prefix("TF_VAR_")?, text)));
        inputs
            .environment
            .extend(variables.map(|(name, text)| (name.to_owned(), portable(text).into())));
        // A later value wins, and Terragrunt puts the two lists of files after the arguments.
        let mut words = self.arguments.iter().flatten();
        while let Some(word) = words.next() {
            let (flag, value) = word
                .split_once('=')
                .map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
            let mut value =
                || value.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
            match flag.trim_start_matches('-') {
                "var-file" => inputs.add_file(&unit.join(value()))?,
                "var" => inputs.from_flags.extend(
                    value().split_once('=').map(|(name, text)| (name.to_owned(), portable(text))),
                ),
                _ => {}
            }
        }
        let required = self.required_var_files.iter().flatten().map(|path| unit.join(path));
        let optional = self.optional_var_files.iter().flatten().map(|path| unit.join(path));
        let mut paths = required.chain(optional.filter(|path| path.exists()));
        paths.try_for_each(|path| inputs.add_file(&path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_put_as_a_module_call_would_have_it() {
        for (source, expected, version) in [
            ("tfr:///ns/vpc/aws//modules/a?version=5.0.0", "ns/vpc/aws//modules/a", Some("5.0.0")),
            ("tfr://example.org/ns/vpc/aws?version=1.0.0", "example.org/ns/vpc/aws", Some("1.0.0")),
            ("git::../..//modules/db?ref=v1", "git::file:///top//modules/db?ref=v1", None),
            (
                "git::https://example.org/a.git//db?ref=v1",
                "git::https://example.org/a.git//db?ref=v1",
                None,
            ),
        ] {
            assert_eq!(
                for_the_engine(source, Path::new("/top/live/db")),
                (expected.to_owned(), version.map(str::to_owned))
            );
        }
    }

    #[test]
    fn the_last_of_the_extra_arguments_wins() {
        let unit = tempfile::tempdir().unwrap();
        std::fs::write(unit.path().join("a.tfvars"), "size = \"file\"\n").unwrap();
        for (block, expected) in [
            (r#"{"arguments": ["-var-file=a.tfvars", "-var", "size=flag"]}"#, "flag"),
            (r#"{"arguments": ["-var=size=flag", "-var-file", "a.tfvars"]}"#, "file"),
            (r#"{"arguments": ["-var=size=flag"], "required_var_files": ["a.tfvars"]}"#, "file"),
        ] {
            let arguments: ExtraArguments = serde_json::from_str(block).unwrap();
            let mut inputs = UnitInputs::default();
            arguments.add_to(&mut inputs, unit.path(), &|text| text.to_owned()).unwrap();
            assert_eq!(inputs.value("size"), Some(expected.into()), "{block}");
        }
    }
}
