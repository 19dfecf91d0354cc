//! Imports within this crate run one way. Between crates, Cargo sees to that.

use std::path::Path;

use regex::Regex;

/// A folder of `src`, and the modules that it may not use.
const FORBIDDEN: [(&str, &[&str]); 5] = [
    ("report", &["scenario", "commands", "cli", "tfprobe_session", "process"]),
    ("scenario", &["report", "commands", "cli"]),
    ("scenario/language", &["judge", "run"]),
    ("scenario/read", &["judge", "run"]),
    (
        "scenario/judge",
        &["run", "process", "toolchain", "tfprobe_session::engine", "tfprobe_session::cluster"],
    ),
];

#[test]
fn no_module_uses_a_forbidden_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (folder, modules) in FORBIDDEN {
        let import = Regex::new(&format!(r"(?m)^use (\w+::)*({})\b", modules.join("|"))).unwrap();
        let paths = walkdir::WalkDir::new(source.join(folder))
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
            .filter(|path| !path.to_string_lossy().ends_with("tests.rs"));
        let paths = Vec::from_iter(paths);
        assert!(!paths.is_empty(), "{folder} has no source");
        for path in paths {
            let text = std::fs::read_to_string(&path).unwrap();
            assert_eq!(import.find(&text), None, "{}", path.display());
        }
    }
}
