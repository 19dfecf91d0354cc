//! The engine's and the providers' logs of one case, for those who ask.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tfprobe_model::ProviderSource;
use tfprobe_results::Redactor;
use tfprobe_system::error::{Context, Result};
use tfprobe_system::files;
use tfprobe_system::process::remove_tree;

use crate::serving::{LogLevel, ProviderLog};

/// Leaves room for a checksum within the 255 bytes that a file's name may have.
const MAX_NAME_BYTES: usize = 200;

#[derive(Clone)]
pub struct LogOptions {
    /// Where the logs go, in a folder for each session.
    pub folder: PathBuf,
    pub level: LogLevel,
}

/// The logs as they are written. They stay in a private folder until the case's secrets are known.
#[derive(Clone)]
pub struct SessionLogs {
    raw: PathBuf,
    pub level: LogLevel,
}

impl SessionLogs {
    pub fn create(raw: PathBuf, level: LogLevel) -> Result<Self> {
        let logs = Self { raw, level };
        files::write(&logs.of_engine(), "").map(|()| logs)
    }

    pub fn of_engine(&self) -> PathBuf {
        self.raw.join("engine.log")
    }

    pub fn of_provider(&self, source: &ProviderSource) -> ProviderLog {
        let file = self.raw.join(format!("provider-{}-{}.log", source.namespace, source.name));
        // The file is created now, because `heading` writes only to the logs that exist.
        let _ = files::append(&file, "");
        ProviderLog { file, level: self.level }
    }

    fn files(&self) -> impl Iterator<Item = fs::DirEntry> + use<> {
        fs::read_dir(&self.raw).into_iter().flatten().flatten()
    }

    pub fn heading(&self, text: &str) -> Result<()> {
        self.files().try_for_each(|file| files::append(&file.path(), &format!("==== {text}\n")))
    }

    /// Moves the logs, without their secrets, into the case's folder below `parent`.
    pub fn publish(self, parent: &Path, case_id: &str, redactor: &Redactor) -> Result<PathBuf> {
        let folder = parent.join(folder_name(case_id));
        remove_tree(&folder);
        files::create_dir(&folder)?;
        // A provider can log a secret that nothing marks as one.
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).cannot("protect", &folder)?;
        let copied = self.files().try_for_each(|file| {
            let bytes = fs::read(file.path()).cannot("read", &file.path())?;
            let mut text = String::from_utf8_lossy(&bytes).into_owned();
            redactor.text(&mut text);
            files::write(&folder.join(file.file_name()), text)
        });
        remove_tree(&self.raw);
        copied.map(|()| folder)
    }
}

/// The id itself if it can be a name. If not, a checksum keeps two cases apart.
fn folder_name(case_id: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.,=@[]".contains(c);
    let mut name = case_id.replace(|c| !is_plain(c), "_");
    name.truncate(MAX_NAME_BYTES);
    if name == case_id { name } else { format!("{name}-{}", &files::sha256(case_id)[..8]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_cases_share_a_folder_and_none_leaves_its_parent() {
        assert_eq!(folder_name("it[a=1]@tofu-1.11.5"), "it[a=1]@tofu-1.11.5");
        let (one, other) = (folder_name("it[a=../x]@t"), folder_name("it[a=.. x]@t"));
        assert!(one != other && !one.contains('/'));
        assert!(folder_name(&"é".repeat(300)).len() < 255);
    }
}
