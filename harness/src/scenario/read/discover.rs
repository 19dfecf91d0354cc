//! From the paths and suite names on a command line to loaded scenarios.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_scenarios::SUITES;
use tfprobe_session::configuration::{Checkouts, is_cache};
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::process::{Scratch, is_scratch};
use walkdir::WalkDir;

use super::file::Location;
use super::scenario::Scenario;

pub const DEFAULT_SUITE: &str = "adr-016";
const SUFFIX: &str = ".probe.hcl";

/// Each argument is a scenario's file or name, a folder, a built-in suite, or `SUITE/SCENARIO`.
pub fn discover(arguments: &[PathBuf]) -> Result<Vec<Scenario>> {
    discover_each(arguments)?.into_iter().collect()
}

/// The same, but a bad file is an error of its own.
pub fn discover_each(arguments: &[PathBuf]) -> Result<Vec<Result<Scenario>>> {
    let mut unpacked = None;
    let mut locations = Vec::new();
    for argument in arguments {
        let found = match argument.exists() {
            true => on_disk(argument)?,
            false => built_in(argument, &mut unpacked)
                .or_else(|error| by_name(argument, &mut unpacked).ok_or(error))?,
        };
        if found.is_empty() {
            let error = Error::new(format!("{} holds no scenario", argument.display()));
            return Err(error.help(format!("a scenario is a file called NAME{SUFFIX}")));
        }
        locations.extend(found);
    }
    let mut seen = BTreeSet::new();
    locations.retain(|location| seen.insert(identity(&location.path)));
    make_names_unique(&mut locations)?;
    let checkouts = Arc::new(Checkouts::default());
    Ok(locations.into_iter().map(|location| Scenario::load(location, checkouts.clone())).collect())
}

/// Finds the scenarios that reports call by this name: below the current folder, or else built in.
fn by_name(name: &Path, unpacked: &mut Option<Arc<Scratch>>) -> Option<Vec<Location>> {
    let file = PathBuf::from(format!("{}{SUFFIX}", name.display()));
    let named = |all: Vec<Location>| {
        let found =
            Vec::from_iter(all.into_iter().filter(|location| location.path.ends_with(&file)));
        (!found.is_empty()).then_some(found)
    };
    let in_suites = || {
        named(
            SUITES
                .iter()
                .flat_map(|(suite, _)| built_in(Path::new(suite), unpacked))
                .flatten()
                .collect(),
        )
    };
    named(on_disk(Path::new(".")).unwrap_or_default()).or_else(in_suites)
}

/// A link to a scenario runs the configuration beside the link, so it is a scenario of its own.
fn identity(path: &Path) -> PathBuf {
    let folder = path.with_file_name(".");
    folder.canonicalize().unwrap_or(folder).join(path.file_name().unwrap_or_default())
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(SUFFIX).filter(|stem| !stem.is_empty())
}

fn on_disk(argument: &Path) -> Result<Vec<Location>> {
    if !argument.is_dir() && stem(argument).is_none() {
        bail!("{} is not a scenario: its name does not end in {SUFFIX}", argument.display());
    }
    let here = std::env::current_dir().unwrap_or_default();
    let is_searched = |entry: &walkdir::DirEntry| {
        let is_foreign = is_scratch(entry.file_name()) || is_cache(entry.path());
        entry.depth() == 0 || !(is_hidden(entry.path()) || is_foreign)
    };
    // Editors lock a file with a hidden link to nowhere.
    let is_stray_link =
        |path: &Path| path.is_symlink() && (stem(path).is_none() || is_hidden(path));
    let mut found = Vec::new();
    for entry in WalkDir::new(argument)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
    {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) if error.path().is_some_and(is_stray_link) => continue,
            Err(error) => return Err(error).cannot("search", argument),
        };
        if let Some(name) = stem(&path).map(str::to_owned) {
            let shown = path
                .strip_prefix(&here)
                .or(path.strip_prefix("."))
                .unwrap_or(&path)
                .display()
                .to_string();
            found.push(Location {
                path,
                name,
                argument: shown.clone(),
                file: shown,
                unpacked: None,
            });
        }
    }
    found.sort_by_cached_key(|location| in_reading_order(&location.name));
    Ok(found)
}

/// Returns a key that sorts by name, with numbers in order: q2 before q10.
fn in_reading_order(name: &str) -> impl Ord + use<> {
    let digits = name.trim_start_matches(char::is_alphabetic);
    let number =
        digits.split(|c: char| !c.is_ascii_digit()).next().and_then(|n| n.parse::<u64>().ok());
    (name[..name.len() - digits.len()].to_owned(), number, name.to_owned())
}

/// Unpacks the suite that `path` starts with, as a folder in `parent`.
fn unpack(path: &str, parent: &Path) -> Result<()> {
    let suite = path.split('/').next().unwrap_or_default();
    let Some((_, files)) = SUITES.iter().find(|(name, _)| *name == suite) else {
        let error = Error::new(format!("{path} is neither a file, a folder nor a built-in suite"));
        return Err(error.suggest(suite, SUITES.iter().map(|(name, _)| name)));
    };
    let folder = parent.join(suite);
    tfprobe_system::files::create_dir(&folder)?;
    files.extract(&folder).cannot("unpack the suite into", &folder)
}

/// Unpacks the suite of a built-in scenario's file in `parent`, and returns the path from there to
/// the file's folder. A hidden folder keeps the suite's own scenarios out of a run of `parent`.
pub fn unpack_folder_of(file: &str, parent: &Path) -> Result<PathBuf> {
    let hidden = Path::new(".suites");
    unpack(file, &parent.join(hidden))?;
    Ok(hidden.join(Path::new(file).parent().unwrap_or(Path::new(""))))
}

fn built_in(argument: &Path, unpacked: &mut Option<Arc<Scratch>>) -> Result<Vec<Location>> {
    let text = argument.to_string_lossy();
    let (suite, scenario) =
        text.split_once('/').map_or((&*text, None), |(suite, name)| (suite, Some(name)));
    let scratch = match unpacked {
        Some(scratch) => scratch.clone(),
        None => unpacked.insert(Arc::new(Scratch::new()?)).clone(),
    };
    let folder = scratch.path().join(suite);
    unpack(&text, scratch.path())?;

    let mut found = on_disk(&folder)?;
    for location in &mut found {
        let below = location.path.strip_prefix(&folder).unwrap_or(&location.path);
        location.file = format!("{suite}/{}", below.display());
        location.argument = format!("{suite}/{}", location.name);
        location.unpacked = Some(scratch.clone());
    }
    if let Some(wanted) = scenario.filter(|name| !name.is_empty()) {
        let names: Vec<_> = found.iter().map(|location| location.name.clone()).collect();
        found.retain(|location| location.name == wanted || location.file == text);
        if found.is_empty() {
            return Err(Error::new(format!("the suite {suite} has no scenario {wanted}"))
                .suggest(wanted, names));
        }
    }
    Ok(found)
}

/// A scenario is named by its file alone, so that its name does not depend on how it was reached.
/// Only names that clash get as many of their folders as it takes.
fn make_names_unique(locations: &mut [Location]) -> Result<()> {
    for depth in 1.. {
        let mut by_name = BTreeMap::<String, Vec<&mut Location>>::new();
        locations.iter_mut().for_each(|it| by_name.entry(it.name.clone()).or_default().push(it));
        by_name.retain(|_, same| same.len() > 1);
        if by_name.is_empty() {
            break;
        }
        for location in by_name.into_values().flatten() {
            let path = identity(&location.path);
            let Some(folder) = path.ancestors().nth(depth) else {
                bail!("two scenarios are called {}", location.name)
            };
            if let Some(folder) = folder.file_name() {
                location.name = format!("{}/{}", folder.display(), location.name);
            }
        }
    }
    Ok(())
}
