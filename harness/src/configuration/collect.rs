//! Walks from a root module to every file that it can reach.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hcl_edit::visit::Visit;
use hcl_edit::{Decorated, Spanned};
use tfprobe_model::Constraint;
use walkdir::{DirEntry, WalkDir};

use super::module_file::{ModuleFile, is_module_file};
use super::namespace::namespace_override;
use super::requirements::{is_sensitive, label, string};
use super::snapshot::{Configuration, Content, ROOT};
use crate::error::{Context, Error, Result, bail};
use crate::files::{self, join_lexically};
use crate::hcl::{Names, Source};
use crate::process::is_scratch;

const MAX_FILES: usize = 20_000;
const MAX_BYTES: u64 = 512 << 20;
const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const NAMESPACE_OVERRIDE: &str = "tfprobe_override.tf";

pub(super) struct Collector<'a> {
    pub names: &'a Names,
    /// The case's namespace, if it has a cluster.
    pub namespace: Option<&'a str>,
    pub configuration: Configuration,
    /// The real folder behind each module's place in the working copy.
    pub modules: BTreeMap<PathBuf, PathBuf>,
    pub bytes: u64,
}

impl Collector<'_> {
    pub fn add_module(&mut self, real: &Path, place: &Path) -> Result<()> {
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
        let sources = self.read_sources(&real)?;
        let bodies: Vec<_> = sources.values().map(|file| &file.body).collect();
        self.configuration.requirements.add_module(&sources);

        let mut mentioned = MentionedPaths::default();
        let mut children = Vec::new();
        for body in &bodies {
            mentioned.visit_body(body);
            children.extend(
                body.get_blocks("module")
                    .filter(|it| it.body.has_attribute("source"))
                    .map(|it| string(&it.body, "source")),
            );
        }
        for (name, file) in &sources {
            let content = if file.parsed { Content::Source } else { Content::Unparsed };
            self.configuration.files.insert(place.join(name), content(file.text.clone()));
        }
        if let Some(text) =
            self.namespace.and_then(|namespace| namespace_override(&sources, namespace))
        {
            self.configuration
                .files
                .insert(place.join(NAMESPACE_OVERRIDE), Content::Generated(text));
        }
        // Engines link to such a module instead of copying it, so `path.module` would be the user's folder.
        if let Some(source) =
            children.iter().flatten().find(|it| it.starts_with('/') || it.starts_with("file:"))
        {
            return Err(Error::new(format!("the module source {source} cannot be isolated"))
                .help("write it as a path that starts with ./ or ../"));
        }
        for child in &children {
            match child.filter(|source| source.starts_with("./") || source.starts_with("../")) {
                // A missing folder is the engine's to report, with the line that names it.
                Some(source) if !real.join(source).is_dir() => {}
                Some(source) => self.add_module(&real.join(source), &place_of(place, source)?)?,
                None => self.configuration.requirements.has_remote_modules = true,
            }
        }
        for path in mentioned.0.iter().filter(|path| !children.contains(&Some(path.as_str()))) {
            if Path::new(path).file_name().is_some() && real.join(path).exists() {
                self.add_files(&real.join(path), &place_of(place, path)?)?;
            }
        }
        if place == Path::new(ROOT) {
            self.note_root(&real, &sources)?;
        }
        Ok(())
    }

    /// The module's source files, with templates rendered.
    fn read_sources(&self, folder: &Path) -> Result<BTreeMap<String, ModuleFile>> {
        let mut sources = BTreeMap::new();
        for entry in fs::read_dir(folder).cannot("list", folder)? {
            let path = entry.cannot("list", folder)?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let rendered = name.strip_suffix(".tftpl");
            let name = rendered.unwrap_or(&name);
            // A link to nowhere is read, and fails: without the file, a case would test something else.
            if !is_module_file(name) || path.metadata().is_ok_and(|it| !it.is_file()) {
                continue;
            }
            let mut text = files::read_text(&path)?;
            if rendered.is_some() {
                text = self.names.render(&Source { name: path.display().to_string(), text })?;
            }
            let file = ModuleFile::isolated(name, text);
            // The engine may accept it, and would then miss the modules that we did not gather.
            if !file.parsed && !file.is_json {
                Source { name: path.display().to_string(), text: file.text.clone() }
                    .check_depth()?;
            }
            if sources.insert(name.to_owned(), file).is_some() {
                bail!(
                    "{} holds both {name} and the template that is rendered to that name",
                    folder.display()
                );
            }
        }
        Ok(sources)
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

    fn note_root(&mut self, real: &Path, sources: &BTreeMap<String, ModuleFile>) -> Result<()> {
        if sources.is_empty() {
            let error = Error::new(format!("{} holds no configuration", real.display()));
            return Err(error
                .help("put a .tf or .tf.tftpl file there, or name another folder with `config`"));
        }
        let blocks = || sources.values().flat_map(|file| file.body.blocks());
        for variable in blocks().filter(|block| block.has_ident("variable")) {
            *self.configuration.variables.entry(label(variable, 0).to_owned()).or_default() |=
                is_sensitive(variable);
        }
        self.configuration.outputs = blocks()
            .filter(|it| it.has_ident("output"))
            .map(|it| label(it, 0).to_owned())
            .collect();
        self.configuration.is_understood = sources.values().all(|file| file.parsed);

        // Locals can refer to resources, so they stay only if a provider may need them.
        let uses_locals =
            sources.values().any(|file| file.keeping(&["provider"]).contains("local."));
        let kinds = ["terraform", "provider", "variable", if uses_locals { "locals" } else { "" }];
        let kept = sources.iter().map(|(name, file)| (name.clone(), file.keeping(&kinds)));
        self.configuration.provider_sources = kept.collect();
        self.honour_lock_file(real)
    }

    /// Its versions only: its checksums are of one registry's builds.
    fn honour_lock_file(&mut self, real: &Path) -> Result<()> {
        let path = real.join(LOCK_FILE);
        if !path.exists() {
            return Ok(());
        }
        let lock = Source { name: path.display().to_string(), text: files::read_text(&path)? };
        for entry in lock.parse()?.get_blocks("provider") {
            let version = string(&entry.body, "version").and_then(|text| text.parse().ok());
            if let (Ok(source), Some(version)) = (label(entry, 0).parse(), version)
                && let Some(constraint) = self.configuration.requirements.providers.get_mut(&source)
                && constraint.allows(&version)
            {
                constraint.narrow(&Constraint::exactly(&version));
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
        || name.strip_suffix(".tftpl").is_some_and(is_module_file)
}

/// Strings such as `"../chart"` and `"${path.module}/../policy.json"`.
#[derive(Default)]
struct MentionedPaths(Vec<String>);

impl Visit for MentionedPaths {
    fn visit_string(&mut self, text: &Decorated<String>) {
        let path = text.trim_start_matches("${path.module}/").trim_start_matches("./");
        self.0.extend(path.starts_with("../").then(|| path.to_owned()));
    }

    fn visit_literal(&mut self, text: &Spanned<String>) {
        let path = text.strip_prefix('/').unwrap_or(text);
        self.0.extend(path.starts_with("../").then(|| path.to_owned()));
    }
}
