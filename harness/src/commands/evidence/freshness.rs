//! Whether a scenario would run today as it did when its results were taken.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tfprobe_results::{Case, ScenarioInfo};
use tfprobe_session::checksum_of_read;
use tfprobe_session::configuration::Configuration;
use tfprobe_system::error::Result;
use tfprobe_system::files::sha256_of_file;

use crate::commands::impact::stored::Impact;
use crate::scenario::{Scenario, discover};

/// The run's own folder is not recorded; it is usually here, or somewhere above the document.
fn possible_run_folders(document: &Path) -> Vec<PathBuf> {
    let document = std::path::absolute(document).unwrap_or_default();
    [Path::new("")].into_iter().chain(document.ancestors().skip(1)).map(PathBuf::from).collect()
}

fn find_file(recorded: &str, document: &Path) -> Option<PathBuf> {
    possible_run_folders(document)
        .iter()
        .map(|folder| folder.join(recorded))
        .find(|path| path.is_file())
}

/// A message if the module or its variables have changed since `impact` measured them.
pub(super) fn change_since_impact(impact: &Impact, document: &Path) -> Option<String> {
    let is_fresh = |from: &PathBuf| {
        let variable_files = Vec::from_iter(impact.var_files.iter().map(|it| from.join(it)));
        let now = Configuration::as_written(&from.join(&impact.folder), None);
        now.and_then(|configuration| configuration.digest_with(&variable_files))
            .is_ok_and(|digest| digest == impact.digest)
            && impact
                .files_read
                .iter()
                .all(|(pattern, checksum)| checksum_of_read(from, pattern) == *checksum)
    };
    (!possible_run_folders(document).iter().any(is_fresh)).then(|| {
        format!(
            "{}: the module or its variables changed since `impact` ran; run it again",
            impact.folder
        )
    })
}

/// A message if the scenario, or a provider that it used, has changed since its cases ran.
pub(super) fn change_since(
    then: &ScenarioInfo,
    cases: &[&Case],
    document: &Path,
) -> Option<String> {
    let path = find_file(&then.argument, document).unwrap_or_else(|| PathBuf::from(&then.argument));
    let changed = discover(&[path]).and_then(|found| {
        found.iter().find_map(|now| changed_part(then, now, cases).transpose()).transpose()
    });
    match changed {
        Ok(changed) => changed
            .or_else(|| rebuilt_provider(cases, document))
            .or_else(|| changed_surroundings(cases, document))
            .map(|what| format!("{what} changed since the results were taken; run it again")),
        Err(error) => Some(format!("the scenario can no longer be loaded: {error}")),
    }
}

fn changed_part(then: &ScenarioInfo, now: &Scenario, cases: &[&Case]) -> Result<Option<String>> {
    if now.info.digest != then.digest {
        return Ok(Some("the scenario".to_owned()));
    }
    if now.info.has_other_locks_than(then) {
        return Ok(Some("a lock file".to_owned()));
    }
    // Results without a digest of the lock files still show the versions that were used.
    let mut checked = BTreeSet::new();
    for case in cases.iter().filter(|case| then.lock_digest.is_none() && !case.providers.is_empty())
    {
        if !checked.insert((tfprobe_results::label(&case.matrix), &case.providers)) {
            continue;
        }
        let steps = now.steps(&case.matrix, None)?;
        for (source, version) in &case.providers {
            let required =
                steps.iter().flat_map(|step| &step.setup.configuration.requirements.providers);
            let mut required =
                required.filter(|(provider, _)| provider.to_string() == *source).peekable();
            if required.peek().is_some() && !required.any(|(_, allowed)| allowed.allows(version)) {
                return Ok(Some(format!("the locked version of {source}")));
            }
        }
    }
    Ok(None)
}

/// Names a file outside the scenario's folder that its cases read, and that is no longer as it was.
fn changed_surroundings(cases: &[&Case], document: &Path) -> Option<String> {
    let folders = possible_run_folders(document);
    let read = BTreeSet::from_iter(cases.iter().flat_map(|case| &case.files_read));
    let is_changed = |(pattern, checksum): &(&String, &String)| {
        !folders.iter().any(|folder| checksum_of_read(folder, pattern) == **checksum)
    };
    read.into_iter().find(is_changed).map(|(pattern, _)| pattern.clone())
}

/// A provider's file that is no longer there says nothing, since a checkout holds no build.
fn rebuilt_provider(cases: &[&Case], document: &Path) -> Option<String> {
    let used: BTreeSet<_> = cases.iter().flat_map(|case| &case.provider_files).collect();
    used.into_iter().find_map(|(path, checksum)| {
        let now = sha256_of_file(&find_file(path, document)?);
        (now.ok().as_ref() != Some(checksum)).then(|| format!("the provider {path}"))
    })
}
