//! A saved plan: a zip with the plan, the states around it, and the source of every module.

use std::path::Path;
use std::time::Duration;

use prost::Message;
use semver::Version;
use serde_json::Value as Json;
use tfprobe_config::load::{ModuleFiles, PlanArchive};
use tfprobe_config::tree::ModuleTree;
use tfprobe_model::plan::Plan;
use tfprobe_model::state::StateFile;
use tfprobe_model::{EngineName, Feature, ProviderSource, Word};
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::process::{Command, Deadline};

use super::binary::Engine;
use super::environment;
use super::output::CommandOutput;
use crate::configuration::LOCK_FILE;

const SHOW_TIMEOUT: Duration = Duration::from_secs(600);

pub struct SavedPlan {
    pub version: Version,
    /// The engine that made it, where its lock file tells.
    pub maker: Option<EngineName>,
    pub modules: ModuleFiles,
    pub providers: Vec<ProviderSource>,
    /// Whether the plan was made with `-target` or `-exclude`.
    pub is_targeted: bool,
    earlier: StateFile,
}

/// The fields that are read from the plan itself.
#[derive(Message)]
struct PlanHeader {
    #[prost(bytes = "vec", repeated, tag = "5")]
    targets: Vec<Vec<u8>>,
    /// The addresses of `-exclude`, which only OpenTofu has.
    #[prost(bytes = "vec", repeated, tag = "6")]
    exclusions: Vec<Vec<u8>>,
    /// The states beside the plan have it too, but without the suffix of a pre-release.
    #[prost(string, tag = "14")]
    engine_version: String,
}

/// Each engine names its own `init` in the first line. The providers' hosts do not tell, since
/// either engine can use either registry.
fn writer_of_lock_file(bytes: &[u8]) -> Option<EngineName> {
    let text = String::from_utf8_lossy(bytes);
    let is_named = |name: &&EngineName| {
        text.lines().take(1).any(|it| it.contains(&format!("\"{name} init\"")))
    };
    EngineName::ALL.iter().find(is_named).copied()
}

impl SavedPlan {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let archive = PlanArchive::unpack(bytes).map_err(Error::new)?;
        let (Some(plan), Some(state)) = (archive.member("tfplan"), archive.member("tfstate"))
        else {
            bail!(
                "it is a zip, but not a saved plan; if a CI job packed the plan, unpack it first"
            );
        };
        StateFile::parse(state).context("it is a damaged plan")?;
        let header = PlanHeader::decode(plan).context("it is a damaged plan")?;
        let earlier = archive.member("tfstate-prev").map(StateFile::parse);
        let earlier = earlier.transpose().context("it is a damaged plan")?;
        let providers = provider_names(&String::from_utf8_lossy(plan));

        Ok(Self {
            is_targeted: !header.targets.is_empty() || !header.exclusions.is_empty(),
            version: header
                .engine_version
                .parse()
                .context("it does not say which engine made it")?,
            maker: archive.member(LOCK_FILE).and_then(writer_of_lock_file),
            modules: ModuleFiles::in_saved_plan(&archive).context("it is a damaged plan")?,
            providers: providers.iter().filter_map(|it| it.parse().ok()).collect(),
            earlier: earlier.unwrap_or_default(),
        })
    }

    /// Has the engine print the plan at `path`, in `folder`, whose providers it needs.
    /// `stub` is the reattach entry of a stub provider that we serve, and the sources that it
    /// stands for.
    pub fn show(
        &self,
        engine: &Engine,
        path: &Path,
        folder: &Path,
        stub: Option<(&Json, &[&ProviderSource])>,
    ) -> Result<Plan> {
        let output = Command::new(&engine.path)
            .args(["show", "-json", "-no-color"])
            .arg(path)
            .dir(folder)
            .environment(environment::inherited_from_user(stub))
            .run(&Deadline::after(SHOW_TIMEOUT))?;
        let shown = CommandOutput::read("show", output, false)?
            .or_error()
            .map_err(|error| error.context(&engine.id).help(self.remedy(engine)))?;
        let mut plan = shown.shown_plan()?;
        plan.remember_state(&self.earlier);
        Ok(plan)
    }

    /// What may help when the engine cannot show the plan.
    fn remedy(&self, engine: &Engine) -> String {
        let usual = "run this in the folder where the plan was made, after `init`, or name that \
                     folder with --config, or give what `show -json` prints there";
        let tree = ModuleTree::read(&self.modules);
        let constants = tree.root_variables_with("const");
        if constants.is_empty() || !engine.id.release().has(Feature::ConstVariables) {
            return usual.to_owned();
        }
        let names = Vec::from_iter(constants.iter().map(|name| format!("TF_VAR_{name}")));
        format!(
            "the engine needs the `const` variables again to show a plan: set {} as for the plan \
             and {usual} with the plan's -var and -var-file flags",
            names.join(", ")
        )
    }
}

/// The plan itself is a protocol buffer, in which providers are named as `provider["SOURCE"]`.
fn provider_names(plan: &str) -> Vec<String> {
    let names = plan.split("provider[\"").skip(1).filter_map(|rest| rest.split('"').next());
    names.map(str::to_owned).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use super::*;

    #[test]
    fn the_maker_is_told_by_the_lock_file_and_a_pre_release_keeps_its_suffix() {
        let plan = PlanHeader { engine_version: "1.16.0-rc1".to_owned(), ..Default::default() }
            .encode_to_vec();
        let lock = "# This file is maintained automatically by \"terraform init\".\n\
                    provider \"registry.opentofu.org/hashicorp/null\" {}\n";
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in [
            ("tfplan", &plan[..]),
            ("tfstate", br#"{"version": 4, "terraform_version": "1.16.0"}"#),
            ("tfconfig/modules.json", b"[]"),
            (".terraform.lock.hcl", lock.as_bytes()),
        ] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        let saved = SavedPlan::read(zip.finish().unwrap().get_ref()).unwrap();
        assert_eq!(saved.maker, Some(EngineName::Terraform));
        assert_eq!(saved.version.to_string(), "1.16.0-rc1");
    }
}
