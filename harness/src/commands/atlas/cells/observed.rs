//! What became of one cell on one engine.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use tfprobe_model::{Action, words};
use tfprobe_system::error::{Result, bail};

use super::refactoring::UNKNOWN_FEATURE;

words! {
    /// What the plan does to the downstream resource, or to the object whose block was rewritten.
    CellOutcome {
        NoOp = "no-op",
        Update = "update",
        Replace = "replace",
        Error = "error",
        /// The engine does not know something that is written.
        NotSupported = "not-supported",
        Moved = "moved",
        /// The object is forgotten at its old address, and imported at the new one.
        Reimported = "reimported",
        Forgotten = "forgotten",
        /// The object is forgotten, and another is created beside it.
        Duplicated = "duplicated",
        Delete = "delete",
        /// The object is imported at its new address, and deleted at the old one all the same.
        ImportedAndDeleted = "imported-and-deleted",
    }
}

/// One cell on one engine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Observed {
    pub outcome: CellOutcome,
    /// The summaries of the errors that failed the plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The upstream's own action. A failed plan does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Action>,
}

/// One object in the plan of a refactoring.
#[derive(Clone, Copy, Debug)]
pub struct PlannedEntry {
    pub action: Action,
    pub is_moved: bool,
    pub is_imported: bool,
}

impl CellOutcome {
    pub fn destroys(self) -> bool {
        matches!(self, Self::Replace | Self::Delete | Self::ImportedAndDeleted)
    }
}

impl Observed {
    /// Sums up the actions of the downstream's instances. A new `for_each` key is a replacement
    /// too.
    pub fn planned(actions: &[Action], upstream: Option<Action>) -> Result<Self> {
        let outcome = match actions {
            [Action::NoOp] => CellOutcome::NoOp,
            [Action::Update] => CellOutcome::Update,
            [Action::DeleteCreate | Action::CreateDelete]
            | [Action::Create, Action::Delete]
            | [Action::Delete, Action::Create] => CellOutcome::Replace,
            other => bail!("the downstream's actions are {other:?}, which is no outcome of a cell"),
        };
        if upstream.is_none() {
            bail!("the upstream is not in the plan");
        }
        Ok(Self { outcome, error: None, upstream })
    }

    pub fn failed<'a>(summaries: impl IntoIterator<Item = &'a str>) -> Self {
        let summaries = Vec::from_iter(BTreeSet::from_iter(summaries));
        Self { outcome: CellOutcome::Error, error: Some(summaries.join("; ")), upstream: None }
    }

    /// Sums up the entries of a plan whose state has one object.
    pub fn refactored(entries: &[PlannedEntry]) -> Result<Self> {
        use Action::{Create, Delete, Forget, NoOp};
        let mut sorted = Vec::from_iter(entries.iter().map(|it| (it.action, it.is_imported)));
        sorted.sort();
        let outcome = match sorted[..] {
            [(NoOp, _)] if entries[0].is_moved => CellOutcome::Moved,
            [(NoOp, false)] => CellOutcome::NoOp,
            [(Forget, false)] => CellOutcome::Forgotten,
            [(Delete, false)] => CellOutcome::Delete,
            [(Create, false), (Delete, false)] => CellOutcome::Replace,
            [(Create, false), (Forget, false)] => CellOutcome::Duplicated,
            [(NoOp, true), (Forget, false)] => CellOutcome::Reimported,
            [(NoOp, true), (Delete, false)] => CellOutcome::ImportedAndDeleted,
            _ => bail!("the plan has {entries:?}, which is no outcome of a cell"),
        };
        Ok(Self { outcome, error: None, upstream: None })
    }

    /// A refactoring whose plan failed. Engines give their errors no codes, so the summaries say
    /// whether that was for want of a feature.
    pub fn refused<'a>(summaries: impl IntoIterator<Item = &'a str>) -> Self {
        let (unknown, others): (Vec<_>, Vec<_>) =
            summaries.into_iter().partition(|it| UNKNOWN_FEATURE.contains(it));
        match unknown.is_empty() {
            true => Self::failed(others),
            false => Self { outcome: CellOutcome::NotSupported, ..Self::failed(unknown) },
        }
    }

    /// Whether the plan works, and leaves the one object standing.
    pub fn is_safe(&self) -> bool {
        use CellOutcome::{Forgotten, Moved, NoOp, Reimported, Update};
        matches!(self.outcome, NoOp | Update | Moved | Reimported | Forgotten)
    }

    /// All that is stored of it, as text.
    pub fn in_full(&self) -> String {
        let error = self.error.as_ref().map(|error| format!(" ({error})"));
        let upstream = self.upstream.map(|action| format!(" with the upstream {action}"));
        format!("{}{}", self.outcome, error.or(upstream).unwrap_or_default())
    }

    pub fn is_supported(&self) -> bool {
        self.outcome != CellOutcome::NotSupported
    }
}

/// How an engine says that it lacks a feature tells a reader nothing more, so that is left out.
impl fmt::Display for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.outcome)?;
        let error = self.error.as_ref().filter(|_| self.is_supported());
        error.map_or(Ok(()), |error| write!(f, " ({error})"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_does_not_hide_a_deletion_and_an_odd_plan_is_no_outcome() {
        let entry = |action, is_imported| PlannedEntry { action, is_imported, is_moved: false };
        let outcome = |entries: &[_]| Observed::refactored(entries).map(|it| it.outcome).ok();
        let (deleted, imported) = (entry(Action::Delete, false), entry(Action::NoOp, true));
        assert_eq!(outcome(&[deleted, imported]), Some(CellOutcome::ImportedAndDeleted));
        assert_eq!(outcome(&[imported]), None);
        assert_eq!(outcome(&[]), None);
    }

    #[test]
    fn errors_that_follow_from_an_unknown_feature_are_left_out() {
        let observed = Observed::refused(["Instance cannot be destroyed", "Unsupported argument"]);
        assert_eq!(observed.to_string(), "not-supported");
        assert_eq!(observed.error.as_deref(), Some("Unsupported argument"));
        assert_eq!(Observed::refused(["Other"]).to_string(), "error (Other)");
    }
}
