//! What became of one cell on one engine.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use tfprobe_model::{Action, words};

use crate::error::{Result, bail};

words! {
    /// What the plan does to the downstream resource.
    CellOutcome {
        NoOp = "no-op",
        Update = "update",
        Replace = "replace",
        Error = "error",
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

impl Observed {
    /// From the actions of the downstream's instances. A new `for_each` key is a replacement too.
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

    pub fn is_safe(&self) -> bool {
        matches!(self.outcome, CellOutcome::NoOp | CellOutcome::Update)
    }
}

impl fmt::Display for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.outcome)?;
        self.error.as_ref().map_or(Ok(()), |error| write!(f, " ({error})"))
    }
}
