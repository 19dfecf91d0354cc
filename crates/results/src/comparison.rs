//! The lines that explain a comparison, and how it becomes unsure.

use crate::case::{Comparison, Outcome};

const MAX_DETAILS: usize = 24;

impl Comparison {
    /// Adds the lines, unless the check holds.
    pub fn explained_by<Lines: IntoIterator<Item = String>>(
        mut self,
        lines: impl FnOnce() -> Lines,
    ) -> Self {
        if self.outcome != Outcome::Held {
            let mut lines = lines().into_iter();
            self.details.extend(lines.by_ref().take(MAX_DETAILS));
            let rest = lines.count();
            self.details.extend((rest > 0).then(|| format!("and {rest} more")));
        }
        self
    }

    /// Makes the comparison unsure for this reason, and keeps the lines that explain it.
    pub fn kept_unsure(self, reason: &str) -> Self {
        let lines = self.details.clone();
        self.made_unsure([reason.to_owned()].into_iter().chain(lines))
    }

    /// Makes a comparison that held or broke unsure, for these reasons. Any other outcome stays, so a
    /// check that names nothing is still reported as a mistake.
    pub fn made_unsure(self, reasons: impl IntoIterator<Item = String>) -> Self {
        if !matches!(self.outcome, Outcome::Held | Outcome::Broken) {
            return self;
        }
        Self { outcome: Outcome::Unsure, details: Vec::new(), ..self }.explained_by(|| reasons)
    }
}
