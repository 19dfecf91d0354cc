//! A module's examples as they were at a commit, calling the module as it was and as it is.

mod finding;
mod rewriting;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_analysis::FreeInputs;
use tfprobe_config::VariableFile;
use tfprobe_config::load::ModuleFile;
use tfprobe_config::syntax::Block;
use tfprobe_config::tree::BlockName;
use tfprobe_model::{Address, ProviderSource, Value};
use tfprobe_system::error::Result;
use tfprobe_system::files::join_lexically;
use tfprobe_system::process::Scratch;

use self::rewriting::{Edits, add_call, lift_versions};
use super::dropped_major::DroppedMajor;
use super::inputs::UserVariableFile;
use super::interface::{Interface, incompatible_blocks};
use super::repository::Repository;
use super::snapshot::Configuration;
use super::sources::ModuleSources;
use super::tree::{Entry, Tree, relative_path};

pub(super) const EXAMPLES: &str = "examples";

/// One example of the commit, in three trees. All three have the example at the same place.
pub struct Example {
    root: PathBuf,
    /// The tree with the module of the commit.
    old: Arc<Tree>,
    /// The tree with the module of the working tree.
    new: Arc<Tree>,
    /// The new tree, less whatever in the example no longer fits the module, if any call is left.
    adapted: Option<Arc<Tree>>,
    /// The working tree, if it has the example too and that has been edited.
    rewritten: Option<Arc<Tree>>,
    /// The variable file that the commit's example is meant to be run with, and the working tree's.
    variable_files: [Option<Arc<UserVariableFile>>; 2],
    /// The module calls, resources and outputs that do not fit, or that depend on one which does not.
    pub incompatible_blocks: Vec<Address>,
    /// Each provider of which no version suits both the example and the new module, with what they
    /// ask for together. The adapted example takes any version.
    pub conflicts: Vec<(ProviderSource, String)>,
    /// What the called modules have lost although the example fits them, each with the module's
    /// folder.
    pub unused_losses: BTreeSet<(String, String)>,
    /// Whether the example calls the module. An example that does not would test nothing.
    pub calls_the_module: bool,
    pub warnings: Vec<String>,
    pub dropped_majors: Vec<DroppedMajor>,
    _edited_files: Scratch,
}

impl Example {
    /// Returns the example with the old module and with the new one. `namespace` is the case's, if
    /// it has a cluster.
    pub fn sides(&self, namespace: Option<&str>) -> Result<[Configuration; 2]> {
        let read = |tree| Configuration::in_tree(tree, &self.root, namespace);
        Ok([read(&self.old)?, read(&self.new)?])
    }

    pub fn adapted(&self, namespace: Option<&str>) -> Result<Option<Configuration>> {
        let read = |tree| Configuration::in_tree(tree, &self.root, namespace);
        self.adapted.as_ref().map(read).transpose()
    }

    /// Returns the example as the working tree has it, if that differs and can be read.
    pub fn rewritten(&self, namespace: Option<&str>) -> Option<Configuration> {
        Configuration::in_tree(self.rewritten.as_ref()?, &self.root, namespace).ok()
    }

    pub fn variable_file(&self, is_rewritten: bool) -> Option<Arc<UserVariableFile>> {
        self.variable_files[usize::from(is_rewritten)].clone()
    }

    /// Returns the example's place in the working copy.
    pub fn root(&self) -> &Path {
        &self.root
    }
}

fn module_at(tree: &Tree, place: &Path) -> Result<ModuleSources> {
    ModuleSources::as_written(tree.files_in(&tree.folder(place).unwrap_or(place.to_owned())))
}

fn blocks_of<'a>(
    sources: &'a ModuleSources,
    kind: &'a str,
) -> impl Iterator<Item = (&'a ModuleFile, &'a Block)> {
    sources
        .written
        .files()
        .flat_map(move |file| file.body.blocks_of(kind).map(move |block| (file, block)))
}

impl Repository {
    /// Prepares one of the commit's [`Self::examples`], with these other inputs to one of its calls.
    pub fn example(&self, name: &str, inputs: Option<&FreeInputs>) -> Result<Example> {
        self.prepare(self.root.join(name), Tree::clone(&self.old), Scratch::new()?, inputs)
    }

    /// Prepares an example that does nothing but call the module at this path, with these arguments.
    pub fn caller_of(
        &self,
        path: &str,
        arguments: &BTreeMap<String, Value>,
        inputs: Option<&FreeInputs>,
    ) -> Result<Example> {
        let (root, scratch, mut old) = (
            self.root.join(EXAMPLES).join("tfprobe-caller"),
            Scratch::new()?,
            Tree::clone(&self.old),
        );
        let mut arguments = arguments.clone();
        arguments.insert("source".to_owned(), format!("../../{path}").into());
        old.0
            .extend([self.root.join(EXAMPLES), root.clone()].map(|folder| (folder, Entry::Folder)));
        add_call(&mut old, &root.join("main.tf"), "it", &arguments, &scratch)?;
        self.prepare(root, old, scratch, inputs)
    }

    fn prepare(
        &self,
        root: PathBuf,
        mut old: Tree,
        scratch: Scratch,
        inputs: Option<&FreeInputs>,
    ) -> Result<Example> {
        let all = self.root.join(EXAMPLES);
        let sources = module_at(&old, &root)?;
        let (mut edits, mut warnings) = self.call_locally(&sources, &root)?;
        if let Some(FreeInputs { call: Some(call), values }) = inputs {
            for (file, block) in
                blocks_of(&sources, "module").filter(|(_, block)| block.label(0) == call)
            {
                let left_out = block
                    .body
                    .attributes()
                    .filter(|argument| values.get(&argument.name) == Some(&None));
                left_out.for_each(|argument| edits.remove(file, &argument.span));
            }
            let given =
                values.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
            add_call(
                &mut old,
                &root.join("tfprobe_inputs_override.tf"),
                call,
                &given.collect(),
                &scratch,
            )?;
        }
        edits.apply(&sources, &scratch.path().join("local"), &root, &mut old)?;

        // Examples share files, so the new side gets all of them as they were.
        let mut new = Tree::clone(&self.new);
        new.0.retain(|place, _| !place.starts_with(&all));
        new.0.extend(old.below(&all).map(|(place, entry)| (place.clone(), entry.clone())));
        let old = Arc::new(old);
        let new = Arc::new(new);
        let before = Configuration::in_tree(&old, &root, None)?;
        let required = Configuration::in_tree(&new, &root, None)?.requirements.providers;
        let dropped_majors = DroppedMajor::between(&before.requirements.providers, &required);
        let rewritten = if inputs.is_none() { self.rewritten(&root, &scratch)? } else { None };
        let variable_files =
            [Some(&old), rewritten.as_ref()].map(|tree| own_variable_file(tree?, &root));
        let own_file = variable_files[0].iter().filter_map(|file| file.place.as_ref());
        warnings.extend(own_file.map(|name| format!("the example was given its {name}")));
        let conflicts = required.into_iter().filter(|(_, versions)| versions.example().is_none());
        let conflicts =
            Vec::from_iter(conflicts.map(|(source, versions)| (source, versions.to_string())));

        let sources = module_at(&new, &root)?;
        let mut interfaces = BTreeMap::new();
        let mut unused_losses = BTreeSet::new();
        for call in sources.written.calls() {
            if let Some(place) =
                call.local_source().and_then(|source| join_lexically(&root, source.as_ref()))
            {
                let [was, is] = [module_at(&old, &place)?, module_at(&new, &place)?];
                if let [Some(old), Some(new)] = [&was.written, &is.written].map(Interface::of)
                    && is.written.errors().next().is_none()
                {
                    let folder = relative_path(&self.root, &place).display().to_string();
                    unused_losses
                        .extend(old.lost_in(&new).into_iter().map(|loss| (folder.clone(), loss)));
                }
                interfaces.insert(call.name(), Interface::of(&is.written));
            }
        }
        let incompatible = incompatible_blocks(&sources.written, &interfaces);
        let names = Vec::from_iter(incompatible.iter().filter_map(|block| block.name.clone()));
        unused_losses.retain(|_| incompatible.is_empty());
        let is_kept = |call: &&str| !names.contains(&BlockName::Module((*call).to_owned()));
        let needs_adapting = !incompatible.is_empty() || !conflicts.is_empty();
        let mut adapted = None;
        if needs_adapting && interfaces.keys().any(is_kept) {
            let mut edits = Edits::default();
            let mut tree = Tree::clone(&new);
            incompatible.iter().for_each(|block| edits.remove(block.file, block.span));
            lift_versions(&sources, &conflicts, &mut edits);
            edits.apply(&sources, &scratch.path().join("adapted"), &root, &mut tree)?;
            adapted = Some(Arc::new(tree));
        }
        Ok(Example {
            incompatible_blocks: names
                .iter()
                .map(|name| Address::from_names(name.words()))
                .collect(),
            calls_the_module: before.modules.iter().any(|place| !place.starts_with(&all)),
            _edited_files: scratch,
            root,
            old,
            new,
            adapted,
            conflicts,
            unused_losses,
            warnings,
            dropped_majors,
            rewritten,
            variable_files,
        })
    }

    fn rewritten(&self, root: &Path, scratch: &Scratch) -> Result<Option<Arc<Tree>>> {
        let sources = |tree: &Tree| {
            Some(module_at(tree, root).ok()?).filter(|module| !module.files.is_empty())
        };
        let (Some(old), Some(new)) = (sources(&self.old), sources(&self.new)) else {
            return Ok(None);
        };
        if old.files.values().map(|file| &file.text).eq(new.files.values().map(|file| &file.text)) {
            return Ok(None);
        }
        let mut tree = Tree::clone(&self.new);
        let (edits, _) = self.call_locally(&new, root)?;
        edits.apply(&new, &scratch.path().join("rewritten"), root, &mut tree)?;
        Ok(Some(Arc::new(tree)))
    }
}

/// Returns the file beside an example that sets the most of the variables which it would lack.
fn own_variable_file(tree: &Arc<Tree>, root: &Path) -> Option<Arc<UserVariableFile>> {
    let mut beside = tree.files_in(root);
    beside.retain(|name, _| VariableFile::is_usual_name(name) && !VariableFile::is_automatic(name));
    beside.keys().next()?;
    let example = Configuration::in_tree(tree, root, None).ok()?;
    let mut lacking = example.required_variables();
    lacking.retain(|name| !example.variable_files().any(|file| file.contents.sets(name)));
    let read = |(name, real): (String, PathBuf)| {
        let file = UserVariableFile::read(&name, &real).ok()?;
        Some(UserVariableFile { place: Some(name), ..file })
    };
    let gain =
        |file: &UserVariableFile| lacking.iter().filter(|name| file.contents.sets(name)).count();
    let files = beside.into_iter().rev().filter_map(read).filter(|file| gain(file) > 0);
    files.max_by_key(gain).map(Arc::new)
}
