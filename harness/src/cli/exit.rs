//! Exit statuses, and writing to standard output.

use std::io::{BufWriter, ErrorKind, Write};

use tfprobe_results::{Case, Outcome, Results, Verdict};
use tfprobe_system::error::{Context, Result};

use crate::report::Layout;

/// Ordered so that the greater one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Held,
    /// Nothing failed, but an answer depends on something that only the real service knows.
    Unsure,
    /// A case failed, behaviour changed, or evidence is stale.
    Failed,
    /// Bad input, a case in error, or nothing run.
    Trouble,
    Interrupted,
}

impl Exit {
    pub fn status(self) -> u8 {
        match self {
            Self::Held => 0,
            Self::Failed => 1,
            Self::Trouble => 2,
            Self::Unsure => 3,
            Self::Interrupted => 130,
        }
    }

    pub fn of(results: &Results) -> Self {
        if results.count(Verdict::Error) > 0
            || results.count(Verdict::Skip) == results.cases.len()
            || results.interrupted
            || has_judged_nothing(results)
        {
            Self::Trouble
        } else if results.cases.iter().any(|case| results.is_failure(case)) {
            Self::Failed
        } else if results.count(Verdict::Unsure) > 0 {
            Self::Unsure
        } else {
            Self::Held
        }
    }
}

/// Whether the run has checks, none of which was meant for any of its cases. A shard may have none
/// of those that are.
fn has_judged_nothing(results: &Results) -> bool {
    let mut judgements = results.cases.iter().flat_map(Case::judgements).peekable();
    results.shard.is_none()
        && judgements.peek().is_some()
        && judgements.all(|judged| judged.outcome == Outcome::NotApplicable)
}

/// The colours and the width of standard output. `COLUMNS` overrides the terminal's width.
pub fn terminal_layout() -> Layout<'static> {
    const PIPED_WIDTH: usize = 100;
    const MIN_WIDTH: usize = 40;
    let asked = std::env::var("COLUMNS").ok().and_then(|it| it.parse::<u16>().ok());
    let width =
        asked.filter(|it| *it > 0).or_else(|| Some(console::Term::stdout().size_checked()?.1));
    let width = Some(width.map_or(PIPED_WIDTH, usize::from).max(MIN_WIDTH));
    Layout { colour: console::colors_enabled(), width, ..Layout::default() }
}

pub fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// A reader that has gone away, as `head` does, is not an error.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}
