//! The engine behind a version manager's shim or a CI action's wrapper.
//!
//! Such a program picks an engine from the user's folder and variables, which a case does not have.
//! So it is run once as the user would run it, and the engine says in its log what it was run as.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::{Command, Deadline, Environment, Scratch};

/// `None` if `program` is an engine itself, or does not start one.
pub fn engine_behind(program: &Path) -> Option<PathBuf> {
    let folder = Scratch::new().ok()?;
    let log = folder.path().join("log");
    let mut environment: Environment = std::env::vars_os().collect();
    environment.retain(|name, _| {
        !["TF_CLI_ARGS", "TF_LOG"].iter().any(|start| name.to_string_lossy().starts_with(start))
    });
    // Looking for an engine must not make a version manager install one.
    let managers = ["TFENV", "TOFUENV", "TENV"].map(|name| format!("{name}_AUTO_INSTALL"));
    environment.extend(managers.map(|name| (name.into(), "false".into())));
    environment.extend([
        ("CHECKPOINT_DISABLE".into(), "1".into()),
        ("TF_LOG".into(), "info".into()),
        ("TF_LOG_PATH".into(), log.clone().into()),
    ]);
    let command = Command::new(program).arg("version").environment(environment);
    command.read(&Deadline::after(Duration::from_secs(30))).ok()?;
    let engine = logged_program(&crate::files::read_text(&log).ok()?)?.canonicalize().ok()?;
    (engine != program.canonicalize().ok()?).then_some(engine)
}

fn logged_program(log: &str) -> Option<PathBuf> {
    let (_, arguments) = log.split_once("CLI args: []string{")?;
    let first = serde_json::Deserializer::from_str(arguments).into_iter::<PathBuf>().next()?;
    first.ok().filter(|path| path.is_absolute())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_names_the_program_only_if_it_was_run_by_its_path() {
        let log = |name: &str| format!("[INFO]  CLI args: []string{{{name:?}, \"version\"}}\n");
        assert_eq!(logged_program(&log("/opt/my tools/tofu")), Some("/opt/my tools/tofu".into()));
        assert_eq!(logged_program(&log("tofu")), None);
    }
}
