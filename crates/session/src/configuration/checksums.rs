//! The checksums by which results tell whether a configuration has changed since they were made.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use tfprobe_system::error::Result;
use tfprobe_system::files;

use super::snapshot::{Configuration, Content};
use super::surroundings::Budget;

impl Configuration {
    /// Returns a digest of the configuration's files and of these variable files.
    pub fn digest_with(&self, variable_files: &[PathBuf]) -> Result<String> {
        let texts =
            variable_files.iter().map(|path| files::read_text(path)).collect::<Result<Vec<_>>>()?;
        Ok(files::digest(serde_json::json!([self.checksums()?, texts]).to_string()))
    }

    /// Returns the other files in the folders of a repository's modules, up to [`Budget::COPY`].
    fn module_files_in_tree(&self) -> BTreeMap<PathBuf, Content> {
        let modules = self.modules.iter().filter(|_| self.real_root.is_none());
        let below = modules.flat_map(|module| self.tree.below(module));
        let (others, mut bytes) = (below.filter(|(place, _)| !self.files.contains_key(*place)), 0);
        let files = others.filter_map(|(place, _)| Some((place, self.tree.file(place)?)));
        let within = files.take(Budget::COPY.files).take_while(|(_, real)| {
            bytes += real.metadata().map_or(0, |metadata| metadata.len());
            bytes <= Budget::COPY.bytes
        });
        within.map(|(place, real)| (place.clone(), Content::Copy(real.to_owned()))).collect()
    }

    /// A checksum of each file that could change a result. Documents and results kept beside the
    /// configuration cannot, and writing evidence into them must not make that evidence stale.
    pub fn checksums(&self) -> Result<Vec<(String, String)>> {
        let mut sums = Vec::new();
        for (place, content) in self.files.iter().chain(&self.module_files_in_tree()) {
            let sum = match content {
                Content::Source { checksum, .. } => checksum.clone(),
                Content::Generated(_) => continue,
                Content::Copy(real) | Content::Withheld(real)
                    if real.extension().is_some_and(|it| it == "md") || is_results(real) =>
                {
                    continue;
                }
                Content::Copy(real) | Content::Withheld(real) => files::read_text(real)
                    .map(files::sha256)
                    .or_else(|_| files::sha256_of_file(real))?,
            };
            sums.push((self.path_from_root(place), sum));
        }
        Ok(sums)
    }
}

fn is_results(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut head));
    let head = String::from_utf8_lossy(&head);
    read.is_ok() && head.contains("\"format\":") && head.contains("\"tfprobe\":")
}
