//! Finds the deployments of a repository: from `tfprobe.hcl`, or else from its folders and variable files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tfprobe_config::VariableFile;
use tfprobe_model::Value;
use tfprobe_session::configuration::{FolderKind, STACK_FILE, Side, Survey, relative_path};
use tfprobe_system::error::{Error, Result};

use super::deployments::{Deployment, History, Kind, is_automatic, shown};
use super::settings::{RootSettings, SETTINGS_FILE, check_is_readable};

/// Returns the sets of variable files with which a root seems to be deployed. Files that set the same
/// variable are for different deployments, and any other file is for all of them.
fn guessed_var_files(survey: &Survey, root: &Path) -> Vec<Vec<PathBuf>> {
    let (automatic, mut named): (Vec<_>, Vec<_>) =
        survey.variable_files_of(root).into_iter().partition(|(file, _)| is_automatic(file, root));
    let is_a_sample = |file: &Path| {
        ["example", "sample", "template"]
            .iter()
            .any(|word| file.file_name().is_some_and(|name| name.to_string_lossy().contains(word)))
    };
    named.retain(|(file, values)| !values.is_empty() && !is_a_sample(file));
    let has_a_rival = |(file, values): &&(&Path, BTreeMap<String, Value>)| {
        named.iter().any(|(other, theirs)| {
            other != file && values.keys().any(|name| theirs.contains_key(name))
        })
    };
    let (rivals, common): (Vec<_>, Vec<_>) = named.iter().partition(has_a_rival);
    let common = Vec::from_iter(common.into_iter().map(|(file, _)| relative_path(root, file)));
    if !rivals.is_empty() {
        return rivals
            .into_iter()
            .map(|(file, _)| [&common[..], &[relative_path(root, file)]].concat())
            .collect();
    }
    let mut required =
        survey.variables_of(root).into_iter().filter(|(_, is_required)| *is_required);
    let needs_none =
        required.all(|(name, _)| automatic.iter().any(|(_, values)| values.contains_key(name)));
    // A root that works without its one set of files may well be deployed both ways.
    if needs_none && !common.is_empty() { vec![Vec::new(), common] } else { vec![common] }
}

struct Finder<'a> {
    survey: &'a Survey,
    settings: Vec<RootSettings>,
    /// The settings at the base, or none if they cannot be read.
    earlier: Vec<RootSettings>,
}

/// A block that names the folder itself takes the place of those with a glob.
fn blocks_for<'a>(all: &'a [RootSettings], folder: &Path) -> Vec<&'a RootSettings> {
    let (globs, own): (Vec<_>, Vec<_>) =
        all.iter().filter(|block| block.covers(folder)).partition(|block| block.is_a_glob());
    if own.is_empty() { globs } else { own }
}

impl Finder<'_> {
    fn deployments_of(&self, folder: &Path, kind: &Kind) -> Vec<Deployment> {
        let (blocks, earlier) =
            (blocks_for(&self.settings, folder), blocks_for(&self.earlier, folder));
        let configured = |block: &&RootSettings| {
            let mut deployment =
                Deployment::new(self.survey, folder, kind.clone(), (*block).clone());
            let alike = Vec::from_iter(earlier.iter().filter(|old| {
                old.gives_the_same_as(block) || earlier.len() == 1 && blocks.len() == 1
            }));
            let was_allowed = BTreeSet::from_iter(
                alike.iter().flat_map(|old| &old.allow).map(ToString::to_string),
            );
            deployment.new_allowances.extend(
                block
                    .allow
                    .iter()
                    .map(ToString::to_string)
                    .filter(|entry| !was_allowed.contains(entry)),
            );
            if !earlier.is_empty() && !earlier.iter().any(|old| old.gives_the_same_as(block)) {
                deployment.notes.push(format!(
                    "This change edits its inputs in {SETTINGS_FILE}. Both sides got the new ones."
                ));
            }
            Deployment { is_configured: true, ..deployment }
        };
        let guessed = |var_files: Vec<PathBuf>| {
            let names = Vec::from_iter(var_files.iter().map(|file| file.display().to_string()))
                .join(" and ");
            let mut deployment = Deployment::new(
                self.survey,
                folder,
                kind.clone(),
                RootSettings { var_files, ..RootSettings::default() },
            );
            let note = format!(
                "It is taken to be deployed with {names}. A root block in {SETTINGS_FILE} can say otherwise."
            );
            deployment.notes.extend((!names.is_empty()).then_some(note));
            deployment
        };
        let mut all = match (&blocks[..], kind) {
            ([], Kind::Root) => {
                Vec::from_iter(guessed_var_files(self.survey, folder).into_iter().map(guessed))
            }
            ([], _) => vec![guessed(Vec::new())],
            _ => blocks.iter().map(configured).collect(),
        };
        if all.len() > 1 {
            name_variants(&mut all);
        }
        if *kind == Kind::Root {
            self.add_unclaimed_files(folder, &mut all);
        }
        all
    }

    /// An edited variable file that no deployment is given, such as a deleted one, must not pass in silence.
    fn add_unclaimed_files(&self, folder: &Path, all: &mut [Deployment]) {
        let is_ours = |file: &&PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            VariableFile::is_usual_name(&name)
                && self.survey.belongs_to(file, folder)
                && self.survey.text(Side::Commit, file).is_some()
        };
        let is_claimed =
            |file: &&PathBuf| all.iter().any(|deployment| deployment.edits.contains(*file));
        let unclaimed = Vec::from_iter(
            self.survey.changed.iter().filter(is_ours).filter(|file| !is_claimed(file)).cloned(),
        );
        if let Some(first) = all.first_mut().filter(|first| !first.is_configured) {
            first.edits.extend(unclaimed);
        }
    }

    /// Returns a deployment for each module that is edited and has examples that the edit reaches, and
    /// adds what those call to `covered`.
    fn with_examples<'a>(
        &'a self,
        folders: &'a [(&'a Path, FolderKind)],
        covered: &mut BTreeSet<&'a Path>,
    ) -> Vec<Deployment> {
        let mut by_module = BTreeMap::<&Path, (Vec<String>, BTreeSet<PathBuf>)>::new();
        for (example, kind) in folders {
            let FolderKind::ExampleOf(module) = kind else { continue };
            let name = relative_path(module, example).display().to_string();
            let mut called = self.survey.with_callees(example);
            called.retain(|folder| !folder.starts_with(example));
            // Such an example may call the module by its name in a registry.
            if called.is_empty() {
                called = self.survey.with_callees(module);
            }
            let edits = BTreeSet::from_iter(
                called
                    .iter()
                    .flat_map(|folder| self.survey.edits_reaching(folder, &BTreeMap::new())),
            );
            if !edits.is_empty()
                && self.survey.repository().at(module).examples(Side::Commit).contains(&name)
            {
                covered.extend(called);
                let (names, all_edits) = by_module.entry(module).or_default();
                names.push(name);
                all_edits.extend(edits.into_iter().map(Path::to_owned));
            }
        }
        let of_module = |(module, (names, edits))| {
            let all = self.deployments_of(module, &Kind::Examples(names)).into_iter();
            all.map(move |deployment| Deployment { edits: BTreeSet::clone(&edits), ..deployment })
        };
        by_module.into_iter().flat_map(of_module).collect()
    }
}

fn name_variants(all: &mut [Deployment]) {
    let label = |settings: &RootSettings| {
        let workspace = settings.workspace.iter().map(|name| format!("workspace {name}"));
        Vec::from_iter(
            workspace.chain(settings.var_files.last().map(|file| file.display().to_string())),
        )
        .join(", ")
    };
    let labels = Vec::from_iter(all.iter().map(|deployment| label(&deployment.settings)));
    for (deployment, label) in all.iter_mut().zip(&labels) {
        let is_unique = labels.iter().filter(|other| *other == label).count() == 1;
        let own = if is_unique {
            label.clone()
        } else {
            format!("{SETTINGS_FILE}:{}", deployment.settings.line)
        };
        deployment.variant = (!own.is_empty()).then_some(own);
    }
}

/// Pairs each new root with the one whose state it names. That one has moved, or was copied with its key.
fn follow_states(survey: &Survey, all: &mut Vec<Deployment>) {
    let mut moved = BTreeSet::new();
    for position in 0..all.len() {
        let new = &all[position];
        let state = (new.history == History::New && new.kind == Kind::Root)
            .then(|| new.state(survey, Side::WorkingTree, &new.workspace()));
        let Some(state) = state.flatten() else { continue };
        let has_it = |old: &&Deployment| {
            let own = old.state(survey, Side::Commit, &old.workspace());
            match old.history {
                History::Removed => own.is_some_and(|own| own.is_same_as(&state) || own == state),
                History::Kept => own.is_some_and(|own| own.is_surely(&state)),
                _ => false,
            }
        };
        let Some(old) = all.iter().filter(|old| old.kind == Kind::Root).find(has_it).cloned()
        else {
            continue;
        };
        let note = match old.history {
            History::Removed => {
                format!("It has the state of {}, and is compared with that.", shown(&old.path))
            }
            _ => format!(
                "Its backend names the state of {}, so its first apply starts from that root's objects.",
                shown(&old.path)
            ),
        };
        moved.extend((old.history == History::Removed).then(|| old.path.clone()));
        all[position].notes.push(note);
        all[position].history = History::TakesStateOf(old.path);
    }
    all.retain(|deployment| !moved.contains(&deployment.path));
}

pub fn find_deployments(survey: &Survey) -> Result<Vec<Deployment>> {
    check_is_readable(survey.repository().real_top())?;
    let settings_at = |side| {
        survey
            .text(side, Path::new(SETTINGS_FILE))
            .map_or(Ok(Vec::new()), |text| RootSettings::parse_all(&text))
    };
    let finder = Finder {
        survey,
        settings: settings_at(Side::WorkingTree)?,
        earlier: settings_at(Side::Commit).unwrap_or_default(),
    };
    let mut folders = survey.folders();
    let every = || {
        folders.iter().map(|(folder, _)| *folder).chain(survey.units.keys().map(PathBuf::as_path))
    };
    let holders = folders.iter().filter_map(|(_, kind)| {
        if let FolderKind::ExampleOf(module) = kind { Some(module.as_path()) } else { None }
    });
    if let Some(block) = finder
        .settings
        .iter()
        .find(|block| !every().chain(holders.clone()).any(|folder| block.covers(folder)))
    {
        let error = Error::new(format!(
            "{SETTINGS_FILE}:{}: no configuration is in {}",
            block.line, block.pattern
        ));
        return Err(error.suggest(&block.pattern, every().map(shown)));
    }
    for (folder, kind) in &mut folders {
        let is_named =
            finder.settings.iter().any(|block| !block.is_a_glob() && block.covers(folder));
        if is_named && !survey.has_examples(folder) {
            *kind = FolderKind::Root;
        }
    }
    let with_kind = |wanted: FolderKind| {
        folders.iter().filter(move |(_, kind)| *kind == wanted).map(|(folder, _)| *folder)
    };
    let mut all = Vec::from_iter(
        with_kind(FolderKind::Root).flat_map(|root| finder.deployments_of(root, &Kind::Root)),
    );
    all.extend(survey.units.keys().flat_map(|unit| finder.deployments_of(unit, &Kind::Unit)));
    follow_states(survey, &mut all);

    let of_uncalled = if all.is_empty() { Kind::Module } else { Kind::Unused };
    let sources = survey.units.values().flat_map(|unit| &unit.modules).map(PathBuf::as_path);
    let mut covered = BTreeSet::from_iter(
        with_kind(FolderKind::Root).chain(sources).flat_map(|folder| survey.with_callees(folder)),
    );
    all.extend(finder.with_examples(&folders, &mut covered));
    let uncalled = Vec::from_iter(
        with_kind(FolderKind::Module)
            .filter(|module| !covered.contains(module) && survey.has(Side::WorkingTree, module)),
    );
    let inner = BTreeSet::from_iter(uncalled.iter().flat_map(|module| {
        survey.with_callees(module).into_iter().filter(move |called| called != module)
    }));
    let outermost = uncalled.iter().filter(|module| !inner.contains(*module));
    all.extend(
        outermost
            .flat_map(|module| finder.deployments_of(module, &of_uncalled))
            .filter(|module| !module.edits.is_empty()),
    );
    for stack in survey.changed.iter().filter(|file| file.ends_with(STACK_FILE)) {
        let deployment = Deployment::new(
            survey,
            stack.parent().unwrap_or(stack),
            Kind::Stack,
            RootSettings::default(),
        );
        all.push(Deployment { edits: [stack.clone()].into(), ..deployment });
    }
    Ok(all)
}
