//! Walks from a root module to the modules that it calls, and gathers their files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::VariableFile;
use tfprobe_config::load::{TwinRule, is_module_file, module_file_paths};
use tfprobe_config::syntax::ExpressionKind;
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files::join_lexically;

use super::inputs::UserVariableFile;
use super::left_out::{LOCK_FILE, is_state};
use super::literals::{expressions, paths_outside, string};
use super::lock_file::LockFile;
use super::namespace::namespace_overrides;
use super::reading::{Reading, local_source};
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
    sources: BTreeMap<PathBuf, ModuleSources>,
    budget: Budget,
}

impl<'a> Collector<'a> {
    fn new(namespace: Option<&'a str>) -> Self {
        let (configuration, folders, sources) = Default::default();
        Self { namespace, configuration, folders, sources, budget: Budget::COPY }
    }

    /// Without `templates`, the folder is read as an engine would, and none is rendered.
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

    /// The module at `root` in a tree that is copied whole.
    pub fn from_tree(
        tree: &Arc<Tree>,
        root: &Path,
        namespace: Option<&'a str>,
    ) -> Result<Configuration> {
        let mut collector = Self::new(namespace);
        (collector.configuration.tree, collector.configuration.root) =
            (tree.clone(), root.to_owned());
        let mut pending = vec![root.to_owned()];
        while let Some(place) = pending.pop() {
            if collector.sources.contains_key(&place) {
                continue;
            }
            let children = tree.below(&place).filter(|(it, _)| it.parent() == Some(&place));
            for (link, _) in children.filter(|(_, entry)| matches!(entry, Entry::Link(_))) {
                let name = link.file_name().unwrap_or_default().to_string_lossy();
                if is_module_file(&name) || VariableFile::is_automatic(&name) {
                    collector.configuration.loaded_links.push(link.clone());
                }
            }
            let sources = ModuleSources::as_written(tree.files_in(&place))?;
            // A missing folder is the engine's to report, with the line that names it.
            for source in collector.add_sources(&place, &sources)? {
                pending.extend(tree.folder(&place_of(&place, source)?));
            }
            collector.sources.insert(place, sources);
        }
        let name = root.file_name().map_or(root, Path::new);
        collector.finish(name, tree.files_in(root))
    }

    /// `beside` has files of the root module's folder, by name. `shown` is what errors call that.
    fn finish(mut self, shown: &Path, beside: BTreeMap<String, PathBuf>) -> Result<Configuration> {
        let Configuration { root, tree, readings, reach, modules, automatic_files, .. } =
            &mut self.configuration;
        *readings =
            TwinRule::ALL.map(|rule| (rule, Reading::of(&self.sources, tree, root, rule))).into();
        modules.extend(self.sources.keys().cloned());
        // A variable file that cannot be read is the engine's to report.
        let automatic = beside.iter().filter(|(name, _)| VariableFile::is_automatic(name));
        automatic_files
            .extend(automatic.flat_map(|(name, path)| UserVariableFile::read(name, path)));
        for (_, value) in automatic_files.iter().flat_map(|file| file.contents.values()) {
            reach.add_value(value, root);
        }
        if let Some(sources) = self.sources.remove(root) {
            self.note_root(shown, &sources)?;
        }
        if let Some(path) = beside.get(LOCK_FILE) {
            let Configuration { lock_file, requirements, .. } = &mut self.configuration;
            *lock_file = LockFile::read(path)?;
            lock_file.bind(requirements, None);
        }
        Ok(self.configuration)
    }

    /// Notes what any engine could read of a module, so that one working copy serves them all.
    /// Returns the sources of the local modules that it calls.
    fn add_sources<'s>(
        &mut self,
        place: &Path,
        sources: &'s ModuleSources,
    ) -> Result<Vec<&'s str>> {
        let Configuration { root, files, reach, requirements, .. } = &mut self.configuration;
        requirements.add_for_any_engine(sources);
        sources.parsed().for_each(|file| reach.add_body(&file.body, place, root));
        for (name, file) in &sources.0 {
            let content = Content::Source {
                text: file.text.clone(),
                checksum: file.checksum.clone(),
                is_parsed: file.parsed.is_ok(),
                is_in_tree: self.folders.is_empty() && file.state_settings.is_none(),
                state_settings: file.state_settings.clone(),
                real: file.real.clone(),
            };
            files.insert(place.join(name), content);
        }
        for (name, text) in self.namespace.iter().flat_map(|it| namespace_overrides(sources, it)) {
            files.insert(place.join(name), Content::Generated(text));
        }
        let calls = || sources.parsed().flat_map(|file| file.body.blocks_of("module"));
        // Engines link to such a module instead of copying it, so `path.module` would be the user's folder.
        let mut called = calls().filter_map(|it| string(&it.body, "source"));
        if let Some(source) = called.find(|it| it.starts_with('/') || it.starts_with("file:")) {
            return Err(Error::new(format!("the module source {source} cannot be isolated"))
                .help("write it as a path that starts with ./ or ../"));
        }
        Ok(calls().filter_map(local_source).collect())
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
        let called = self.add_sources(place, &sources)?;
        // A missing folder is the engine's to report, with the line that names it.
        for source in called.iter().filter(|it| real.join(it).is_dir()) {
            self.add_folder(&real.join(source), &place_of(place, source)?, None, templates)?;
        }
        let mentioned: BTreeSet<_> =
            sources.parsed().flat_map(|file| paths_outside(&file.body)).collect();
        for path in mentioned.into_iter().filter(|it| !called.contains(it)) {
            if Path::new(path).file_name().is_some() && real.join(path).exists() {
                self.add_files(&real.join(path), &place_of(place, path)?)?;
            }
        }
        self.sources.insert(place.to_owned(), sources);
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
            let (target, name) = (placed(&entry, real, place), entry.file_name().to_string_lossy());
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
                let (real, limit) = (real.display(), Budget::COPY);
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

    fn note_root(&mut self, real: &Path, sources: &ModuleSources) -> Result<()> {
        if sources.0.is_empty() {
            let error = Error::new(format!("{} holds no configuration", real.display()));
            return Err(error
                .help("put a .tf or .tf.tftpl file there, or name another folder with `config`"));
        }
        let blocks = |kind| sources.parsed().flat_map(move |file| file.body.blocks_of(kind));
        self.configuration.variables.extend(blocks("variable").map(|it| it.label(0).to_owned()));
        for block in blocks("variable") {
            if let Some(written) = block.body.attribute("type") {
                let name = block.label(0).to_owned();
                self.configuration.variable_types.insert(name, written.value.clone());
            }
        }
        self.configuration.is_understood = sources.0.values().all(|file| file.parsed.is_ok());

        // Locals can refer to resources, so they stay only if a provider may need them.
        let uses_locals = (blocks("provider").flat_map(|it| expressions(&it.body)))
            .any(|it| matches!(&it.kind, ExpressionKind::Variable(name) if name == "local"));
        let is_kept = |kind: &str| {
            matches!(kind, "terraform" | "provider" | "variable") || uses_locals && kind == "locals"
        };
        let kept =
            sources.parsed().map(|it| (it.name.clone(), it.text_without(None, |it| !is_kept(it))));
        self.configuration.provider_sources = kept.collect();
        Ok(())
    }
}

fn place_of(module: &Path, relative: &str) -> Result<PathBuf> {
    join_lexically(module, Path::new(relative)).ok_or_else(|| {
        let limit = Path::new(ROOT).components().count();
        Error::new(format!("{relative} climbs more than {limit} folders above the root module"))
    })
}
