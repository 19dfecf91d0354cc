//! Walks from a root module to the modules that it calls, and gathers their files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::VariableFile;
use tfprobe_config::load::{TwinRule, is_module_file, module_file_paths};
use tfprobe_config::syntax::ExpressionKind;
use tfprobe_config::tree::{CallBlock, ModuleTree, WrittenModule, expressions};
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files::join_lexically;

use super::inputs::UserVariableFile;
use super::left_out::{LOCK_FILE, is_state};
use super::literals::paths_outside;
use super::lock_file::LockFile;
use super::namespace::namespace_overrides;
use super::reading::Reading;
use super::snapshot::{Configuration, Content, ROOT};
use super::sources::{ModuleSources, REPLACED_BY_INLINE, TEMPLATE_SUFFIX, Templates};
use super::surroundings::{Budget, entries, placed};
use super::tree::{Entry, Tree};

pub(super) struct Collector<'a> {
    /// The case's namespace, if it has a cluster.
    namespace: Option<&'a str>,
    configuration: Configuration,
    /// The real folder behind each place of a scenario's module.
    folders: BTreeMap<PathBuf, PathBuf>,
    modules: ModuleTree,
    budget: Budget,
}

impl<'a> Collector<'a> {
    fn new(namespace: Option<&'a str>) -> Self {
        Self {
            namespace,
            configuration: Configuration::default(),
            folders: BTreeMap::new(),
            modules: ModuleTree::default(),
            budget: Budget::COPY,
        }
    }

    /// Gathers the module in a folder. Without `templates`, the folder is read as an engine would
    /// read it, and nothing is rendered.
    pub fn from_folder(
        folder: &Path,
        inline: Option<&str>,
        templates: Option<&dyn Templates>,
        namespace: Option<&'a str>,
    ) -> Result<Configuration> {
        let mut collector = Self::new(namespace);
        collector.add_folder(folder, Path::new(ROOT), inline, templates)?;
        let real = collector.folders[Path::new(ROOT)].clone();
        let beside =
            module_file_paths(&real, |name| name == LOCK_FILE || VariableFile::is_automatic(name));
        let mut configuration = collector.finish(&real, beside.map_err(Error::new)?)?;
        configuration.real_root = Some(real);
        configuration.add_surroundings();
        Ok(configuration)
    }

    /// Gathers the module at `root` in a tree that is copied whole.
    pub fn from_tree(
        tree: &Arc<Tree>,
        root: &Path,
        namespace: Option<&'a str>,
    ) -> Result<Configuration> {
        let mut collector = Self::new(namespace);
        collector.configuration.tree = tree.clone();
        collector.configuration.root = root.to_owned();
        // A missing folder is the engine's to report, with the line that names it.
        let locate = |_: &_, caller: &Path, call: CallBlock| match call.local_source() {
            Some(source) => Ok(tree.folder(&place_of(caller, source)?)),
            None => Ok(None),
        };
        collector.modules =
            ModuleTree::follow(root, |_, place| collector.add_from_tree(tree, place), locate)?;
        let name = root.file_name().map_or(root, Path::new);
        collector.finish(name, tree.files_in(root))
    }

    /// Notes the module at a place in a tree that is copied whole.
    fn add_from_tree(&mut self, tree: &Tree, place: &Path) -> Result<WrittenModule> {
        let children = tree.below(place).filter(|(child, _)| child.parent() == Some(place));
        for (link, _) in children.filter(|(_, entry)| matches!(entry, Entry::Link(_))) {
            let name = link.file_name().unwrap_or_default().to_string_lossy();
            if is_module_file(&name) || VariableFile::is_automatic(&name) {
                self.configuration.loaded_links.push(link.clone());
            }
        }
        self.add_sources(place, ModuleSources::as_written(tree.files_in(place))?)
    }

    /// Completes the configuration. `beside` has files of the root module's folder, by name, and
    /// errors call that folder `shown`.
    fn finish(mut self, shown: &Path, beside: BTreeMap<String, PathBuf>) -> Result<Configuration> {
        let Configuration { root, tree, readings, reach, modules, automatic_files, .. } =
            &mut self.configuration;
        *readings =
            TwinRule::ALL.map(|rule| (rule, Reading::of(&self.modules, tree, root, rule))).into();
        modules.extend(self.modules.modules().map(|(place, _)| place.to_owned()));
        // A variable file that cannot be read is the engine's to report.
        let automatic = beside.iter().filter(|(name, _)| VariableFile::is_automatic(name));
        automatic_files
            .extend(automatic.flat_map(|(name, path)| UserVariableFile::read(name, path)));
        for (_, value) in automatic_files.iter().flat_map(|file| file.contents.values()) {
            reach.add_value(value, root);
        }
        if let Some(module) = self.modules.module(root) {
            note_root(&mut self.configuration, shown, module)?;
        }
        if let Some(path) = beside.get(LOCK_FILE) {
            let Configuration { lock_file, requirements, .. } = &mut self.configuration;
            *lock_file = LockFile::read(path)?;
            lock_file.bind(requirements, None);
        }
        Ok(self.configuration)
    }

    /// Notes what any engine could read of a module, so that one working copy serves them all.
    fn add_sources(&mut self, place: &Path, sources: ModuleSources) -> Result<WrittenModule> {
        let Configuration { root, files, reach, requirements, .. } = &mut self.configuration;
        let module = sources.written;
        requirements.add_for_any_engine(&module);
        module.files().for_each(|file| reach.add_body(&file.body, place, root));
        for (name, file) in sources.files {
            let content = Content::Source {
                text: file.text,
                checksum: file.checksum,
                is_parsed: module.0[&name].is_ok(),
                is_in_tree: self.folders.is_empty() && file.state_settings.is_none(),
                state_settings: file.state_settings,
                real: file.real,
            };
            files.insert(place.join(name), content);
        }
        if let Some(namespace) = self.namespace {
            for (name, text) in namespace_overrides(&module, namespace) {
                files.insert(place.join(name), Content::Generated(text));
            }
        }
        // Engines link to such a module instead of copying it, so `path.module` would be the user's folder.
        let is_absolute = |source: &&str| source.starts_with('/') || source.starts_with("file:");
        if let Some(source) = module.calls().filter_map(CallBlock::source).find(is_absolute) {
            return Err(Error::new(format!("the module source {source} cannot be isolated"))
                .help("write it as a path that starts with ./ or ../"));
        }
        Ok(module)
    }

    /// Gathers a scenario's module, those that it calls, and the files that its literals name.
    fn add_folder(
        &mut self,
        real: &Path,
        place: &Path,
        inline: Option<&str>,
        templates: Option<&dyn Templates>,
    ) -> Result<()> {
        let real = real.canonicalize().cannot("open the configuration folder", real)?;
        match self.folders.get(place) {
            Some(known) if *known == real => return Ok(()),
            Some(known) => bail!(
                "modules {} and {} would share one folder in the working copy",
                known.display(),
                real.display()
            ),
            None if self.folders.len() >= Budget::COPY.files => {
                bail!("more than {} module folders are reachable", Budget::COPY.files)
            }
            None => self.folders.insert(place.to_owned(), real.clone()),
        };
        self.add_files(&real, place)?;
        if inline.is_some() {
            for name in REPLACED_BY_INLINE {
                self.configuration.files.remove(&place.join(name));
            }
        }
        let sources = match templates {
            Some(templates) => ModuleSources::local(&real, inline, templates)?,
            None => ModuleSources::in_folder(&real)?,
        };
        let module = self.add_sources(place, sources)?;
        let called = Vec::from_iter(module.calls().filter_map(CallBlock::local_source));
        // A missing folder is the engine's to report, with the line that names it.
        for source in called.iter().filter(|source| real.join(source).is_dir()) {
            self.add_folder(&real.join(source), &place_of(place, source)?, None, templates)?;
        }
        let mentioned: BTreeSet<_> =
            module.files().flat_map(|file| paths_outside(&file.body)).collect();
        for path in mentioned.into_iter().filter(|path| !called.contains(path)) {
            if Path::new(path).file_name().is_some() && real.join(path).exists() {
                self.add_files(&real.join(path), &place_of(place, path)?)?;
            }
        }
        self.modules.insert(place.to_owned(), module);
        Ok(())
    }

    /// Notes a file, or everything below a folder, for copying. Links are followed, so that no write
    /// in the working copy can reach the user's own files.
    fn add_files(&mut self, real: &Path, place: &Path) -> Result<()> {
        for entry in entries(real) {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_file() => entry,
                Err(error)
                    if error
                        .io_error()
                        .is_some_and(|e| e.kind() == std::io::ErrorKind::PermissionDenied) =>
                {
                    return Err(error).cannot("copy", real);
                }
                // Folders, sockets, dangling links and loops hold nothing to copy.
                _ => continue,
            };
            let target = placed(&entry, real, place);
            let name = entry.file_name().to_string_lossy();
            let Configuration { files, tree, .. } = &self.configuration;
            let is_inner = entry.depth() > 0;
            if files.contains_key(&target)
                || tree.0.contains_key(&target)
                || is_inner && (name == LOCK_FILE || name.ends_with(".probe.hcl"))
            {
                continue;
            }
            // Evidence documents store digests, so which files count in one must not change.
            let is_template = name.strip_suffix(TEMPLATE_SUFFIX).is_some_and(is_module_file);
            let is_summed = !is_inner || !(name.contains(".tfstate") || is_template);
            let path = entry.path().to_owned();
            if is_state(&path) {
                self.configuration.note_withheld(&target);
                self.configuration
                    .files
                    .extend(is_summed.then_some((target, Content::Withheld(path))));
                continue;
            }
            self.budget.spend(&entry).ok_or_else(|| {
                let real = real.display();
                let limit = Budget::COPY;
                Error::new(format!("{real} takes the configuration past the limit of {limit}"))
                    .help("every case copies its configuration folder; give it a folder of its own")
            })?;
            if is_summed {
                self.configuration.files.insert(target, Content::Copy(path));
            } else {
                Arc::make_mut(&mut self.configuration.tree).0.insert(target, Entry::File(path));
            }
        }
        Ok(())
    }
}

/// Notes the root module's variables, and the source that its providers need. Errors call the
/// module's folder `shown`.
fn note_root(
    configuration: &mut Configuration,
    shown: &Path,
    module: &WrittenModule,
) -> Result<()> {
    if module.0.is_empty() {
        let error = Error::new(format!("{} holds no configuration", shown.display()));
        return Err(
            error.help("put a .tf or .tf.tftpl file there, or name another folder with `config`")
        );
    }
    let names = module.blocks_of("variable").map(|block| block.label(0).to_owned());
    configuration.variables.extend(names);
    for block in module.blocks_of("variable") {
        if let Some(written) = block.body.attribute("type") {
            configuration.variable_types.insert(block.label(0).to_owned(), written.value.clone());
        }
    }
    configuration.is_understood = module.errors().next().is_none();

    // Locals can refer to resources, so they stay only if a provider may need them.
    let mut in_providers = module.blocks_of("provider").flat_map(|block| expressions(&block.body));
    let uses_locals = in_providers
        .any(|part| matches!(&part.kind, ExpressionKind::Variable(name) if name == "local"));
    let is_kept = |kind: &str| {
        matches!(kind, "terraform" | "provider" | "variable") || uses_locals && kind == "locals"
    };
    let kept = module
        .files()
        .map(|file| (file.name.clone(), file.text_without(None, |kind| !is_kept(kind))));
    configuration.provider_sources = kept.collect();
    Ok(())
}

fn place_of(module: &Path, relative: &str) -> Result<PathBuf> {
    join_lexically(module, Path::new(relative)).ok_or_else(|| {
        let limit = Path::new(ROOT).components().count();
        Error::new(format!("{relative} climbs more than {limit} folders above the root module"))
    })
}
