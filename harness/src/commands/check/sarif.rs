//! The findings as SARIF 2.1.0, which code hosts show beside the edited lines.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use tfprobe_system::files;

use super::stored::{Checked, Remark};

fn description(rule: &str) -> &'static str {
    match rule {
        "destroys" => "The change replaces or deletes an object, or changes a module's output",
        "apply-fails" => "A plan or an apply fails after the change",
        "interface" => "A caller of the module no longer fits it",
        "unsure" => "It cannot be told what the change does",
        "could-not-run" => "A root that the change reaches could not be tried",
        "new-allowance" => "The change itself allows a loss",
        _ => "The apply does harm that its plan does not show",
    }
}

/// A path as a relative URI.
fn uri(path: &str) -> String {
    let encoded = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encoded).collect()
}

fn result(Remark { rule, level, message, file, line }: &Remark) -> Json {
    let location = json!({ "artifactLocation": { "uri": uri(file), "uriBaseId": "%SRCROOT%" }, "region": { "startLine": line } });
    json!({
        "ruleId": rule,
        "level": level,
        "message": { "text": message },
        "locations": [{ "physicalLocation": location }],
        // Several findings often share one line, by which alone a host would take them for one.
        "partialFingerprints": { "finding/v1": files::digest(format!("{rule} {message}")) },
    })
}

pub fn check_sarif(checked: &Checked) -> Json {
    let findings = Vec::from_iter(checked.roots.iter().flat_map(|root| &root.findings));
    let rules = BTreeSet::from_iter(findings.iter().map(|finding| &finding.rule));
    let rules = Vec::from_iter(
        rules
            .into_iter()
            .map(|rule| json!({ "id": rule, "shortDescription": { "text": description(rule) } })),
    );
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "tfprobe", "version": checked.tfprobe, "rules": rules } },
            "results": Vec::from_iter(findings.into_iter().map(result)),
        }],
    })
}
