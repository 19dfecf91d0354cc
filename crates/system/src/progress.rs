//! Progress on standard error: bars on a terminal, plain lines otherwise.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Makes `NO_COLOR` win over `CLICOLOR_FORCE`, as it does in the help.
pub fn honour_no_color() {
    if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        console::set_colors_enabled(false);
        console::set_colors_enabled_stderr(false);
    }
}

/// A line that stays, above any bars.
pub fn note(line: &str) {
    BARS.suspend(|| drop(writeln!(std::io::stderr(), "{line}")));
}

pub fn has_bars() -> bool {
    !BARS.is_hidden()
}

fn bar(template: &str, length: Option<u64>, message: &str) -> ProgressBar {
    if !has_bars() {
        note(message);
    }
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = BARS.add(length.map_or_else(ProgressBar::no_length, ProgressBar::new));
    let bar = bar
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear);
    if has_bars() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// Shown until it is dropped.
pub fn spinner(message: &str) -> ProgressBar {
    bar("{spinner} {msg} ({elapsed})", None, message)
}

pub fn bytes(message: &str, length: Option<u64>) -> ProgressBar {
    bar("{msg} {bar:30} {bytes}/{total_bytes}", length, message)
}

pub fn count(message: &str, length: usize) -> ProgressBar {
    bar("{bar:30} {pos}/{len}, about {eta} left  {wide_msg}", Some(length as u64), message)
}

/// `1 case`, `2 cases`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
