//! A module's examples as they were at a commit, calling the module as it was and as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::load::{ModuleFile, is_module_file};
use tfprobe_config::syntax::{Block, ExpressionKind, Span};
use tfprobe_model::{Address, Constraint, ProviderSource};
use tfprobe_system::error::Result;
use tfprobe_system::files::{self, join_lexically};
use tfprobe_system::process::Scratch;

use super::interface::{Interface, misfits};
use super::literals::{string, text};
use super::reading::local_source;
use super::releases::{RemoteSource, repository_names};
use super::repository::{Repository, Side};
use super::requirements::requirement;
use super::snapshot::Configuration;
use super::sources::ModuleSources;
use super::tree::{Entry, Tree, relative_path};

const EXAMPLES: &str = "examples";

/// One example of the commit, in three trees. All have it at the same place.
pub struct Example {
    root: PathBuf,
    /// With the module of the commit.
    old: Arc<Tree>,
    /// With the module of the working tree.
    new: Arc<Tree>,
    /// The same, less whatever in the example no longer fits the module, if anything is left.
    adapted: Option<Arc<Tree>>,
    /// The module calls, resources and outputs that do not fit, or that depend on one which does not.
    pub misfits: Vec<Address>,
    /// Each provider of which no version suits both the example and the new module, with what they
    /// ask for together. The adapted example takes any version.
    pub conflicts: Vec<(ProviderSource, String)>,
    /// What the modules that it calls have lost although it fits them, each with the module's folder.
    pub unused_losses: BTreeSet<(String, String)>,
    /// An example that does not call the module would test nothing.
    pub calls_the_module: bool,
    pub warnings: Vec<String>,
    _edited_files: Scratch,
}

impl Example {
    /// With the old module and with the new one. `namespace` is the case's, if it has a cluster.
    pub fn sides(&self, namespace: Option<&str>) -> Result<[Configuration; 2]> {
        let read = |tree| Configuration::in_tree(tree, &self.root, namespace);
        Ok([read(&self.old)?, read(&self.new)?])
    }

    pub fn adapted(&self, namespace: Option<&str>) -> Result<Option<Configuration>> {
        let read = |tree| Configuration::in_tree(tree, &self.root, namespace);
        self.adapted.as_ref().map(read).transpose()
    }

    /// Its place in the working copy.
    pub fn root(&self) -> &Path {
        &self.root
    }
}

/// Changes to the files of one module, by file name. Every line stays where it is.
#[derive(Default)]
struct Edits(BTreeMap<String, Vec<(Range<usize>, String)>>);

impl Edits {
    fn replace(&mut self, file: &ModuleFile, span: &Span, with: &str) {
        let line_ends = "\n".repeat(span.text().matches('\n').count());
        let edit = (span.range.clone(), format!("{with}{line_ends}"));
        self.0.entry(file.name.clone()).or_default().push(edit);
    }

    /// In JSON, a comment in a property's place keeps the commas around it right.
    fn remove(&mut self, file: &ModuleFile, span: &Span) {
        self.replace(file, span, if file.is_json() { "\"//\": null" } else { "" });
    }

    /// Writes the edited files into `folder`, and puts them at `place` in the tree.
    fn apply(
        self,
        sources: &ModuleSources,
        folder: &Path,
        place: &Path,
        to: &mut Tree,
    ) -> Result<()> {
        for (name, mut edits) in self.0 {
            let mut text = sources.0[&name].text.clone();
            edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
            edits.into_iter().for_each(|(range, with)| text.replace_range(range, &with));
            files::write(&folder.join(&name), text)?;
            to.0.insert(place.join(&name), Entry::File(folder.join(&name)));
        }
        Ok(())
    }
}

fn module_at(tree: &Tree, place: &Path) -> Result<ModuleSources> {
    ModuleSources::as_written(tree.files_in(&tree.folder(place).unwrap_or(place.to_owned())))
}

fn blocks_of<'a>(
    sources: &'a ModuleSources,
    kind: &'a str,
) -> impl Iterator<Item = (&'a ModuleFile, &'a Block)> {
    sources.parsed().flat_map(move |file| file.body.blocks_of(kind).map(move |it| (file, it)))
}

impl Repository {
    /// The outermost folders in `examples` that hold a configuration, by their path from the module.
    pub fn examples(&self, side: Side) -> Vec<String> {
        let (tree, all) = (self.tree(side), self.root.join(EXAMPLES));
        let sources = tree.below(&all).map(|(place, _)| place).filter(|place| {
            place.file_name().is_some_and(|name| is_module_file(&name.to_string_lossy()))
        });
        let folders = BTreeSet::from_iter(sources.filter_map(|place| place.parent()));
        // Files directly in `examples` are an example of their own, beside those in its folders.
        let is_inner = |folder: &Path| {
            folder.ancestors().skip(1).any(|above| above != all && folders.contains(above))
        };
        let outermost = folders.iter().filter(|folder| !is_inner(folder));
        outermost.map(|folder| relative_path(&self.root, folder).display().to_string()).collect()
    }

    /// Whether the folder configures a provider, as only a root module does.
    pub fn is_a_root_module(&self) -> Result<bool> {
        Ok(blocks_of(&module_at(&self.old, &self.root)?, "provider").next().is_some())
    }

    /// `name` is one of the commit's [`Self::examples`].
    pub fn example(&self, name: &str) -> Result<Example> {
        let (all, root) = (self.root.join(EXAMPLES), self.root.join(name));
        let scratch = Scratch::new()?;
        let mut old = Tree::clone(&self.old);
        let sources = module_at(&old, &root)?;
        let (edits, mut warnings) = self.call_locally(&sources, &root)?;
        edits.apply(&sources, &scratch.path().join("local"), &root, &mut old)?;

        // Examples share files, so the new side gets all of them as they were.
        let mut new = Tree::clone(&self.new);
        new.0.retain(|place, _| !place.starts_with(&all));
        new.0.extend(old.below(&all).map(|(place, entry)| (place.clone(), entry.clone())));
        let (old, new) = (Arc::new(old), Arc::new(new));
        let before = Configuration::in_tree(&old, &root, None)?;
        let required = Configuration::in_tree(&new, &root, None)?.requirements.providers;
        warnings.extend(dropped_majors(&before.requirements.providers, &required));
        let conflicts = required.into_iter().filter(|(_, versions)| versions.example().is_none());
        let conflicts = Vec::from_iter(conflicts.map(|(source, it)| (source, it.to_string())));

        let sources = module_at(&new, &root)?;
        let (mut interfaces, mut unused_losses) = (BTreeMap::new(), BTreeSet::new());
        for (_, call) in blocks_of(&sources, "module") {
            if let Some(place) =
                local_source(call).and_then(|it| join_lexically(&root, it.as_ref()))
            {
                let [was, is] = [module_at(&old, &place)?, module_at(&new, &place)?];
                if let [Some(old), Some(new)] = [&was, &is].map(Interface::of)
                    && is.0.values().all(|file| file.parsed.is_ok())
                {
                    let folder = relative_path(&self.root, &place).display().to_string();
                    unused_losses
                        .extend(old.lost_in(&new).into_iter().map(|it| (folder.clone(), it)));
                }
                interfaces.insert(call.label(0), Interface::of(&is));
            }
        }
        let misfits = misfits(&sources, &interfaces);
        unused_losses.retain(|_| misfits.is_empty());
        let is_kept = |name: &&str| !misfits.iter().any(|it| it.name == format!("module.{name}"));
        let needs_adapting = !misfits.is_empty() || !conflicts.is_empty();
        let mut adapted = None;
        if needs_adapting && interfaces.keys().any(is_kept) {
            let (mut edits, mut tree) = (Edits::default(), Tree::clone(&new));
            misfits.iter().for_each(|it| edits.remove(it.file, it.span));
            lift_versions(&sources, &conflicts, &mut edits);
            edits.apply(&sources, &scratch.path().join("adapted"), &root, &mut tree)?;
            adapted = Some(Arc::new(tree));
        }
        Ok(Example {
            misfits: misfits.iter().filter_map(|it| it.name.parse().ok()).collect(),
            calls_the_module: before.modules.iter().any(|place| !place.starts_with(&all)),
            _edited_files: scratch,
            root,
            old,
            new,
            adapted,
            conflicts,
            unused_losses,
            warnings,
        })
    }

    /// Points each call that would fetch this very module at its folder. Returns a warning for each.
    fn call_locally(&self, example: &ModuleSources, root: &Path) -> Result<(Edits, Vec<String>)> {
        let mut names = repository_names(self.real_top());
        let module_name = self.root.file_name().unwrap_or_default().to_string_lossy();
        names.insert(module_name.to_lowercase());
        let calls = || blocks_of(example, "module");
        // If no name of the repository is a published one, a call is known by its arguments.
        let goes_by_arguments = !names.iter().any(|it| it.starts_with("terraform-"))
            && calls().all(|(_, call)| local_source(call).is_none());
        let (mut edits, mut warnings) = (Edits::default(), Vec::new());
        for (file, call) in calls() {
            let Some(source) = string(&call.body, "source") else { continue };
            let Some(remote) = RemoteSource::parse(source) else { continue };
            let places =
                [&self.root, &self.top].map(|it| join_lexically(it, remote.folder.as_ref()));
            let Some(place) = places.into_iter().flatten().find_map(|it| self.old.folder(&it))
            else {
                continue;
            };
            let Some(interface) = Interface::of(&module_at(&self.old, &place)?) else { continue };
            let is_ours = names.contains(&remote.repository)
                || goes_by_arguments && interface.is_meant_by(call);
            if !is_ours {
                continue;
            }
            let path = format!("{}/", relative_path(root, &place).display());
            for attribute in call.body.attributes() {
                match attribute.name.as_str() {
                    "source" => edits.replace(file, &attribute.value.span, &format!("{path:?}")),
                    "version" => edits.remove(file, &attribute.span),
                    _ => {}
                }
            }
            let name = call.label(0);
            warnings.push(format!("module.{name} calls {path} in place of its published source"));
        }
        Ok((edits, warnings))
    }
}

/// Both sides take the newest version that they allow, so a caller on an older one is not tested.
fn dropped_majors(
    old: &BTreeMap<ProviderSource, Constraint>,
    new: &BTreeMap<ProviderSource, Constraint>,
) -> Vec<String> {
    let dropped = |(source, versions): (&ProviderSource, &Constraint)| {
        let (before, after) = (old.get(source)?, versions.example()?);
        let earlier = before.example().filter(|it| it.major < after.major && !before.is_any())?;
        (before.allows(&after) && !versions.allows(&earlier)).then(|| {
            format!(
                "{source} {}.x is no longer allowed, so its users must upgrade it, which was not tested",
                earlier.major
            )
        })
    };
    new.iter().filter_map(dropped).collect()
}

/// Lets the example take any version of these providers.
fn lift_versions(example: &ModuleSources, of: &[(ProviderSource, String)], edits: &mut Edits) {
    for (file, settings) in blocks_of(example, "terraform") {
        let lists = settings.body.blocks_of("required_providers");
        for entry in lists.flat_map(|list| list.body.attributes()) {
            let version = match &entry.value.kind {
                ExpressionKind::Object(fields) => {
                    fields.iter().find(|(key, _)| text(key) == Some("version")).map(|it| &it.1)
                }
                _ => Some(&entry.value),
            };
            if let Some(version) = version
                && of.iter().any(|(source, _)| *source == requirement(entry).0)
            {
                edits.replace(file, &version.span, "\">= 0\"");
            }
        }
    }
}
