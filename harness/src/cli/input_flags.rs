//! The flags and the environment that give a root module its variables, its workspace and its state.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{ArgMatches, Args, FromArgMatches};
use tfprobe_session::configuration::{Inputs, VariableFlag};
use tfprobe_session::engine::{GivenState, WorkspaceName, data_folder, read_plan_bytes};
use tfprobe_system::error::{Context, Error, Result};
use tfprobe_system::{files, progress};

#[derive(Args)]
struct Unordered {
    /// A file of variables; repeatable, and a later --var-file or --var wins
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<PathBuf>,
    /// The value of one variable, as for the engine's -var; repeatable
    #[arg(long = "var", value_name = "NAME=VALUE")]
    vars: Vec<String>,
}

/// `--var-file` and `--var` in the order in which they were given, which clap does not keep.
pub struct VariableFlags(Vec<Written>);

enum Written {
    File(PathBuf),
    Var(String),
}

impl FromArgMatches for VariableFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Unordered { var_files, vars } = Unordered::from_arg_matches(matches)?;
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let files = positions("var_files").zip(var_files.into_iter().map(Written::File));
        let values = positions("vars").zip(vars.into_iter().map(Written::Var));
        let mut flags = Vec::from_iter(files.chain(values));
        flags.sort_by_key(|(position, _)| *position);
        Ok(Self(flags.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl Args for VariableFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        Unordered::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Unordered::augment_args_for_update(command)
    }
}

impl VariableFlags {
    pub fn into_inputs(self) -> Result<Inputs> {
        // Clap's own error would quote the argument, which may be a secret without its name.
        let read = |written| match written {
            Written::File(path) => Ok(VariableFlag::File(path)),
            Written::Var(text) => match text.split_once('=') {
                Some((name, text)) => {
                    Ok(VariableFlag::Value { name: name.into(), text: text.into() })
                }
                None => Err(Error::new("--var takes NAME=VALUE")),
            },
        };
        Inputs::new(self.0.into_iter().map(read).collect::<Result<_>>()?)
    }
}

#[derive(Args)]
pub struct StateFlag {
    /// Start from this state, or the one in this saved plan, in place of an apply; `-` is standard
    /// input. Every provider is then simulated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["allow_real", "attach"])]
    state: Option<PathBuf>,
}

/// A state, with what the user calls it.
#[derive(Clone)]
pub struct NamedState {
    pub path: PathBuf,
    pub state: Arc<GivenState>,
}

impl StateFlag {
    pub fn read(self) -> Result<Option<NamedState>> {
        self.state.map(NamedState::read).transpose()
    }
}

impl NamedState {
    pub fn read(path: PathBuf) -> Result<Self> {
        let bytes = match path == Path::new("-") {
            true => read_plan_bytes(std::io::stdin().lock()),
            false => read_plan_bytes(std::fs::File::open(&path).cannot("read", &path)?),
        };
        let state = bytes.and_then(|bytes| GivenState::read(&bytes));
        let state =
            state.map_err(|error| error.context(format_args!("--state {}", path.display())))?;
        Ok(Self { path, state: Arc::new(state) })
    }
}

/// The workspace that an engine would use in this folder, unless nothing selects one.
pub fn selected_workspace(folder: &Path) -> Result<Option<WorkspaceName>> {
    let file = folder.join(data_folder()).join("environment");
    let (name, origin) = match std::env::var("TF_WORKSPACE") {
        Ok(name) if !name.is_empty() => (name, "TF_WORKSPACE".to_owned()),
        _ if file.is_file() => (files::read_text(&file)?.trim().into(), file.display().to_string()),
        _ => return Ok(None),
    };
    if name.is_empty() {
        return Ok(None);
    }
    let workspace: WorkspaceName = name.parse().map_err(|why| Error::new(why).context(&origin))?;
    if !workspace.is_default() {
        progress::note(&format!("using the workspace {workspace}, as {origin} says"));
    }
    Ok(Some(workspace))
}
