//! A saved plan: a zip with the plan, the states around it, and the source of every module.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;
use serde::Deserialize;
use serde_json::Value as Json;
use tfprobe_model::plan::Plan;
use tfprobe_model::state::StateFile;
use tfprobe_model::{EngineName, ProviderSource};

use super::binary::Engine;
use super::environment;
use super::output::Ran;
use crate::error::{Context, Error, Result, bail};
use crate::files;
use crate::process::{Command, Deadline};

const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const SHOW_TIMEOUT: Duration = Duration::from_secs(600);

pub struct SavedPlan {
    pub version: Version,
    /// The engine that made it, where its providers' names tell.
    pub maker: Option<EngineName>,
    /// By key, such as `app.db`; the root's is empty.
    pub modules: BTreeMap<String, SavedModule>,
    /// Each name under which it uses the stub provider.
    pub stubs: Vec<ProviderSource>,
    earlier: StateFile,
}

pub struct SavedModule {
    pub folder: PathBuf,
    pub files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    dir: PathBuf,
}

/// Where `init` put each module below this root module, by key.
pub fn installed_modules(root: &Path) -> BTreeMap<String, PathBuf> {
    let text = files::read_text(&root.join(".terraform/modules/modules.json")).unwrap_or_default();
    let manifest: BTreeMap<String, Vec<Record>> = serde_json::from_str(&text).unwrap_or_default();
    manifest.into_values().flatten().map(|record| (record.key, record.dir)).collect()
}

fn unpack(bytes: &[u8]) -> Result<BTreeMap<String, Vec<u8>>> {
    let damaged = "it is a damaged zip; a saved plan does not survive being treated as text";
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).context(damaged)?;
    let too_large =
        || format!("it unpacks to more than the limit of {} GiB", MAX_UNPACKED_BYTES >> 30);

    let (mut members, mut room) = (BTreeMap::new(), MAX_UNPACKED_BYTES);
    for index in 0..zip.len() {
        let mut member = zip.by_index(index).context(damaged)?;
        if member.size() > room {
            bail!("{}", too_large());
        }
        let mut content = Vec::new();
        (&mut member).take(room + 1).read_to_end(&mut content).context(damaged)?;
        room = room.checked_sub(content.len() as u64).ok_or_else(|| Error::new(too_large()))?;
        members.insert(String::from_utf8_lossy(member.name_raw()).into_owned(), content);
    }
    Ok(members)
}

impl SavedPlan {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let members = unpack(bytes)?;
        let (Some(plan), Some(state)) = (members.get("tfplan"), members.get("tfstate")) else {
            bail!(
                "it is a zip, but not a saved plan; if a CI job packed the plan, unpack it first"
            );
        };
        let version = StateFile::parse(state).context("it is a damaged plan")?.engine_version;
        let earlier = members.get("tfstate-prev").map(|bytes| StateFile::parse(bytes));
        let earlier = earlier.transpose().context("it is a damaged plan")?;
        let providers = provider_names(&String::from_utf8_lossy(plan));
        let is_from = |host: &str| providers.iter().any(|name| name.starts_with(host));
        let manifest = members.get("tfconfig/modules.json").map_or(&[][..], Vec::as_slice);
        let module = |Record { key, dir }| {
            let prefix = format!("tfconfig/m-{key}/");
            let files = members.iter().filter_map(|(name, content)| {
                let text = String::from_utf8_lossy(content).replace("\r\n", "\n");
                Some((
                    name.strip_prefix(&prefix)?.to_owned(),
                    text.trim_start_matches('\u{feff}').to_owned(),
                ))
            });
            (key, SavedModule { folder: dir, files: files.collect() })
        };
        let records: Vec<Record> = serde_json::from_slice(manifest).unwrap_or_default();
        Ok(Self {
            version: version.parse().context("it does not say which engine made it")?,
            // OpenTofu can be told to use the other registry, but not the other way round.
            maker: is_from("registry.opentofu.org/").then_some(EngineName::Tofu),
            modules: records.into_iter().map(module).collect(),
            stubs: providers
                .iter()
                .filter_map(|it| it.parse().ok())
                .filter(ProviderSource::is_stub)
                .collect(),
            earlier: earlier.unwrap_or_default(),
        })
    }

    /// Has the engine print the plan at `path`, in the current folder, whose providers it needs.
    /// `stub` is the reattach entry of a stub provider that we serve.
    pub fn show(&self, engine: &Engine, path: &Path, stub: Option<&Json>) -> Result<Plan> {
        let output = Command::new(&engine.path)
            .args(["show", "-json", "-no-color"])
            .arg(path)
            .environment(environment::of_the_caller(stub.map(|entry| (entry, &self.stubs[..]))))
            .run(&Deadline::after(SHOW_TIMEOUT))?;
        let shown = Ran::read("show", output, false)?.or_error().map_err(|error| {
            error.context(&engine.id).help(
                "run this in the folder where the plan was made, after `init`, or give what \
                 `show -json` prints there",
            )
        })?;
        let mut document = shown.shown_plan()?;
        document.remember_reads(&self.earlier);
        Ok(document)
    }
}

/// The plan itself is a protocol buffer, in which providers are named as `provider["SOURCE"]`.
fn provider_names(plan: &str) -> Vec<String> {
    let names = plan.split("provider[\"").skip(1).filter_map(|rest| rest.split('"').next());
    names.map(str::to_owned).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
