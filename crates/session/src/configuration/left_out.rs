//! What no working copy holds: state, and the folders of tools.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::de::IgnoredAny;
use tfprobe_system::process::is_scratch;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// Whether the name is one that git, an engine or tfprobe gives to what it keeps for itself.
pub(super) fn belongs_to_a_tool(name: &OsStr) -> bool {
    const NAMES: [&str; 7] = [
        ".git",
        ".terraform",
        ".terragrunt-cache",
        "terraform.tfstate",
        "terraform.tfstate.backup",
        "terraform.tfstate.d",
        ".terraform.tfstate.lock.info",
    ];
    NAMES.iter().any(|it| name == *it) || is_scratch(name)
}

pub fn is_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists()
}

pub(super) fn holds_reports(folder: &Path) -> bool {
    [["results.json", "report.md"], ["impact.json", "impact.html"], ["check.json", "check.html"]]
        .iter()
        .any(|names| names.iter().all(|name| folder.join(name).exists()))
}

/// Whether the file holds a state, under whatever name.
pub(crate) fn is_state(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| holds_state(BufReader::new(file)))
}

pub(super) fn holds_state(mut reader: impl BufRead) -> bool {
    let Ok(head) = reader.fill_buf() else { return false };
    let start = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    if !start.trim_ascii_start().starts_with(b"{") {
        return false;
    }
    let (mark, text) = (head.len() - start.len(), String::from_utf8_lossy(start).into_owned());
    reader.consume(mark);
    // Every state has both, an encrypted one too.
    let keys = ["lineage", "serial"];
    match serde_json::from_reader::<_, BTreeMap<String, IgnoredAny>>(reader) {
        Ok(object) => keys.iter().all(|key| object.contains_key(*key)),
        // A state that was cut short still holds secrets.
        Err(_) => keys.iter().all(|key| text.contains(&format!("\"{key}\":"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_is_known_by_its_content() {
        for (text, is_state) in [
            (r#"{"version": 4, "serial": 1, "lineage": "x", "outputs": {}}"#, true),
            ("\u{feff}\r\n{\"serial\": 1, \"lineage\": \"x\", \"encrypted_data\": \"\"}", true),
            (r#"{"version": 4, "serial": 1, "lineage": "x", "outputs": {"pw": "#, true),
            (r#"{"horse": {"serial": 1, "lineage": "x"}}"#, false),
            (r#"{"serial": 1}"#, false),
            ("serial: 1\nlineage: x", false),
            ("", false),
        ] {
            assert_eq!(holds_state(text.as_bytes()), is_state, "{text}");
        }
    }
}
