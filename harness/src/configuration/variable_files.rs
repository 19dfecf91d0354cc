//! Files of variables. The engine reads them itself; we read them only for names, paths and secrets.

use std::collections::BTreeMap;
use std::path::Path;

use tfprobe_config::syntax::{Source, parse_body};
use tfprobe_model::Value;

use crate::error::{Context, Error, Result, bail};
use crate::files;
use crate::hcl::Names;

/// Whether engines load a file of this name from the root module's folder without being asked.
pub fn is_loaded_unasked(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

#[derive(Clone, Debug)]
pub struct VariableFile {
    /// Without a byte order mark, and with its own line ends.
    pub text: String,
    /// Its path from the root module, if the user can open it there.
    pub place: Option<String>,
    pub(super) is_json: bool,
    pub values: BTreeMap<String, Value>,
}

impl VariableFile {
    /// `name` is what errors call the file, and tells its syntax. They never quote it, since it may
    /// hold secrets.
    pub fn read(name: &str, path: &Path) -> Result<Self> {
        let text = files::read_exact_text(path)?.trim_start_matches('\u{feff}').to_owned();
        let is_json = name.ends_with(".json");
        let values = match is_json {
            true => serde_json::from_str(&text).cannot("parse", Path::new(name))?,
            false => native_values(&text, path).cannot("parse", Path::new(name))?,
        };
        Ok(Self { text, place: None, is_json, values })
    }

    /// `path` is where the user has it, and `root` is the root module's folder.
    pub fn placed(self, root: &Path, path: &Path) -> Self {
        let both = root.canonicalize().ok().zip(path.canonicalize().ok());
        let place = both.map(|(root, path)| super::tree::relative_path(&root, &path));
        Self { place: place.map(|it| it.display().to_string()), ..self }
    }
}

fn native_values(text: &str, path: &Path) -> Result<BTreeMap<String, Value>> {
    let body = parse_body(&Source::new("", text))
        .map_err(|error| Error::new(format!("line {} has a mistake", error.span.line())))?;
    if let Some(block) = body.blocks().next() {
        bail!("it has a `{}` block, and not only values", block.kind);
    }
    let names = Names::new(path.parent().unwrap_or(path), "");
    body.attributes().map(|it| Ok((it.name.clone(), names.evaluate(&it.value)?))).collect()
}
