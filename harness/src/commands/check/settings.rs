//! `tfprobe.hcl`, which says how the roots of a repository are deployed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use tfprobe_config::eval::{EmptyScope, Environment, evaluate};
use tfprobe_config::load::normalized;
use tfprobe_config::syntax::{Attribute, Block, Item, Source, Span, parse_body};
use tfprobe_model::{EngineName, EngineVersion, Value, glob_matches};
use tfprobe_session::engine::WorkspaceName;
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files;

use crate::commands::why::gate::Allowed;

pub const SETTINGS_FILE: &str = "tfprobe.hcl";
const KEYS: [&str; 6] = ["workspace", "var_files", "variables", "state", "mocks", "allow"];

/// One `root` block. Its paths are from the root's folder.
#[derive(Clone, Default)]
pub struct RootSettings {
    /// A folder or a glob, from the top of the repository.
    pub pattern: String,
    pub line: usize,
    pub workspace: Option<WorkspaceName>,
    pub var_files: Vec<PathBuf>,
    pub variables: BTreeMap<String, Value>,
    pub state: Option<PathBuf>,
    pub mocks: Vec<PathBuf>,
    pub allow: Vec<Allowed>,
}

/// The file may hold values that a report must not show, so an error has its place and no excerpt.
fn error_at(span: &Span, message: impl std::fmt::Display) -> Error {
    Error::new(message)
        .context(span.place().map_or(SETTINGS_FILE.to_owned(), |place| place.to_string()))
}

fn one<T: FromStr<Err: std::fmt::Display>>(setting: &Attribute, value: &Value) -> Result<T> {
    let name = &setting.name;
    let text = value
        .as_str()
        .ok_or_else(|| error_at(&setting.span, format!("`{name}` takes text in quotes")))?;
    text.parse().map_err(|why| error_at(&setting.span, format!("`{name}`: {why}")))
}

fn list<T: FromStr<Err: std::fmt::Display>>(setting: &Attribute, value: &Value) -> Result<Vec<T>> {
    let items = value
        .items()
        .ok_or_else(|| error_at(&setting.span, format!("`{}` takes a list", setting.name)))?;
    items.iter().map(|item| one(setting, item)).collect()
}

/// Refuses a settings file at the repository's `top` that is no text, or that ends its lines with CR alone.
/// A survey takes a file that it cannot read for absent, which would drop every setting in silence.
pub fn check_is_readable(top: &Path) -> Result<()> {
    let path = top.join(SETTINGS_FILE);
    if path.is_file() { files::read_text(&path).map(drop) } else { Ok(()) }
}

impl RootSettings {
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        // A comment runs on past a lone CR, and would hide the settings after it.
        if let Some(index) = text.lines().position(|line| line.contains('\r')) {
            let line = index + 1;
            bail!(
                "{SETTINGS_FILE}:{line}: a line ends with CR alone; save the file with LF or CRLF"
            );
        }
        let body = parse_body(&Source::new(SETTINGS_FILE, text))
            .map_err(|error| error_at(&error.span, error.message))?;
        let read = |item: &Item| match item {
            Item::Block(block) if block.kind == "root" && block.labels.len() == 1 => {
                Self::of_block(block)
            }
            _ => Err(error_at(item.span(), "only `root` blocks belong here")
                .help("write root \"envs/prod\" { ... }")),
        };
        body.items.iter().map(read).collect()
    }

    fn of_block(block: &Block) -> Result<Self> {
        let pattern = normalized(Path::new(block.label(0))).display().to_string();
        let line = block.span.place().map_or(1, |place| place.line);
        let mut settings = Self { pattern, line, ..Self::default() };
        let environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
        for item in &block.body.items {
            let unknown = || {
                error_at(item.span(), format!("a root has no setting `{}`", item.name()))
                    .suggest(item.name(), KEYS)
            };
            let Item::Attribute(setting) = item else { return Err(unknown()) };
            let value = evaluate(&setting.value, &EmptyScope, &environment).map_err(|_| {
                error_at(&setting.span, format!("`{}` has to be a constant", setting.name))
            })?;
            match setting.name.as_str() {
                "workspace" => settings.workspace = Some(one(setting, &value)?),
                "var_files" => settings.var_files = list(setting, &value)?,
                "variables" => {
                    settings.variables = value
                        .entries()
                        .cloned()
                        .ok_or_else(|| error_at(&setting.span, "`variables` takes a map"))?
                }
                "state" => settings.state = Some(one(setting, &value)?),
                "mocks" => settings.mocks = list(setting, &value)?,
                "allow" => settings.allow = list(setting, &value)?,
                _ => return Err(unknown()),
            }
        }
        Ok(settings)
    }

    pub fn is_a_glob(&self) -> bool {
        self.pattern.contains('*')
    }

    pub fn covers(&self, folder: &Path) -> bool {
        names_folder(&self.pattern, folder)
    }

    /// Whether a root gets the same from both, whatever they allow.
    pub fn gives_the_same_as(&self, other: &Self) -> bool {
        (&self.workspace, &self.var_files, &self.variables, &self.state, &self.mocks)
            == (&other.workspace, &other.var_files, &other.variables, &other.state, &other.mocks)
    }
}

/// In the pattern `*` stands for a part of one name, and `**` for any number of folders.
pub fn names_folder(pattern: &str, folder: &Path) -> bool {
    fn matches(pattern: &[&str], names: &[&str]) -> bool {
        match pattern.split_first() {
            None => names.is_empty(),
            Some((&"**", rest)) => {
                (0..=names.len()).any(|skipped| matches(rest, &names[skipped..]))
            }
            Some((glob, rest)) => names
                .split_first()
                .is_some_and(|(name, later)| glob_matches(glob, name) && matches(rest, later)),
        }
    }
    let mut pattern = Vec::from_iter(pattern.split('/').filter(|part| !matches!(*part, "" | ".")));
    pattern.dedup_by(|one, other| (*one, *other) == ("**", "**"));
    matches(&pattern, &Vec::from_iter(folder.iter().filter_map(|name| name.to_str())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_within_one_name() {
        for (pattern, folder, expected) in [
            ("envs/*", "envs/prod", true),
            ("envs/*", "envs/prod/db", false),
            ("envs/**", "envs/prod/db", true),
            ("**/db", "db", true),
            ("./envs/prod/", "envs/prod", true),
            (".", "", true),
            ("envs", "envs/prod", false),
        ] {
            assert_eq!(names_folder(pattern, Path::new(folder)), expected, "{pattern} {folder}");
        }
    }

    #[test]
    fn a_file_that_cannot_be_read_is_refused_and_a_missing_one_is_not() {
        let top = tempfile::tempdir().unwrap();
        check_is_readable(top.path()).unwrap();
        for (bytes, said) in [
            (&b"# Roots\rroot \"a\" {}\r"[..], "ends its lines with CR alone"),
            (b"# caf\xe9\nroot \"a\" {}\n", "is not UTF-8"),
        ] {
            std::fs::write(top.path().join(SETTINGS_FILE), bytes).unwrap();
            let error = check_is_readable(top.path()).unwrap_err().to_string();
            assert!(error.contains(said), "{error}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, said) in [
            ("root \"a\" {\n var_file = []\n}", "tfprobe.hcl:2: a root has no setting `var_file`"),
            ("root \"a\" { allow = \"x.y\" }", "`allow` takes a list"),
            ("root \"a\" { allow = [\"cycle:x.y\"] }", "cannot be allowed"),
            ("root \"a\" { workspace = var.x }", "has to be a constant"),
            ("root { }", "only `root` blocks"),
            ("\n# Roots\rroot \"a\" {}\n", "tfprobe.hcl:2: a line ends with CR alone"),
        ] {
            let error = RootSettings::parse_all(text).err().unwrap().to_string();
            assert!(error.contains(said), "{error}");
        }
    }
}
