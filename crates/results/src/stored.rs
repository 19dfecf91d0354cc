//! Reads the files that tfprobe writes, each of which has a format version of its own.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tfprobe_system::error::{Context, Error, Result};

pub struct StoredFormat {
    /// What the file is called in an output folder.
    pub file_name: &'static str,
    /// Raised when a reader of the last version could misread the file.
    pub version: u64,
}

impl StoredFormat {
    /// Reads a file of this format, or the one in an output folder.
    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<T> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }
        let Self { file_name, version } = self;
        let path = &if path.is_dir() { path.join(file_name) } else { path.to_owned() };
        if path.extension().is_some_and(|extension| extension == "gz") {
            return Err(Error::new(format!("{} is compressed", path.display()))
                .help("unpack it first, with `gunzip -k`"));
        }
        let bytes = std::fs::read(path).cannot("read", path)?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let not_ours = format!(
            "{} is not a tfprobe {} file",
            path.display(),
            file_name.trim_end_matches(".json")
        );
        let Header { format } = serde_json::from_slice(bytes).context(&not_ours)?;
        if format != *version {
            let message = format!(
                "{} has format {format}, and this tfprobe reads format {version}",
                path.display()
            );
            return Err(Error::new(message).help("a newer tfprobe wrote it; upgrade this one"));
        }
        serde_json::from_slice(bytes).context(not_ours)
    }
}
