//! The values that a user gives to a root module: `--var`, `--var-file` and `TF_VAR_`.
//!
//! The engine reads the files itself. A value from a flag or the environment reaches it in one more
//! file, which comes last and holds only the values that win by the engine's order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tfprobe_config::VariableFile;
use tfprobe_config::eval::{Environment, TypeConstraint};
use tfprobe_model::{EngineName, EngineVersion, Value};
use tfprobe_results::HIDDEN;
use tfprobe_system::error::{Context, Error, Result, bail};
use tfprobe_system::{files, progress};

use super::snapshot::Configuration;
use super::tracking::Tracking;
use super::tree::relative_path;
use super::unit::UnitInputs;

/// A variable file of the user's, which is automatic or was named with `--var-file`.
#[derive(Clone, Debug)]
pub struct UserVariableFile {
    pub contents: VariableFile,
    /// The file's path from the root module, if the user can open it there.
    pub place: Option<String>,
    /// Reports may show the values of a file that git tracks.
    pub is_tracked: bool,
}

impl UserVariableFile {
    /// `name` is what errors call the file, and tells its syntax.
    pub fn read(name: &str, path: &Path) -> Result<Self> {
        let contents = VariableFile::parse(name, &files::read_exact_text(path)?)
            .cannot("parse", Path::new(name))?;
        Ok(Self { contents, place: None, is_tracked: Tracking::of(path) == Tracking::Tracked })
    }

    /// Reads the file that the user calls `named`, whose contents are at `real`. `root` is the root
    /// module's folder.
    pub fn given(named: &Path, real: &Path, root: &Path) -> Result<Arc<Self>> {
        let file = Self::read(&named.display().to_string(), real)?;
        let both = root.canonicalize().ok().zip(named.canonicalize().ok());
        let place = both.map(|(root, path)| relative_path(&root, &path).display().to_string());
        Ok(Arc::new(Self { place, ..file }))
    }
}

#[derive(Clone, Debug)]
pub enum VariableFlag {
    File(PathBuf),
    Value {
        name: String,
        text: String,
    },
    /// A value from `tfprobe.hcl`, which has a type of its own.
    Typed {
        name: String,
        value: Value,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The flags in the order of the command line, in which a later one wins.
    flags: Vec<VariableFlag>,
    /// The text of each `TF_VAR_NAME`, by the name.
    environment: BTreeMap<String, String>,
    /// The values that Terragrunt gives. The user's flags win over its flags, and the user's
    /// environment over its `inputs`.
    unit: UnitInputs,
}

/// The variable files of one side of a comparison, by their paths as the user gave them.
pub type GivenFiles = BTreeMap<PathBuf, Arc<UserVariableFile>>;

impl Inputs {
    /// Takes these flags, and the `TF_VAR_` variables of this process.
    pub fn new(flags: Vec<VariableFlag>) -> Result<Self> {
        for flag in &flags {
            if let VariableFlag::Value { name, text } = flag
                && text == HIDDEN
            {
                return Err(Error::new(format!("--var {name}: a report has left this value out"))
                    .help(format!("put the real value in place of {HIDDEN}")));
            }
        }
        let variable = |(name, text): (std::ffi::OsString, std::ffi::OsString)| {
            let name = name.to_str()?.strip_prefix("TF_VAR_")?;
            Some((name.to_owned(), text.to_string_lossy().into_owned()))
        };
        let environment = std::env::vars_os().filter_map(variable).collect();
        Ok(Self { flags, environment, unit: UnitInputs::default() })
    }

    pub fn with_unit(&self, unit: &UnitInputs) -> Self {
        Self { unit: unit.clone(), ..self.clone() }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.flags.iter().filter_map(|flag| match flag {
            VariableFlag::File(path) => Some(path),
            VariableFlag::Value { .. } | VariableFlag::Typed { .. } => None,
        })
    }

    /// Returns every value that a variable could get, other than from a file.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let of_flag = |flag: &VariableFlag| match flag {
            VariableFlag::File(_) => None,
            VariableFlag::Value { text, .. } => Some(text.as_str().into()),
            VariableFlag::Typed { value, .. } => Some(value.clone()),
        };
        let of_unit = self.unit.names().filter_map(|name| self.unit.value(name));
        self.flags
            .iter()
            .filter_map(of_flag)
            .chain(self.environment.values().map(|text| text.as_str().into()))
            .chain(of_unit)
    }

    /// Reads the variable files as they are now. `root` is the root module's folder.
    pub fn read_files(&self, root: &Path) -> Result<GivenFiles> {
        let read = |path: &PathBuf| Ok((path.clone(), UserVariableFile::given(path, path, root)?));
        self.files().map(read).collect()
    }

    /// The flags as words of a command line, with the values of `--var` as they were given.
    pub fn arguments(&self) -> Vec<String> {
        let words = |flag: &VariableFlag| match flag {
            VariableFlag::File(path) => ["--var-file".to_owned(), path.display().to_string()],
            VariableFlag::Value { name, text } => ["--var".to_owned(), format!("{name}={text}")],
            VariableFlag::Typed { name, value } => {
                ["--var".to_owned(), format!("{name}={}", as_argument(value))]
            }
        };
        self.flags.iter().flat_map(words).collect()
    }

    /// Refuses a `--var` that none of the configurations declares, as the engines do. For such a key
    /// in a file they only warn, since one file often serves several root modules.
    pub fn check_names(&self, configurations: &[Configuration], files: &GivenFiles) -> Result<()> {
        if configurations.iter().any(|configuration| !configuration.is_understood) {
            return Ok(());
        }
        let declared = || configurations.iter().flat_map(|configuration| &configuration.variables);
        let is_undeclared = |name: &&String| !declared().any(|known| known == *name);
        for flag in &self.flags {
            if let VariableFlag::Value { name, .. } = flag
                && is_undeclared(&name)
            {
                let error = Error::new(format!("--var: there is no variable `{name}`"));
                return Err(error.suggest(name, declared()));
            }
        }
        for (path, file) in files {
            let names = file.contents.assignments.keys().filter(is_undeclared);
            let names = Vec::from_iter(names.map(String::as_str)).join(", ");
            if !names.is_empty() {
                let path = path.display();
                progress::note(&format!(
                    "note: no variable is declared for these in {path}: {names}"
                ));
            }
        }
        Ok(())
    }

    /// Gives the files to the configuration. Returns the values that it gets from `--var` and from
    /// the environment.
    pub fn give_to(
        &self,
        configuration: &mut Configuration,
        files: &GivenFiles,
    ) -> Result<BTreeMap<String, Value>> {
        let automatic = Vec::from_iter(configuration.automatic_files.iter().map(|it| &it.contents));
        let given = Vec::from_iter(self.files().map(|path| files[path].clone()));
        let environment = Environment::new(EngineVersion::newest(EngineName::Tofu));
        let mut values = BTreeMap::new();
        for name in &configuration.variables {
            let Some(winner) = self.winner(name, &automatic, files) else { continue };
            let written = configuration.variable_types.get(name);
            let declared = written.and_then(|ty| TypeConstraint::parse(ty, &environment).ok());
            let read =
                |text: &str| TypeConstraint::read_argument(declared.as_ref(), text, &environment);
            let value = match winner {
                Winner::Typed(value) => value.clone(),
                Winner::Text(origin, text) => {
                    let Ok(value) = read(text) else {
                        bail!("{origin}{name} is not a constant, as a variable of its type needs");
                    };
                    value
                }
                // A variable without a type gets the JSON as a string.
                Winner::Input(value) => match read(&as_argument(value)) {
                    Ok(read) if read.as_str().is_some() || value.as_str().is_some() => read,
                    _ => value.clone(),
                },
            };
            values.insert(name.clone(), value);
        }
        configuration.give_files(given, values.values());
        Ok(values)
    }

    /// Where the variable's value comes from, unless a file wins or nothing sets it.
    fn winner(
        &self,
        variable: &str,
        automatic: &[&VariableFile],
        files: &GivenFiles,
    ) -> Option<Winner<'_>> {
        for flag in self.flags.iter().rev() {
            match flag {
                VariableFlag::File(path) if files[path].contents.sets(variable) => return None,
                VariableFlag::Value { name, text } if name == variable => {
                    return Some(Winner::Text("--var ", text));
                }
                VariableFlag::Typed { name, value } if name == variable => {
                    return Some(Winner::Typed(value));
                }
                _ => {}
            }
        }
        let of_flag = self.unit.from_flags.get(variable).map(|text| Winner::Text("-var ", text));
        if let Some(winner) = of_flag.or(self.unit.from_files.get(variable).map(Winner::Typed)) {
            return Some(winner);
        }
        if automatic.iter().any(|file| file.sets(variable)) {
            return None;
        }
        let own = self.environment.get(variable).map(|text| Winner::Text("TF_VAR_", text));
        own.or(self.unit.environment.get(variable).map(Winner::Input))
    }
}

enum Winner<'a> {
    /// How the text was given, and the text.
    Text(&'static str, &'a str),
    Typed(&'a Value),
    /// One of a Terragrunt unit's `inputs`.
    Input(&'a Value),
}

fn as_argument(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_flag_wins_over_automatic_files_and_those_over_the_environment() {
        let parse = |text| VariableFile::parse("a.tfvars", text).unwrap();
        let contents = parse("before = 1\nafter = 1\nfile = 1");
        let file = UserVariableFile { contents, place: None, is_tracked: true };
        let files = GivenFiles::from([("a.tfvars".into(), Arc::new(file))]);
        let flag = |name: &str| VariableFlag::Value { name: name.into(), text: "flag".into() };
        let names = ["before", "after", "file", "automatic", "alone"];
        let inputs = Inputs {
            flags: vec![flag("before"), VariableFlag::File("a.tfvars".into()), flag("after")],
            environment: names.map(|name| (name.to_owned(), "environment".to_owned())).into(),
            unit: UnitInputs::default(),
        };
        let automatic = parse("automatic = 1\nafter = 1");
        let winner = |name| match inputs.winner(name, &[&automatic], &files) {
            Some(Winner::Text(_, text)) => Some(text),
            _ => None,
        };
        assert_eq!(names.map(winner), [None, Some("flag"), None, None, Some("environment")]);
    }
}
