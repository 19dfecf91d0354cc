//! The source files of one module, with the edits that isolation needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;
use tfprobe_config::load::{ModuleFile, is_module_file, module_file_paths, read_source_text};
use tfprobe_config::syntax::{Source, SyntaxError, SyntaxErrorKind};
use tfprobe_config::tree::{STATE_SETTINGS, WrittenModule};
use tfprobe_system::error::{Error, Result, bail};
use tfprobe_system::files::{self, read_source};

pub(super) const TEMPLATE_SUFFIX: &str = ".tftpl";
/// The file that a step's `inline` becomes, and the twin that OpenTofu would read in its place.
pub(super) const REPLACED_BY_INLINE: [&str; 2] = ["main.tf", "main.tofu"];

/// Whether some engine reads a file at this path as a part of a module.
pub(super) fn is_source_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_module_file(&name.to_string_lossy()))
}

pub(super) struct SourceFile {
    /// The file's text without its state settings. In a file that does not parse they stay,
    /// harmlessly: the engine is never asked to initialise a backend, and refuses to plan without.
    pub text: String,

    pub checksum: String,
    /// The file's `terraform` blocks as they were written, if they had state settings.
    pub state_settings: Option<String>,
    /// The user's file or template. A step's `inline` has none.
    pub real: Option<PathBuf>,
}

impl SourceFile {
    /// Returns the file without its state settings, and what it then parses as.
    fn isolated(name: &str, original: &str) -> (Self, Result<ModuleFile, SyntaxError>) {
        let original = original.trim_start_matches('\u{feff}');
        let parse = |text: &str| ModuleFile::parse(Path::new(""), name, text);
        let mut text = original.to_owned();
        let mut parsed = parse(original);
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
        let summed = if name.ends_with(".json") {
            json_without_state_settings(original).unwrap_or_else(|| original.to_owned())
        } else {
            text.clone()
        };
        let checksum = files::sha256(summed.replace("\r\n", "\n"));
        (Self { text, checksum, state_settings, real: None }, parsed)
    }
}

/// Returns the document in a standard form and without its state settings, if it has any.
fn json_without_state_settings(text: &str) -> Option<String> {
    fn remove(settings: &mut Json) -> usize {
        match settings {
            Json::Array(blocks) => blocks.iter_mut().map(remove).sum(),
            Json::Object(block) => {
                STATE_SETTINGS.iter().filter_map(|kind| block.remove(*kind)).count()
            }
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
#[derive(Default)]
pub(super) struct ModuleSources {
    pub files: BTreeMap<String, SourceFile>,
    /// What those files parse as.
    pub written: WrittenModule,
}

impl ModuleSources {
    /// Reads a module of the user's, and renders its templates.
    pub fn local(folder: &Path, inline: Option<&str>, templates: &dyn Templates) -> Result<Self> {
        let is_source = |name: &str| {
            let name = name.strip_suffix(TEMPLATE_SUFFIX).unwrap_or(name);
            is_module_file(name) && !(inline.is_some() && REPLACED_BY_INLINE.contains(&name))
        };
        let [main, _] = REPLACED_BY_INLINE;
        let mut sources = Self::default();
        if let Some(error) = inline.and_then(|text| sources.add(main, text, None)) {
            bail!("{}", error.message);
        }
        for (name, path) in module_file_paths(folder, is_source).map_err(Error::new)? {
            let shown = path.display().to_string();
            let (name, text) = match name.strip_suffix(TEMPLATE_SUFFIX) {
                Some(rendered) => (rendered, templates.render(&read_source(&shown, &path)?)?),
                None => (name.as_str(), files::read_exact_text(&path)?),
            };
            let is_duplicate = sources.files.contains_key(name);
            // The engine may accept it, and would then miss the modules that we did not gather.
            // Any other mistake is left for the engine to report.
            if let Some(SyntaxError { message, span, .. }) = sources.add(name, &text, Some(path)) {
                return Err(Error::new(message).at(&shown, span.source.text(), span.range));
            }
            if is_duplicate {
                bail!(
                    "{} holds both {name} and the template that is rendered to that name",
                    folder.display()
                );
            }
        }
        Ok(sources)
    }

    /// Reads the module in this folder, and renders nothing.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        Self::as_written(module_file_paths(folder, is_module_file).map_err(Error::new)?)
    }

    /// Reads the module among these files just as an engine would, and renders nothing.
    pub fn as_written(files: BTreeMap<String, PathBuf>) -> Result<Self> {
        let mut sources = Self::default();
        for (name, path) in files.into_iter().filter(|(name, _)| is_module_file(name)) {
            let text = read_source_text(&path).map_err(Error::new)?;
            sources.add(&name, &text, Some(path));
        }
        Ok(sources)
    }

    /// Parses the module among these files with its backend, to be read and never run. What cannot be
    /// read is left out.
    pub fn unisolated(files: BTreeMap<String, PathBuf>) -> WrittenModule {
        let parse = |(name, path): (String, PathBuf)| {
            let parsed = ModuleFile::parse(
                Path::new(""),
                &name,
                read_source_text(&path).ok()?.trim_start_matches('\u{feff}'),
            );
            Some((name, parsed))
        };
        WrittenModule(
            files.into_iter().filter(|(name, _)| is_module_file(name)).filter_map(parse).collect(),
        )
    }

    /// Adds a file. Returns the parser's error if the file is beyond one of the parser's limits.
    fn add(&mut self, name: &str, text: &str, real: Option<PathBuf>) -> Option<SyntaxError> {
        let (file, parsed) = SourceFile::isolated(name, text);
        let limit =
            parsed.as_ref().err().filter(|error| error.kind == SyntaxErrorKind::Limit).cloned();
        self.files.insert(name.to_owned(), SourceFile { real, ..file });
        self.written.0.insert(name.to_owned(), parsed);
        limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_ignores_line_ends_and_state_settings_but_the_text_keeps_its_line_ends() {
        let (file, _) =
            SourceFile::isolated("a.tf", "\u{feff}terraform {\r\ncloud {\r\n}\r\n}\r\n");
        assert_eq!(file.text, "terraform {\r\n       \r\n \r\n}\r\n");
        assert_eq!(file.checksum, files::sha256("terraform {\n       \n \n}\n"));

        let (file, parsed) =
            SourceFile::isolated("a.tf.json", r#"{"terraform": {"cloud": {"token": "t"}}}"#);
        assert!(parsed.is_ok() && !file.text.contains("token"));
        assert_eq!(file.checksum, files::sha256("{\n  \"terraform\": {}\n}\n"));
    }
}
