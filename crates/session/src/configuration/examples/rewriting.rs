//! Edits the source of an example: where its calls lead, what they are given, and what is left out.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use tfprobe_config::load::ModuleFile;
use tfprobe_config::syntax::{ExpressionKind, Span};
use tfprobe_config::tree::CallBlock;
use tfprobe_model::{ProviderSource, Value};
use tfprobe_system::error::Result;
use tfprobe_system::files::{self, join_lexically};
use tfprobe_system::process::Scratch;

use super::{blocks_of, module_at};
use crate::configuration::interface::Interface;
use crate::configuration::literals::text;
use crate::configuration::releases::{RemoteSource, repository_names};
use crate::configuration::repository::Repository;
use crate::configuration::requirements::requirement;
use crate::configuration::sources::ModuleSources;
use crate::configuration::tree::{Entry, Tree, relative_path};

/// Changes to the files of one module, by file name. Every line stays where it is.
#[derive(Default)]
pub(super) struct Edits(BTreeMap<String, Vec<(Range<usize>, String)>>);

impl Edits {
    fn replace(&mut self, file: &ModuleFile, span: &Span, with: &str) {
        let line_ends = "\n".repeat(span.text().matches('\n').count());
        let edit = (span.range.clone(), format!("{with}{line_ends}"));
        self.0.entry(file.name.clone()).or_default().push(edit);
    }

    /// Removes the text at a span. In JSON, a comment in a property's place keeps the commas around
    /// it right.
    pub(super) fn remove(&mut self, file: &ModuleFile, span: &Span) {
        self.replace(file, span, if file.is_json() { "\"//\": null" } else { "" });
    }

    /// Writes the edited files into `folder`, and puts them at `place` in the tree.
    pub(super) fn apply(
        self,
        sources: &ModuleSources,
        folder: &Path,
        place: &Path,
        to: &mut Tree,
    ) -> Result<()> {
        for (name, mut edits) in self.0 {
            let mut text = sources.files[&name].text.clone();
            edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
            edits.into_iter().for_each(|(range, with)| text.replace_range(range, &with));
            files::write(&folder.join(&name), text)?;
            to.0.insert(place.join(&name), Entry::File(folder.join(&name)));
        }
        Ok(())
    }
}

/// Adds a file with one `module` block.
pub(super) fn add_call(
    tree: &mut Tree,
    place: &Path,
    call: &str,
    arguments: &BTreeMap<String, Value>,
    scratch: &Scratch,
) -> Result<()> {
    let line = |(name, value): (&String, &Value)| {
        format!("  {name} = {}\n", value.to_string().replace("${", "$${").replace("%{", "%%{"))
    };
    let real = scratch.path().join(place.file_name().unwrap_or_default());
    files::write(
        &real,
        format!("module \"{call}\" {{\n{}}}\n", String::from_iter(arguments.iter().map(line))),
    )?;
    tree.0.insert(place.to_owned(), Entry::File(real));
    Ok(())
}

impl Repository {
    /// Points each call that would fetch this very module at its folder. Returns a warning for each.
    pub(super) fn call_locally(
        &self,
        example: &ModuleSources,
        root: &Path,
    ) -> Result<(Edits, Vec<String>)> {
        let mut names = repository_names(self.real_top());
        let module_name = self.root.file_name().unwrap_or_default().to_string_lossy();
        names.insert(module_name.to_lowercase());
        let calls = || blocks_of(example, "module").map(|(file, block)| (file, CallBlock(block)));
        // If no name of the repository is a published one, a call is known by its arguments.
        let goes_by_arguments = !names.iter().any(|name| name.starts_with("terraform-"))
            && calls().all(|(_, call)| call.local_source().is_none());
        let mut edits = Edits::default();
        let mut warnings = Vec::new();
        for (file, call) in calls() {
            let Some(source) = call.source() else { continue };
            let Some(remote) = RemoteSource::parse(source) else { continue };
            let places =
                [&self.root, &self.top].map(|start| join_lexically(start, remote.folder.as_ref()));
            let Some(place) =
                places.into_iter().flatten().find_map(|place| self.old.folder(&place))
            else {
                continue;
            };
            let Some(interface) = Interface::of(&module_at(&self.old, &place)?.written) else {
                continue;
            };
            let is_ours = names.contains(&remote.repository)
                || goes_by_arguments && interface.is_meant_by(call);
            if !is_ours {
                continue;
            }
            let path = format!("{}/", relative_path(root, &place).display());
            for attribute in call.0.body.attributes() {
                match attribute.name.as_str() {
                    "source" => edits.replace(file, &attribute.value.span, &format!("{path:?}")),
                    "version" => edits.remove(file, &attribute.span),
                    _ => {}
                }
            }
            let name = call.name();
            warnings.push(format!("module.{name} calls {path} in place of its published source"));
        }
        Ok((edits, warnings))
    }
}

/// Lets the example take any version of these providers.
pub(super) fn lift_versions(
    example: &ModuleSources,
    of: &[(ProviderSource, String)],
    edits: &mut Edits,
) {
    for (file, settings) in blocks_of(example, "terraform") {
        let lists = settings.body.blocks_of("required_providers");
        for entry in lists.flat_map(|list| list.body.attributes()) {
            let version = match &entry.value.kind {
                ExpressionKind::Object(fields) => fields
                    .iter()
                    .find(|(key, _)| text(key) == Some("version"))
                    .map(|field| &field.1),
                _ => Some(&entry.value),
            };
            if let Some(version) = version
                && of.iter().any(|(source, _)| *source == requirement(entry).0)
            {
                edits.replace(file, &version.span, "\">= 0\"");
            }
        }
    }
}
