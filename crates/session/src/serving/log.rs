//! What a provider logs on its standard error, as a file that people can read.

use std::fmt::Write as _;
use std::path::PathBuf;

use serde_json::{Map, Value as Json};
use tfprobe_model::{Word, words};
use tfprobe_system::files;

words! {
    /// The least that is logged, in the engines' own words.
    LogLevel {
        Trace = "trace",
        Debug = "debug",
        Info = "info",
        Warn = "warn",
        Error = "error",
    }
}

#[derive(Clone)]
pub struct ProviderLog {
    pub file: PathBuf,
    pub level: LogLevel,
}

/// HashiCorp's libraries log one JSON object on each line, whatever the level.
pub(super) fn is_log_line(line: &str) -> bool {
    line.starts_with("{\"@")
}

impl ProviderLog {
    pub(super) fn append(&self, stderr: &str) {
        let text = String::from_iter(stderr.lines().filter_map(|line| readable(line, self.level)));
        // A full disk is noticed after the engine's command, and ends the case there.
        let _ = files::append(&self.file, &text);
    }
}

fn readable(line: &str, least: LogLevel) -> Option<String> {
    let Ok(fields) = serde_json::from_str::<Map<String, Json>>(line) else {
        // Go's own `log` package writes the level in brackets, after the time.
        let word = line.split_once('[').and_then(|(_, rest)| rest.split_once(']'));
        let level = word.and_then(|(word, _)| LogLevel::from_word(&word.to_lowercase()));
        return level.is_none_or(|it| it >= least).then(|| format!("{line}\n"));
    };
    let text = |key| fields.get(key).and_then(Json::as_str).unwrap_or_default();
    if LogLevel::from_word(text("@level")).is_some_and(|it| it < least) {
        return None;
    }
    let level = text("@level").to_uppercase();
    let mut line = format!("{} [{level}] {}", text("@timestamp"), text("@message"));
    for (key, value) in &fields {
        if !matches!(key.as_str(), "@timestamp" | "@level" | "@message") {
            let _ = write!(line, " {key}={value}");
        }
    }
    Some(line + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_kept_from_its_level_up_and_plain_text_always() {
        let line = r#"{"@level":"info","@message":"made","@timestamp":"T","id":7}"#;
        assert_eq!(readable(line, LogLevel::Info).unwrap(), "T [INFO] made id=7\n");
        assert_eq!(readable(line, LogLevel::Warn), None);
        assert_eq!(readable("12:00 [DEBUG] asked", LogLevel::Info), None);
        assert_eq!(readable("panic: a[3]", LogLevel::Error).unwrap(), "panic: a[3]\n");
    }
}
