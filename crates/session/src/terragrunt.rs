//! Has the real Terragrunt evaluate a unit, in a copy of the repository and inside the sandbox.
//!
//! It runs no engine and no hook. In the copy, each dependency is an empty unit, and a script in the
//! engine's place prints the outputs that the simulation has for it.

use std::cell::Cell;
use std::collections::BTreeMap;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tfprobe_config::load::normalized;
use tfprobe_model::Value;
use tfprobe_results::Redactor;
use tfprobe_simulator::{INVENTED_ACCOUNT, MockApi};
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::files;
use tfprobe_system::process::{Command, Deadline, remove_tree};
use tfprobe_system::sandbox::API_ADDRESS;
use tfprobe_system::toolchain::Program;

use crate::Lab;
use crate::configuration::{Rendered, Side, Survey, UNIT_FILE, Unit};
use crate::engine::{Engine, isolated_environment};
use crate::simulation::{serve_api, write_program};

const OUTPUTS_FILE: &str = "tfprobe-outputs.json";
const ENGINE_SCRIPT: &str = "#!/bin/sh
case $1 in
  *version) echo 'OpenTofu v1.11.5' ;;
  output) cat tfprobe-outputs.json ;;
esac
";

/// Many units have `run_cmd` ask the AWS CLI for the account, under a profile that only the user has.
const AWS_SCRIPT: &str = r#"#!/bin/sh
case " $* " in
  *" get-caller-identity "*Account*text*|*" get-caller-identity "*text*Account*) echo ACCOUNT ;;
  *" get-caller-identity "*Account*) echo '"ACCOUNT"' ;;
  *" get-caller-identity "*) echo '{"Account":"ACCOUNT","Arn":"arn:aws:iam::ACCOUNT:user/simulated"}' ;;
  *) echo 'tfprobe simulates AWS, so there is no API to call' >&2; exit 1 ;;
esac
"#;

/// The outputs of each dependency, by its folder from the top of the repository.
pub type DependencyOutputs = BTreeMap<PathBuf, BTreeMap<String, Value>>;

/// Starts each text that stands for an output of a dependency which has not been simulated.
pub const PLACEHOLDER: &str = "tfprobe-unknown-";

fn is_a_placeholder(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(PLACEHOLDER))
}

/// One side of the repository, for Terragrunt to work in.
struct RepositoryCopy<'a> {
    lab: &'a Lab,
    folder: PathBuf,
    sockets: PathBuf,
    /// Where the top of the repository is.
    top: PathBuf,
}

impl<'a> RepositoryCopy<'a> {
    fn of(lab: &'a Lab, survey: &Survey, side: Side) -> Result<Self> {
        if !lab.sandbox()?.is_sealed() && survey.units.values().any(|unit| unit.runs_programs) {
            bail!(
                "Terragrunt is not run, since this machine cannot keep a run_cmd from your files"
            );
        }
        let (folder, sockets) = lab.new_folders()?;
        let top = survey.repository().write(side, &folder.join("copy"))?;
        // This is all that git needs to answer `get_repo_root`.
        files::write(&top.join(".git/HEAD"), "ref: refs/heads/main\n")?;
        files::create_dir(&top.join(".git/objects"))
            .and(files::create_dir(&top.join(".git/refs")))?;
        files::create_dir(&folder.join("home"))?;
        write_program(&folder.join("bin/engine"), ENGINE_SCRIPT)?;
        write_program(&folder.join("bin/aws"), &AWS_SCRIPT.replace("ACCOUNT", INVENTED_ACCOUNT))?;
        Ok(Self { lab, folder, sockets, top })
    }

    fn stand_in_for(&self, unit: &Path, outputs: &BTreeMap<String, Value>) -> Result<()> {
        let entry = |value: &Value| {
            let value = value.unmarked_deeply();
            json!({ "sensitive": false, "type": value.ty().to_json(), "value": value.to_json() })
        };
        let printed =
            Json::from_iter(outputs.iter().map(|(name, value)| (name.clone(), entry(value))));
        let folder = self.top.join(unit);
        for (name, text) in [
            (UNIT_FILE, String::new()),
            ("tfprobe.tf", String::new()),
            (OUTPUTS_FILE, printed.to_string()),
        ] {
            let _ = std::fs::remove_file(folder.join(name));
            files::write(&folder.join(name), text)?;
        }
        Ok(())
    }

    /// Returns what Terragrunt prints, unless it fails or reports an error that is not `excused`. Of AWS
    /// it can only ask who it is.
    fn ask(&self, folder: &Path, words: &[&str], excused: &dyn Fn(&str) -> bool) -> Result<String> {
        let Self { lab, sockets, .. } = self;
        let (runtime, api) =
            (lab.runtime.handle().clone(), Arc::new(MockApi::of_the_invented_account()));
        let serve = move |connection| drop(runtime.spawn(serve_api(connection, api.clone())));
        let (confinement, _gateway) =
            lab.sandbox()?.with_gateway(&[self.folder.clone(), sockets.clone()], serve)?;
        let mut environment =
            isolated_environment(&self.folder.join("home"), sockets, None, &lab.passed);
        environment.entry("AWS_DEFAULT_REGION".into()).or_insert("us-east-1".into());
        let command = Command::new(lab.terragrunt()?)
            .args(words)
            .dir(&self.top.join(folder))
            .environment(environment);
        let command = command.before_exec(Some(confinement)).with_variables([
            (
                "PATH",
                &format!(
                    "{}:{}",
                    self.folder.join("bin").display(),
                    std::env::var("PATH").unwrap_or_default()
                ),
            ),
            ("TG_TF_PATH", &self.folder.join("bin/engine").display().to_string()),
            ("TG_NON_INTERACTIVE", "true"),
            ("TG_NO_COLOR", "true"),
            ("TG_NO_TIPS", "true"),
            ("TG_LOG_LEVEL", "error"),
            ("TG_LOG_CUSTOM_FORMAT", "%msg"),
            ("AWS_ENDPOINT_URL", &format!("http://{API_ADDRESS}")),
            ("AWS_ACCESS_KEY_ID", "AKIASIMULATED0000000"),
            ("AWS_SECRET_ACCESS_KEY", "simulated"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ]);
        let output = command.run(&Deadline::after(lab.options.timeout))?;
        // `render` exits with 0 after some errors, and gives an empty text for what they have spoilt.
        let mut errors = output.stderr.split("Error: ").skip(1);
        if output.status.success() && errors.all(excused) {
            return Ok(output.stdout);
        }
        let mut said = files::tail(&output.stderr.replace(&format!("{}/", self.top.display()), ""));
        Redactor::new(&lab.known_secrets().met, Vec::new()).text(&mut said);
        let is_whole = said.starts_with("Error: ") || said.trim().lines().count() == 1;
        let error = Error::new(format!(
            "Terragrunt could not evaluate it:{}{}",
            if is_whole { " " } else { "\n" },
            said.trim()
        ));
        Err(error.help("it runs with no network and no credentials; --pass-env lets a variable through to get_env"))
    }
}

impl Drop for RepositoryCopy<'_> {
    fn drop(&mut self) {
        remove_tree(&self.folder.join("copy"));
    }
}

impl Lab {
    /// The text that `get_aws_account_id` gives.
    pub const TERRAGRUNT_ACCOUNT: &str = INVENTED_ACCOUNT;

    fn terragrunt(&self) -> Result<PathBuf> {
        self.terragrunt.get_or_init(|| Program::terragrunt().get(&self.cache)).clone()
    }

    /// Asks Terragrunt for the dependencies of each unit.
    pub fn find_dependencies(
        &self,
        survey: &Survey,
        side: Side,
    ) -> Result<BTreeMap<PathBuf, Vec<PathBuf>>> {
        #[derive(Deserialize)]
        struct Found {
            path: PathBuf,
            #[serde(default)]
            dependencies: Vec<PathBuf>,
        }
        let printed = RepositoryCopy::of(self, survey, side)?.ask(
            Path::new(""),
            &["find", "--json", "--dependencies"],
            &|_| true,
        )?;
        let found: Vec<Found> =
            serde_json::from_str(&printed).context("cannot read Terragrunt's list of units")?;
        Ok(found.into_iter().map(|unit| (normalized(&unit.path), unit.dependencies)).collect())
    }

    /// Evaluates the unit in this folder, which is from the top of the repository. `engine` fetches
    /// its source if that is not in the repository.
    pub fn evaluate_unit(
        &self,
        survey: &Survey,
        side: Side,
        folder: &Path,
        outputs: &DependencyOutputs,
        engine: &Engine,
    ) -> Result<Unit> {
        let copy = RepositoryCopy::of(self, survey, side)?;
        for (unit, outputs) in
            outputs.iter().filter(|(unit, _)| *unit != folder && survey.units.contains_key(*unit))
        {
            copy.stand_in_for(unit, outputs)?;
        }
        let has_placeholders = outputs.values().flat_map(BTreeMap::values).any(is_a_placeholder);
        let has_excused_error = Cell::new(false);
        let is_about_a_placeholder = |error: &str| {
            has_excused_error.set(true);
            has_placeholders && error.contains("dependency.")
        };
        let printed = copy.ask(folder, &["render", "--json"], &is_about_a_placeholder)?;
        // A `run_cmd` may have printed before it.
        let mut rendered: Rendered =
            serde_json::from_str(printed.lines().next_back().unwrap_or_default())
                .map_err(|_| Error::new("cannot read what Terragrunt has rendered"))?;
        if has_excused_error.get() {
            rendered.fill_empty_inputs(PLACEHOLDER);
        }
        // Terragrunt takes `mock_outputs` in silence if it cannot get the real ones.
        for path in rendered.dependency_paths() {
            let dependency =
                normalized(&copy.top.join(folder).join(path.trim_end_matches(UNIT_FILE)));
            if !dependency.join(OUTPUTS_FILE).exists() {
                let dependency = dependency.strip_prefix(&copy.top).unwrap_or(Path::new(path));
                bail!(
                    "its dependency {} was not found among the units of this repository",
                    dependency.display()
                );
            }
        }
        let fetch =
            |source: &str, version: Option<&str>| self.fetch_package(engine, source, version);
        Unit::assemble(
            survey.repository(),
            side,
            folder,
            rendered,
            (&copy.top, &copy.folder.join("generated")),
            &fetch,
        )
    }
}
