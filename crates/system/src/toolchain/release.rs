//! Where the makers publish their releases, and the checksums that a download must match.

use std::path::PathBuf;
use std::time::Duration;

use semver::Version;
use serde_json::Value as Json;
use tfprobe_model::EngineName;

use super::cache::Staging;
use super::program::{Program, Tool};
use super::{archive, download};
use crate::error::{Context, Error, Result, bail};
use crate::files;
use crate::process::Deadline;

const INDEX_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// The system and processor in the words of Go, which all these programs are written in.
pub(super) fn platform() -> (&'static str, &'static str) {
    use std::env::consts::{ARCH, OS};
    let arch = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    (if OS == "macos" { "darwin" } else { OS }, arch)
}

/// The folder on the release site, the file in it, and the file that holds its checksum.
fn layout(Program { tool, version }: &Program) -> Result<(String, String, String)> {
    let ((os, arch), name) = (platform(), tool.file_name());
    let engine = |folder| {
        (
            folder,
            format!("{name}_{version}_{os}_{arch}.zip"),
            format!("{name}_{version}_SHA256SUMS"),
        )
    };
    Ok(match tool {
        Tool::Engine(EngineName::Tofu) => {
            engine(format!("github.com/opentofu/opentofu/releases/download/v{version}"))
        }
        Tool::Engine(EngineName::Terraform) => {
            engine(format!("releases.hashicorp.com/terraform/{version}"))
        }
        Tool::Terragrunt => (
            format!("github.com/gruntwork-io/terragrunt/releases/download/v{version}"),
            format!("{name}_{os}_{arch}"),
            "SHA256SUMS".to_owned(),
        ),
        _ if os != "linux" => bail!("the control plane is released for Linux only"),
        Tool::Etcd => (
            format!("github.com/etcd-io/etcd/releases/download/v{version}"),
            format!("etcd-v{version}-{os}-{arch}.tar.gz"),
            "SHA256SUMS".to_owned(),
        ),
        Tool::ApiServer | Tool::ControllerManager => (
            format!("dl.k8s.io/release/v{version}/bin/{os}/{arch}"),
            name.to_owned(),
            format!("{name}.sha256"),
        ),
    })
}

/// Returns the program, unpacked in the staging folder.
pub(super) fn fetch(staging: &Staging, program: &Program) -> Result<PathBuf> {
    let (folder, file, sums) = layout(program)?;
    let listing = download::text(&format!("{folder}/{sums}"), &staging.deadline)?;
    let published = listing.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let sum = words.next().filter(|sum| hex::decode(sum).is_ok_and(|sum| sum.len() == 32))?;
        // Kubernetes has a file for each program, which holds the checksum alone.
        words.next().is_none_or(|name| name.trim_start_matches('*') == file).then_some(sum)
    });
    let published =
        published.ok_or_else(|| Error::new(format!("{sums} has no checksum for {file}")))?;

    let saved = staging.folder.join("download");
    download::file(&format!("{folder}/{file}"), &saved, &staging.deadline)?;
    let actual = files::sha256_of_file(&saved)?;
    if !actual.eq_ignore_ascii_case(published) {
        bail!("{file} has the checksum {actual}, not the published {published}");
    }
    let binary = staging.folder.join(program.tool.file_name());
    archive::extract(&saved, &file, program.tool.file_name(), &binary)
        .context(format_args!("cannot unpack {file}"))?;
    Ok(binary)
}

/// The newest release that is not a pre-release.
pub fn latest_version(engine: EngineName) -> Result<Version> {
    let location = match engine {
        EngineName::Tofu => "get.opentofu.org/tofu/api.json",
        EngineName::Terraform => "releases.hashicorp.com/terraform/index.json",
    };
    let text = download::text(location, &Deadline::after(INDEX_TIMEOUT))?;
    let index: Json =
        serde_json::from_str(&text).context(format_args!("cannot read {location}"))?;
    // OpenTofu lists its versions, and HashiCorp keys by them.
    let listed =
        index["versions"].as_array().into_iter().flatten().filter_map(|entry| entry["id"].as_str());
    let keyed =
        index["versions"].as_object().into_iter().flat_map(|map| map.keys().map(String::as_str));
    let versions = listed.chain(keyed).filter_map(|text| text.parse::<Version>().ok());
    let newest =
        versions.filter(|version| version.pre.is_empty() && version.build.is_empty()).max();
    newest.ok_or_else(|| Error::new(format!("{location} lists no release")))
}
