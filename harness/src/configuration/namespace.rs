//! Points hashicorp/kubernetes at the case's namespace.

use std::collections::BTreeMap;

use hcl_edit::Span;

use super::module_file::ModuleFile;
use super::requirements::label;

/// The types of hashicorp/kubernetes, less `kubernetes_` and any `_v1`, that have no namespace or
/// that change an object which they do not own.
const NOT_IN_THE_CASES_NAMESPACE: [&str; 19] = [
    "annotations",
    "api_service",
    "certificate_signing_request",
    "cluster_role",
    "cluster_role_binding",
    "csi_driver",
    "ingress_class",
    "labels",
    "mutating_webhook_configuration",
    "namespace",
    "node_taint",
    "nodes",
    "persistent_volume",
    "pod_security_policy",
    "priority_class",
    "runtime_class",
    "storage_class",
    "validating_admission_policy",
    "validating_webhook_configuration",
];

/// hashicorp/kubernetes puts an object that names no namespace into `default`, whatever the
/// kubeconfig says, and cases would collide there. An override file moves each into the case's own.
pub(super) fn namespace_override(
    sources: &BTreeMap<String, ModuleFile>,
    namespace: &str,
) -> Option<String> {
    let mut text = String::new();
    for file in sources.values().filter(|file| !file.is_json) {
        for block in
            file.body.blocks().filter(|it| it.has_ident("resource") || it.has_ident("data"))
        {
            let Some(kind) = label(block, 0).strip_prefix("kubernetes_") else { continue };
            let kind = kind.trim_end_matches("beta1").trim_end_matches("_v1");
            let Some(metadata) = block.body.get_blocks("metadata").next() else { continue };
            if NOT_IN_THE_CASES_NAMESPACE.contains(&kind)
                || metadata.body.has_attribute("namespace")
            {
                continue;
            }
            // An override replaces a nested block whole.
            let settings = metadata.body.attributes().filter_map(|it| file.text.get(it.span()?));
            let settings: String = settings.map(|setting| format!("    {setting}\n")).collect();
            text += &format!(
                "{} \"{}\" \"{}\" {{\n  metadata {{\n{settings}    namespace = \"{namespace}\"\n  }}\n}}\n",
                block.ident.as_str(),
                label(block, 0),
                label(block, 1),
            );
        }
    }
    (!text.is_empty()).then_some(text)
}
