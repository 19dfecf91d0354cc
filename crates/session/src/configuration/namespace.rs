//! Points hashicorp/kubernetes at the case's namespace.

use tfprobe_config::load::{Module, TwinRule};

use super::sources::ModuleSources;

pub const NAMESPACE_OVERRIDE: &str = "tfprobe_override.tf";
const TOFU_NAMESPACE_OVERRIDE: &str = "tfprobe_override.tofu";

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
/// Returns the files by name. There are two if the engines find different resources in the module.
pub(super) fn namespace_overrides(
    sources: &ModuleSources,
    namespace: &str,
) -> Vec<(&'static str, String)> {
    let text = |rule| override_text(&sources.module(rule), namespace);
    let (common, tofu) = (text(TwinRule::IgnoresTofuFiles), text(TwinRule::PrefersTofuFiles));
    let twin = (tofu != common).then_some((TOFU_NAMESPACE_OVERRIDE, tofu));
    twin.into_iter().chain((!common.is_empty()).then_some((NAMESPACE_OVERRIDE, common))).collect()
}

fn override_text(module: &Module, namespace: &str) -> String {
    let mut text = String::new();
    for block in module.blocks_of("resource").chain(module.blocks_of("data")) {
        let Some(kind) = block.label(0).strip_prefix("kubernetes_") else { continue };
        let kind = kind.trim_end_matches("beta1").trim_end_matches("_v1");
        let Some(metadata) = block.body.blocks_of("metadata").next() else { continue };
        if NOT_IN_THE_CASES_NAMESPACE.contains(&kind)
            || metadata.body.attribute("namespace").is_some()
            || metadata.span.source.name().ends_with(".json")
        {
            continue;
        }
        // An override replaces a nested block whole.
        let settings = metadata.body.attributes().map(|it| format!("    {}\n", it.span.text()));
        text += &format!(
            "{} \"{}\" \"{}\" {{\n  metadata {{\n{}    namespace = \"{namespace}\"\n  }}\n}}\n",
            block.kind,
            block.label(0),
            block.label(1),
            settings.collect::<String>(),
        );
    }
    text
}
