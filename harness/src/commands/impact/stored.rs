//! What `impact` found: the types of `impact.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfprobe_analysis::Hazard;
use tfprobe_model::{Address, ProviderBuild, words};
use tfprobe_results::{Chain, EngineId, Explained, Simulated, StoredFormat, Unsure, is_default};
use tfprobe_system::error::Result;

pub const FORMAT: StoredFormat = StoredFormat { file_name: "impact.json", version: 1 };

words! {
    /// The way in which a subject was changed.
    #[derive(Default)]
    How {
        /// There was no value to try.
        #[default]
        Untried = "",
        Given = "given",
        Set = "set",
        Changed = "changed",
        Flipped = "flipped",
        Raised = "raised",
        Lowered = "lowered",
        Grown = "grown",
        Shrunk = "shrunk",
        Reordered = "reordered",
        KeyRenamed = "a key renamed",
        /// All the items of a collection changed at once that were not changed one by one.
        RestChanged = "changed in its other items",
        /// The subject is an object, which the plan was told to replace.
        Replaced = "replaced",
        /// The subject is a block, all of whose instances the plan was told to replace.
        AllReplaced = "replaced in all its instances",
    }
}

impl How {
    /// Whether a change of this subject asks for that object to be replaced.
    pub fn replaces(self, subject: &str, address: &Address) -> bool {
        match self {
            Self::Replaced => address.to_string() == subject,
            Self::AllReplaced => address.without_keys().to_string() == subject,
            _ => false,
        }
    }
}

words! {
    /// Whether a change was measured, or why not.
    ChangeOutcome {
        Planned = "planned",
        /// The module or a provider refused each value that was tried.
        Rejected = "rejected",
        /// The change would destroy an object that has `prevent_destroy`, so there is no plan.
        Prevented = "prevented",
        /// No other value could be thought of.
        NoValue = "no-value",
        /// A program crashed or ran out of time.
        Failed = "failed",
    }
}

#[derive(Serialize, Deserialize)]
pub struct Impact {
    pub format: u64,
    #[serde(default)]
    pub tfprobe: String,
    /// The module's folder and the files of variables, as they were given.
    #[serde(default)]
    pub folder: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub var_files: Vec<String>,
    /// The variables whose values came from `--var` or `TF_VAR_`. The values are not stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub given_variables: Vec<String>,
    /// The required variables that nothing gave a value, each with the one that was invented.
    #[serde(default, skip_serializing_if = "is_default")]
    pub invented_variables: BTreeMap<String, Json>,
    /// The keys in the files of variables that the module does not declare.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undeclared_variables: Vec<String>,
    /// The workspace, unless it was the default one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workspace: Option<String>,
    /// The digest of the module's files and of the files of variables.
    #[serde(default)]
    pub digest: String,
    /// A checksum for each path or pattern that the module read outside its own folder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files_read: BTreeMap<String, String>,
    /// The subjects of `--only`. No other was asked about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only: Vec<String>,
    #[serde(default)]
    pub engine: Option<EngineId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub providers: BTreeMap<String, ProviderBuild>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub simulated: Option<Simulated>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
    /// Each managed object, with the blocks that it depends on.
    #[serde(default)]
    pub objects: BTreeMap<Address, Vec<Address>>,
    /// What is replaced even if nothing changes. No change counts it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub always_destroyed: Vec<Address>,
    /// The worst first.
    pub changes: Vec<Change>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    /// The subject, a slash and a number.
    #[serde(default)]
    pub id: String,
    /// `var.NAME`, or the address of the object that is replaced.
    pub subject: String,
    /// The part of the variable that changes, such as `[0].size`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub part: String,
    /// Such as `raised` or `reordered`.
    #[serde(default)]
    pub how: How,
    /// The old and the new value of that part, unless they may be secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Option<[Json; 2]>,
    /// The variable's whole new value as JSON text, unless it may be secret.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    pub outcome: ChangeOutcome,
    /// The first error, if it was not planned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// What is replaced or deleted.
    pub destroys: Vec<Address>,
    /// What it would destroy, if `prevent_destroy` did not stop the plan. There may be more behind these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protected: Vec<Address>,
    /// The destroyed objects that go only because a value is unknown or a read is deferred, with the remedy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub avoidable: BTreeMap<Address, String>,
    /// The objects that a real service might destroy or keep otherwise.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsure: Vec<Unsure>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub updates: Vec<Address>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub creates: Vec<Address>,
    /// The blocks that it reaches, and that have no instance with the present inputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub switched_off: Vec<Address>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub why: Vec<Explained>,
}

impl Change {
    pub fn new(subject: String, how: How, outcome: ChangeOutcome) -> Self {
        let (id, part, values, value, reason, destroys) = Default::default();
        let (protected, avoidable, unsure, updates, creates, why) = Default::default();
        Self {
            id,
            subject,
            part,
            how,
            values,
            value,
            outcome,
            reason,
            destroys,
            protected,
            avoidable,
            unsure,
            updates,
            creates,
            switched_off: Vec::new(),
            why,
        }
    }

    /// The subject, with the part that changes.
    pub fn title(&self) -> String {
        if self.how == How::AllReplaced {
            return format!("{} (all instances)", self.subject);
        }
        let dot = if self.part.is_empty() || self.part.starts_with('[') { "" } else { "." };
        format!("{}{dot}{}", self.subject, self.part)
    }

    pub fn is_of_an_input(&self) -> bool {
        self.subject.starts_with("var.")
    }

    pub fn is_measured(&self) -> bool {
        matches!(self.outcome, ChangeOutcome::Planned | ChangeOutcome::Prevented)
    }

    /// What it destroys or would destroy, less the object whose replacement was asked for.
    pub fn victims(&self) -> impl Iterator<Item = &Address> {
        self.destroys
            .iter()
            .chain(&self.protected)
            .filter(|address| !self.how.replaces(&self.subject, address))
    }

    /// Returns its explanations with each chain cut at the last object on it that has a chain of its own.
    /// Whole chains would make the file grow with the cube of a cascade's length.
    pub fn linked_explanations(&self) -> Vec<Explained> {
        let explained =
            BTreeSet::from_iter(self.why.iter().map(|explained| explained.address.to_string()));
        let shortened = |chain: &Chain| {
            let known = chain.backwards().skip(1).position(|hop| explained.contains(&hop.address));
            let tail = Vec::from_iter(
                chain.backwards().take(known.map_or(usize::MAX, |position| position + 2)),
            );
            tail.into_iter().rev().cloned().collect()
        };
        self.why
            .iter()
            .map(|own| Explained {
                chains: own.chains.iter().map(shortened).collect(),
                ..own.clone()
            })
            .collect()
    }

    pub fn is_unsure_of(&self, address: &Address) -> bool {
        self.unsure.iter().any(|it| it.address == *address)
    }

    /// How many of its victims it surely destroys.
    pub fn sure_count(&self) -> usize {
        self.victims().filter(|address| !self.is_unsure_of(address)).count()
    }

    /// How many further objects a real service might destroy.
    pub fn unsure_count(&self) -> usize {
        BTreeSet::from_iter(self.unsure.iter().map(|unsure| &unsure.address)).len()
    }

    pub fn hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.why.iter().flat_map(|explained| &explained.hazards)
    }

    /// The victims, and the objects that may turn out to be.
    pub fn endangered(&self) -> BTreeSet<&Address> {
        self.victims().chain(self.unsure.iter().map(|it| &it.address)).collect()
    }
}

impl Impact {
    pub fn read(path: &Path) -> Result<Self> {
        FORMAT.read(path)
    }

    /// The changes of each subject, with the subjects in the order of their worst.
    pub fn by_subject(&self) -> Vec<Vec<&Change>> {
        let (mut places, mut groups) = (BTreeMap::new(), Vec::<Vec<_>>::new());
        for change in &self.changes {
            let place = *places.entry(&change.subject).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(change);
        }
        groups
    }
}
