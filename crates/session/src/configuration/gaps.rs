//! What the two sides of a repository cannot show, as far as it could change a plan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tfprobe_analysis::FileRead;
use tfprobe_model::Value;
use tfprobe_model::plan::Plan;
use tfprobe_simulator::REMOTE_STATE;
use tfprobe_system::files::join_lexically;

use super::repository::{Omission, Repository};
use super::snapshot::Configuration;
use super::tree::Entry;

/// The longest string that is taken for a path.
const MAX_PATH_LENGTH: usize = 1_024;

/// Something that a comparison has not tried.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// A file, or a place in one.
    pub subject: String,
    /// Why it was not tried, and what would settle it.
    pub reason: String,
    /// Whether the plan may also destroy objects only because of this.
    pub may_cause_losses: bool,
}

impl Gap {
    pub fn new(subject: impl ToString, reason: impl Into<String>) -> Self {
        Self { subject: subject.to_string(), reason: reason.into(), may_cause_losses: false }
    }
}

impl Omission {
    fn reason(self) -> &'static str {
        match self {
            Self::Untracked => {
                "git neither tracks nor ignores it, so both sides got it. If it is a part of the change, \
                 `git add` it; if it is your own, have git ignore it"
            }
            Self::TooLarge => {
                "it is a cache, or too large to copy, so neither side has it. Make it smaller, or track what is read"
            }
            Self::Unreadable => "it cannot be read, so it was left out",
            Self::State => "it holds a state, which is never copied, so neither side has it",
            Self::LinkOutside => {
                "it leads out of the repository, where git has no earlier version, so both sides got today's"
            }
            Self::OldSubmodule => {
                "the commit that the old side needs of this submodule is not there. Fetch it"
            }
            Self::NewSubmodule => {
                "this submodule is not checked out. Run `git submodule update --init`"
            }
            Self::Unrelated => {
                "it is large and no path in the source names it, so neither side has it. Write its name into the path that reads it"
            }
            Self::Sparse => "this sparse checkout lacks it. Check it out",
        }
    }

    /// Whether one side has what the other lacks.
    fn is_one_sided(self) -> bool {
        matches!(self, Self::OldSubmodule | Self::NewSubmodule | Self::Sparse | Self::Unreadable)
    }
}

/// Returns where each string of a plan would lead as a path. A provider may read files too.
fn places_named_in(plan: &Plan, root: &Path) -> BTreeSet<PathBuf> {
    // The path of another root's state is never opened: the read is simulated, or else it has failed.
    let stored = plan
        .prior_state
        .resources()
        .filter(|resource| resource.address.type_name() != REMOTE_STATE);
    let stored = stored.map(|resource| &resource.values);
    let mut pending: Vec<&Value> =
        plan.resource_changes.iter().map(|entry| &entry.change.after).chain(stored).collect();
    let mut places = BTreeSet::new();
    while let Some(value) = pending.pop() {
        pending.extend(value.children().map(|(_, part)| part));
        let path = value
            .as_str()
            .filter(|text| (1..MAX_PATH_LENGTH).contains(&text.len()) && !text.starts_with('/'));
        places.extend(path.and_then(|path| join_lexically(root, path.as_ref())));
    }
    places
}

impl Repository {
    /// Returns what either side lacks, or has only as it is today, of all that the configurations
    /// load or read. `plan` is that of the new side.
    pub fn gaps(
        &self,
        both: [&Configuration; 2],
        reads: &BTreeSet<FileRead>,
        plan: &Plan,
    ) -> Vec<Gap> {
        let root = both[0].root();
        let reads_anything = reads.contains(&FileRead::Unknown);
        let starts =
            reads.iter().filter_map(|read| Some((read, self.place_of_read(root, read.start()?)?)));
        let starts = Vec::from_iter(starts);
        let named =
            if self.omissions.is_empty() { BTreeSet::new() } else { places_named_in(plan, root) };
        let matters = |omission: Omission, place: &Path| {
            let is_named = |name: &PathBuf| {
                name.starts_with(place) || omission.is_one_sided() && place.starts_with(name)
            };
            both.iter().any(|side| side.loads_from(place))
                || reads_anything
                || starts.iter().any(|(read, start)| read.may_reach(start, place))
                || named.iter().any(is_named)
        };
        let omitted = self.omissions.iter().filter(|(omission, place)| matters(*omission, place));
        let mut gaps = Vec::from_iter(omitted.map(|(omission, place)| Gap {
            may_cause_losses: omission.is_one_sided() && *omission != Omission::OldSubmodule,
            ..Gap::new(self.shown(place).display(), omission.reason())
        }));

        let mut paths =
            BTreeSet::from_iter(reads.iter().filter_map(FileRead::start).map(Path::to_owned));
        if reads_anything {
            let depth = self.shown(root).components().count();
            for side in both {
                paths.extend(side.reach.existing_absolute_paths());
                let beyond = side.reach.beyond(depth).into_iter();
                gaps.extend(beyond.map(|path| {
                    Gap::new(
                        path,
                        "it may lead out of the repository, and neither side has what is there",
                    )
                }));
            }
        }
        gaps.extend(paths.iter().filter_map(|path| {
            Some(Gap::new(path.display(), self.why_not_in_the_copy(root, path)?))
        }));
        gaps
    }

    /// Returns the place in a working copy to which a relative path leads.
    fn place_of_read(&self, root: &Path, path: &Path) -> Option<PathBuf> {
        let place = join_lexically(root, path)
            .filter(|place| path.is_relative() && place.starts_with(&self.top))?;
        self.new.resolve(&place)
    }

    /// Returns why a side does not read at this path what the user's own engine would have.
    fn why_not_in_the_copy(&self, root: &Path, path: &Path) -> Option<&'static str> {
        if path.starts_with("~") {
            return Some("it is in your home folder, which neither side has");
        }
        if path.is_relative() {
            let is_there = || self.real_top().join(self.shown(root)).join(path).exists();
            let is_missing = self.place_of_read(root, path).is_none() && is_there();
            return is_missing.then_some("it is outside the repository, so neither side has it");
        }
        let place = self.place_of(path)?;
        let is_same = |(place, entry): (&PathBuf, &Entry)| {
            self.old
                .0
                .get(place)
                .zip(self.new.0.get(place))
                .is_some_and(|(old, new)| old.is_same_as(entry) && new.is_same_as(entry))
        };
        let is_unchanged = self.old.below(&place).chain(self.new.below(&place)).all(is_same);
        (!is_unchanged).then_some("it has changed, but both sides read today's by its absolute path. Start the path with `path.module`")
    }
}
