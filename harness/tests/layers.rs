//! Imports run one way.

use std::path::Path;

/// Each module may use only those before it.
const LAYERS: &str = "error progress files process results hcl configuration scenario \
                      toolchain engine cluster judge why run atlas report evidence starter checkup test_main cli";

#[test]
fn no_module_uses_a_later_one() {
    let layers: Vec<_> = LAYERS.split_whitespace().collect();
    let rank = |name: &str| {
        layers.iter().position(|it| *it == name).unwrap_or_else(|| panic!("`{name}` has no layer"))
    };
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = regex::Regex::new(r"\bcrate::(\w+|\{[\w, ]+\})").unwrap();
    let mut seen = 0;
    for file in walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap_or_default();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        if file.extension().is_none_or(|it| it != "rs") || matches!(module, "lib" | "main") {
            continue;
        }
        for found in import.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
            for used in found[1].split(['{', '}', ',', ' ']).filter(|it| !it.is_empty()) {
                assert!(rank(used) <= rank(module), "{} uses {used}", file.display());
                seen += 1;
            }
        }
    }
    assert!(seen > layers.len());
}
