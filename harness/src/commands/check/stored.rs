//! `check.json`, from which every form of the answer is made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tfprobe_model::words;
use tfprobe_results::{Shard, StoredFormat};
use tfprobe_system::error::{Result, bail};

use crate::cli::exit::Exit;

pub const FORMAT: StoredFormat = StoredFormat { file_name: "check.json", version: 1 };

words! {
    /// From the best to the worst.
    RootVerdict {
        Safe = "safe",
        Unsure = "unsure",
        CouldNotRun = "could-not-run",
        NotSafe = "not-safe",
    }
}

words! {
    /// How much a finding weighs. The words are SARIF's.
    Level {
        Note = "note",
        Warning = "warning",
        Error = "error",
    }
}

/// One thing that a reviewer has to know, with the line at which to show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// `destroys`, a kind of hazard, `apply-fails`, `interface`, `unsure`, `could-not-run` or `new-allowance`.
    pub rule: String,
    pub level: Level,
    pub message: String,
    /// From the top of the repository.
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RootReport {
    /// From the top of the repository.
    pub path: String,
    /// The path, with what tells this deployment from the others there.
    pub name: String,
    pub verdict: RootVerdict,
    pub summary: String,
    /// The objects that are surely replaced or deleted, the allowed ones too.
    pub destroys: BTreeSet<String>,
    /// The objects of which the simulation cannot tell.
    pub may_destroy: BTreeSet<String>,
    /// The outputs that come, change, go or may change.
    pub changed_outputs: BTreeSet<String>,
    /// The changed files that reach it.
    pub edits: Vec<String>,
    /// The changed outputs that it reads, by the name of their root.
    pub reads: BTreeMap<String, Vec<String>>,
    /// The entries of `allow` that the change itself adds.
    pub new_allowances: Vec<String>,
    pub findings: Vec<Remark>,
    /// The chains and all else that `upgrade` would print.
    pub details: String,
}

/// A reader of a state that no root of the repository could be matched to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnmatchedReader {
    pub root: String,
    pub reader: String,
    pub place: String,
}

#[derive(Serialize, Deserialize)]
pub struct Checked {
    pub format: u64,
    pub tfprobe: String,
    /// The branch or commit that the change is to be merged into.
    pub target: String,
    /// The commit that the working tree was compared with.
    pub base: String,
    /// A digest of the change, which the shards of one run share.
    pub change: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The roots that the change reaches, the worst first.
    pub roots: Vec<RootReport>,
    /// How many roots and units the repository has, and how many of them are not listed.
    pub total: usize,
    pub unreached: usize,
    pub unmatched_readers: BTreeSet<UnmatchedReader>,
    /// The edited modules that no root calls, and that were therefore not tried.
    #[serde(default)]
    pub unused_modules: BTreeSet<String>,
}

/// Whether this is a file that `check` wrote, or a folder that holds one and no other results.
pub fn is_stored_at(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct WithRoots {
        #[serde(rename = "roots")]
        _roots: serde::de::IgnoredAny,
    }
    !path.join("results.json").exists() && FORMAT.read::<WithRoots>(path).is_ok()
}

impl RootVerdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Safe => "SAFE",
            Self::Unsure => "UNSURE",
            Self::CouldNotRun => "COULD NOT RUN",
            Self::NotSafe => "NOT SAFE",
        }
    }
}

impl Checked {
    pub fn sort(&mut self) {
        let key = |root: &RootReport| {
            (
                std::cmp::Reverse((
                    root.verdict,
                    !root.new_allowances.is_empty(),
                    root.destroys.len(),
                )),
                root.name.clone(),
            )
        };
        self.roots.sort_by_cached_key(key);
    }

    pub fn exit(&self) -> Exit {
        let of = |root: &RootReport| match root.verdict {
            RootVerdict::Safe => Exit::Held,
            RootVerdict::Unsure => Exit::Unsure,
            RootVerdict::NotSafe => Exit::Failed,
            RootVerdict::CouldNotRun => Exit::Trouble,
        };
        self.roots.iter().map(of).max().unwrap_or(Exit::Held)
    }

    /// Joins all the shards of one run. A missing one would pass what it has not tried.
    pub fn merged(mut parts: Vec<Self>) -> Result<Self> {
        let count = parts[0].shard.map_or(1, |shard| shard.count);
        if parts.iter().any(|part| {
            part.change != parts[0].change || part.shard.map_or(1, |shard| shard.count) != count
        }) {
            bail!(
                "these are not the shards of one check: their changes or their numbers of shards differ"
            );
        }
        for index in 1..=count {
            match parts
                .iter()
                .filter(|part| part.shard.map_or(1, |shard| shard.index) == index)
                .count()
            {
                1 => {}
                0 => bail!("shard {index}/{count} is missing"),
                _ => bail!("shard {index}/{count} is given twice"),
            }
        }
        let mut whole = Self { shard: None, ..parts.swap_remove(0) };
        for part in parts {
            whole.unreached =
                whole.unreached.saturating_sub(part.total.saturating_sub(part.unreached));
            whole.roots.extend(part.roots);
            whole.unmatched_readers.extend(part.unmatched_readers);
        }
        whole.sort();
        Ok(whole)
    }
}
