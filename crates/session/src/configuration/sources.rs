//! The source files of one module, with the edits that isolation needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;
use tfprobe_config::load::{
    Module, ModuleFile, TwinRule, is_module_file, module_file_paths, read_source_text,
};
use tfprobe_config::syntax::{Block, Source, SyntaxError, SyntaxErrorKind};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files::{self, read_source};

/// Blocks in `terraform {}` that would move the state elsewhere, or make it unreadable.
pub const STATE_SETTINGS: [&str; 4] = ["backend", "cloud", "state_store", "encryption"];
pub(super) const TEMPLATE_SUFFIX: &str = ".tftpl";
/// The file that a step's `inline` becomes, and the twin that OpenTofu would read in its place.
pub(super) const REPLACED_BY_INLINE: [&str; 2] = ["main.tf", "main.tofu"];

pub(super) struct SourceFile {
    /// Without its state settings. In a file that does not parse they stay, harmlessly: the engine
    /// is never asked to initialise a backend, and refuses to plan without.
    pub text: String,
    pub parsed: Result<ModuleFile, SyntaxError>,
    pub checksum: String,
    /// The file's `terraform` blocks as they were written, if they had state settings.
    pub state_settings: Option<String>,
    /// The user's file or template. A step's `inline` has none.
    pub real: Option<PathBuf>,
}

impl SourceFile {
    fn isolated(name: &str, original: &str) -> Self {
        let original = original.trim_start_matches('\u{feff}');
        let parse = |text: &str| ModuleFile::parse(Path::new(""), name, text);
        let (mut text, mut parsed) = (original.to_owned(), parse(original));
        if let Ok(file) = &parsed {
            text = file.text_without(Some("terraform"), |kind| STATE_SETTINGS.contains(&kind));
        }
        let mut state_settings = None;
        if text != original {
            state_settings =
                parsed.ok().map(|file| file.text_without(None, |kind| kind != "terraform"));
            parsed = parse(&text);
        }
        // Evidence documents store digests of these checksums, so what is summed must not change.
        let summed = match name.ends_with(".json") {
            true => json_without_state_settings(original).unwrap_or_else(|| original.to_owned()),
            false => text.clone(),
        };
        let checksum = files::sha256(summed.replace("\r\n", "\n"));
        Self { text, parsed, checksum, state_settings, real: None }
    }
}

/// The document in a standard form and without its state settings, if it has any.
fn json_without_state_settings(text: &str) -> Option<String> {
    fn remove(settings: &mut Json) -> usize {
        match settings {
            Json::Array(blocks) => blocks.iter_mut().map(remove).sum(),
            Json::Object(block) => STATE_SETTINGS.iter().filter_map(|it| block.remove(*it)).count(),
            _ => 0,
        }
    }
    let mut json: Json = serde_json::from_str(text).ok()?;
    (remove(json.get_mut("terraform")?) > 0).then(|| format!("{json:#}\n"))
}

/// Turns the text of a `.tftpl` file in a module into that of a source file.
pub trait Templates {
    fn render(&self, template: &Arc<Source>) -> Result<String>;
}

/// Every file in a module's folder that some engine could read, by name.
pub(super) struct ModuleSources(pub BTreeMap<String, SourceFile>);

impl ModuleSources {
    /// A module of the user's, with its templates rendered.
    pub fn local(folder: &Path, inline: Option<&str>, templates: &dyn Templates) -> Result<Self> {
        let is_source = |name: &str| {
            let name = name.strip_suffix(TEMPLATE_SUFFIX).unwrap_or(name);
            is_module_file(name) && !(inline.is_some() && REPLACED_BY_INLINE.contains(&name))
        };
        let [main, _] = REPLACED_BY_INLINE;
        let inline = inline.map(|text| (main.to_owned(), SourceFile::isolated(main, text)));
        if let Some(Err(error)) = inline.as_ref().map(|(_, file)| &file.parsed)
            && error.kind == SyntaxErrorKind::Limit
        {
            bail!("{}", error.message);
        }
        let mut sources = BTreeMap::from_iter(inline);
        for (name, path) in module_file_paths(folder, is_source).map_err(Error::new)? {
            let shown = path.display().to_string();
            let (name, text) = match name.strip_suffix(TEMPLATE_SUFFIX) {
                Some(rendered) => (rendered, templates.render(&read_source(&shown, &path)?)?),
                None => (name.as_str(), files::read_exact_text(&path)?),
            };
            let file = SourceFile { real: Some(path), ..SourceFile::isolated(name, &text) };
            // The engine may accept it, and would then miss the modules that we did not gather.
            // Any other mistake is left for the engine to report.
            if let Err(SyntaxError { kind: SyntaxErrorKind::Limit, message, span }) = file.parsed {
                return Err(Error::new(message).at(&shown, span.source.text(), span.range));
            }
            if sources.insert(name.to_owned(), file).is_some() {
                bail!(
                    "{} holds both {name} and the template that is rendered to that name",
                    folder.display()
                );
            }
        }
        Ok(Self(sources))
    }

    /// The module in this folder, with nothing rendered.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        Self::as_written(module_file_paths(folder, is_module_file).map_err(Error::new)?)
    }

    /// The module among these files, by name, just as an engine would read it: nothing is rendered.
    pub fn as_written(files: BTreeMap<String, PathBuf>) -> Result<Self> {
        let mut sources = BTreeMap::new();
        for (name, path) in files.into_iter().filter(|(name, _)| is_module_file(name)) {
            let file = SourceFile::isolated(&name, &read_source_text(&path).map_err(Error::new)?);
            sources.insert(name, SourceFile { real: Some(path), ..file });
        }
        Ok(Self(sources))
    }

    pub fn parsed(&self) -> impl Iterator<Item = &ModuleFile> {
        self.0.values().filter_map(|file| file.parsed.as_ref().ok())
    }

    /// Every block as it is written, including those that a twin hides or an override changes.
    pub fn written_blocks(&self) -> Vec<&Block> {
        self.parsed().flat_map(|file| file.body.blocks()).collect()
    }

    pub fn read_under(&self, rule: TwinRule) -> impl Iterator<Item = &SourceFile> {
        let is_read = move |name: &str| rule.reads(name, |twin| self.0.contains_key(twin));
        self.0.iter().filter(move |(name, _)| is_read(name)).map(|(_, file)| file)
    }

    /// The module that an engine with this rule sees. If the files do not merge, the engine will
    /// say why, and until then all their blocks count.
    pub fn module(&self, rule: TwinRule) -> Module {
        let files = || self.read_under(rule).filter_map(|file| file.parsed.as_ref().ok());
        Module::from_files(files().cloned().collect()).unwrap_or_else(|_| Module {
            files: files().map(|file| file.source.clone()).collect(),
            blocks: files().flat_map(|file| file.body.blocks()).cloned().collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_ignores_line_ends_and_state_settings_but_the_text_keeps_its_line_ends() {
        let file = SourceFile::isolated("a.tf", "\u{feff}terraform {\r\ncloud {\r\n}\r\n}\r\n");
        assert_eq!(file.text, "terraform {\r\n       \r\n \r\n}\r\n");
        assert_eq!(file.checksum, files::sha256("terraform {\n       \n \n}\n"));

        let file = SourceFile::isolated("a.tf.json", r#"{"terraform": {"cloud": {"token": "t"}}}"#);
        assert!(file.parsed.is_ok() && !file.text.contains("token"));
        assert_eq!(file.checksum, files::sha256("{\n  \"terraform\": {}\n}\n"));
    }
}
