//! Sorts the files of a configuration into those that reports may show and those that they may not.

use std::path::{Path, PathBuf};

use tfprobe_config::VariableFile;
use tfprobe_config::eval::{Environment, evaluate};
use tfprobe_config::load::{normalized, read_source_text};
use tfprobe_config::syntax::{Expression, ExpressionKind};
use tfprobe_model::{EngineName, EngineVersion};
use tfprobe_results::Secrets;

use super::flow::function_name;
use super::found::{Paths, SourceSecrets};
use super::modules::ModuleTree;
use crate::configuration::{Tracking, expressions};

/// Gives the user's file behind a path from the root module, if there is one.
pub type Locate<'a> = &'a dyn Fn(&Path) -> Option<PathBuf>;

pub fn is_ignored(path: &Path, locate: Locate) -> bool {
    locate(path).is_some_and(|real| Tracking::of(&real) == Tracking::Ignored)
}

/// Notes each source file, and each file that the source reads by a fixed path, as public, unless
/// git ignores it. What an ignored file holds is private.
pub fn note_source(
    secrets: &mut Secrets,
    tree: &ModuleTree,
    found: &SourceSecrets,
    locate: Locate,
) {
    for (folder, files) in &tree.files {
        for file in files {
            let all = expressions(&file.body);
            let name = file.source.name();
            if is_ignored(Path::new(name), locate) {
                let literals = all.iter().filter_map(|expression| expression.as_literal());
                literals.for_each(|literal| secrets.add_private(literal));
            } else {
                secrets.public.add(&found.hidden_in(name, file.source.text()));
            }
            let paths = all.iter().filter_map(|expression| path_read_by(expression, folder));
            paths.filter_map(|path| locate(&path)).for_each(|real| note_data_file(secrets, &real));
        }
    }
}

/// Notes a file that an expression reads.
pub fn note_data_file(secrets: &mut Secrets, real: &Path) {
    let Ok(text) = read_source_text(real) else { return };
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    let tracking = Tracking::of(real);
    let is_variables = VariableFile::is_usual_name(&name);
    if tracking == Tracking::Tracked || tracking == Tracking::Untracked && !is_variables {
        secrets.public.add(&text);
    } else if let Ok(file) = VariableFile::parse(&name, &text) {
        file.values().for_each(|(name, value)| secrets.add_private_variable(name, value));
    } else {
        // Each line, and what follows its name in a format such as YAML or `.env`.
        let values = text.lines().filter_map(|line| Some(line.split_once([':', '='])?.1));
        for text in values.chain([&*text]) {
            secrets.add_private(&text.trim().trim_matches(['"', '\'', ',']).into());
        }
    }
}

/// The path from the root module that a call of a file function names, if that is a fixed one.
fn path_read_by(expression: &Expression, folder: &Path) -> Option<PathBuf> {
    let ExpressionKind::Operation(_, arguments) = &expression.kind else { return None };
    if !matches!(function_name(expression)?, "file" | "filebase64" | "templatefile") {
        return None;
    }
    let environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
    let path = evaluate(arguments.first()?, &Paths(folder), &environment).ok()?;
    let path = normalized(Path::new(path.as_str()?));
    (path.is_relative() && !path.starts_with("~")).then_some(path)
}
