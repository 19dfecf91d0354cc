//! Walks from a root module to every file that it can reach.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::load::{TwinRule, is_module_file};
use tfprobe_config::syntax::{ExpressionKind, Source, parse_body};
use tfprobe_model::Constraint;
use walkdir::{DirEntry, WalkDir};

use super::literals::{expressions, is_sensitive, paths_outside, string};
use super::namespace::namespace_overrides;
use super::reading::{Reading, local_source};
use super::snapshot::{Configuration, Content, ROOT};
use super::sources::{ModuleSources, TEMPLATE_SUFFIX};
use crate::error::{Context, Error, Result, bail};
use crate::files::{self, join_lexically};
use crate::hcl::Names;
use crate::process::is_scratch;

const MAX_FILES: usize = 20_000;
const MAX_BYTES: u64 = 512 << 20;
const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(super) struct Collector<'a> {
    names: &'a Names,
    /// The case's namespace, if it has a cluster.
    namespace: Option<&'a str>,
    configuration: Configuration,
    /// The real folder behind each module's place in the working copy.
    modules: BTreeMap<PathBuf, PathBuf>,
    sources: BTreeMap<PathBuf, ModuleSources>,
    bytes: u64,
}

impl<'a> Collector<'a> {
    pub fn collect(
        folder: &Path,
        names: &'a Names,
        namespace: Option<&'a str>,
    ) -> Result<Configuration> {
        let (configuration, modules, sources, bytes) = Default::default();
        let mut collector = Self { names, namespace, configuration, modules, sources, bytes };
        collector.add_module(folder, Path::new(ROOT))?;
        let readings = TwinRule::ALL.map(|rule| (rule, Reading::of(&collector.sources, rule)));
        collector.configuration.readings = readings.into();
        let real = collector.modules[Path::new(ROOT)].clone();
        collector.honour_lock_file(&real)?;
        Ok(collector.configuration)
    }

    /// Gathers what any engine could reach, so that one working copy serves them all.
    fn add_module(&mut self, real: &Path, place: &Path) -> Result<()> {
        let real = real.canonicalize().cannot("open the configuration folder", real)?;
        match self.modules.get(place) {
            Some(known) if *known == real => return Ok(()),
            Some(known) => bail!(
                "modules {} and {} would share one folder in the working copy",
                known.display(),
                real.display()
            ),
            None if self.modules.len() >= MAX_FILES => {
                bail!("more than {MAX_FILES} module folders are reachable")
            }
            None => self.modules.insert(place.to_owned(), real.clone()),
        };
        self.add_files(&real, place)?;
        let sources = ModuleSources::local(&real, self.names)?;
        self.configuration.requirements.add_for_any_engine(&sources);
        for (name, file) in &sources.0 {
            let (text, checksum) = (file.text.clone(), file.checksum.clone());
            let content = Content::Source { text, checksum, is_parsed: file.parsed.is_ok() };
            self.configuration.files.insert(place.join(name), content);
        }
        for (name, text) in self.namespace.iter().flat_map(|it| namespace_overrides(&sources, it)) {
            self.configuration.files.insert(place.join(name), Content::Generated(text));
        }

        let calls = || sources.parsed().flat_map(|file| file.body.blocks_of("module"));
        let called: BTreeSet<_> = calls().filter_map(|it| string(&it.body, "source")).collect();
        // Engines link to such a module instead of copying it, so `path.module` would be the user's folder.
        if let Some(source) =
            called.iter().find(|it| it.starts_with('/') || it.starts_with("file:"))
        {
            return Err(Error::new(format!("the module source {source} cannot be isolated"))
                .help("write it as a path that starts with ./ or ../"));
        }
        // A missing folder is the engine's to report, with the line that names it.
        for source in calls().filter_map(local_source).filter(|it| real.join(it).is_dir()) {
            self.add_module(&real.join(source), &place_of(place, source)?)?;
        }
        let mentioned: BTreeSet<_> =
            sources.parsed().flat_map(|file| paths_outside(&file.body)).collect();
        for path in mentioned.difference(&called) {
            if Path::new(path).file_name().is_some() && real.join(path).exists() {
                self.add_files(&real.join(path), &place_of(place, path)?)?;
            }
        }
        if place == Path::new(ROOT) {
            self.note_root(&real, &sources)?;
        }
        self.sources.insert(place.to_owned(), sources);
        Ok(())
    }

    /// Notes a file, or everything below a folder, for copying. Links are followed, so that no write
    /// in the working copy can reach the user's own files.
    fn add_files(&mut self, real: &Path, place: &Path) -> Result<()> {
        let walk = WalkDir::new(real).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_left_out(entry)) {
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
            let below = entry.path().strip_prefix(real).unwrap_or(entry.path());
            let target = if entry.depth() == 0 { place.to_owned() } else { place.join(below) };
            if !self.configuration.files.contains_key(&target) {
                self.bytes += entry.metadata().map_or(0, |metadata| metadata.len());
                self.configuration.files.insert(target, Content::Copy(entry.into_path()));
            }
            if self.configuration.files.len() > MAX_FILES || self.bytes > MAX_BYTES {
                let limit = format!("{MAX_FILES} files or {} MiB", MAX_BYTES >> 20);
                let error = Error::new(format!(
                    "{} takes the configuration past the limit of {limit}",
                    real.display()
                ));
                return Err(error.help(
                    "every case copies its configuration folder; give it a folder of its own",
                ));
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
        for variable in blocks("variable") {
            *self.configuration.variables.entry(variable.label(0).to_owned()).or_default() |=
                is_sensitive(variable);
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

    /// Its versions only: its checksums are of one registry's builds.
    fn honour_lock_file(&mut self, real: &Path) -> Result<()> {
        let path = real.join(LOCK_FILE);
        if !path.exists() {
            return Ok(());
        }
        let lock = Source::new(&path.display().to_string(), files::read_text(&path)?);
        let body = parse_body(&lock)
            .map_err(|it| Error::new(it.message).at(lock.name(), lock.text(), it.span.range))?;
        for entry in body.blocks_of("provider") {
            let version = string(&entry.body, "version").and_then(|text| text.parse().ok());
            let (Ok(source), Some(version)) = (entry.label(0).parse(), version) else { continue };
            for requirements in self.configuration.all_requirements() {
                if let Some(constraint) = requirements.providers.get_mut(&source)
                    && constraint.allows(&version)
                {
                    constraint.narrow(&Constraint::exactly(&version));
                }
            }
        }
        Ok(())
    }
}

fn place_of(module: &Path, relative: &str) -> Result<PathBuf> {
    join_lexically(module, Path::new(relative)).ok_or_else(|| {
        let limit = Path::new(ROOT).components().count();
        Error::new(format!("{relative} climbs more than {limit} folders above the root module"))
    })
}

fn is_left_out(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if entry.file_type().is_dir() {
        let holds = |file| entry.path().join(file).exists();
        return matches!(
            &*name,
            ".terraform" | ".git" | "terraform.tfstate.d" | ".terragrunt-cache"
        ) || is_scratch(entry.file_name())
            || holds("CACHEDIR.TAG")
            || holds("results.json") && holds("report.md");
    }
    matches!(&*name, ".git" | LOCK_FILE)
        || name.contains(".tfstate")
        || name.ends_with(".probe.hcl")
        || name.strip_suffix(TEMPLATE_SUFFIX).is_some_and(is_module_file)
}
