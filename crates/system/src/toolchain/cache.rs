//! The per-user cache. An entry appears whole or not at all, so reading it needs no lock.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;

use crate::error::{Context, Error, Result};
use crate::process::Deadline;
use crate::{files, progress};

const INSTALL_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// The checksum of a provider outside the cache is kept only if its file is larger than this.
const LARGE_PROVIDER_BYTES: u64 = 64 << 20;

/// Text that any write to the file would change.
pub(super) fn stamp_of(path: &Path) -> Result<String> {
    let file = fs::metadata(path).cannot("read", path)?;
    Ok(format!("{} {} {}.{} ", file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

#[derive(Clone)]
pub struct Cache {
    root: PathBuf,
}

/// The lock that lets one install run at a time, and an empty folder in the cache for it to work in.
pub(super) struct Staging {
    pub folder: PathBuf,
    pub deadline: Deadline,
    _lock: File,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let root = match std::env::var_os("TFPROBE_CACHE").filter(|path| !path.is_empty()) {
            Some(path) => PathBuf::from(path),
            None => etcetera::choose_base_strategy()
                .map_err(|_| {
                    Error::new("there is no home folder to keep programs in")
                        .help("set TFPROBE_CACHE")
                })?
                .cache_dir()
                .join("tfprobe"),
        };
        Ok(Self { root: std::path::absolute(&root).cannot("use", &root)? })
    }

    /// A program's checksum. Hashing an engine can take a second, so for one in the cache it is kept,
    /// with the change time that any write would move.
    pub fn sha256_of(&self, program: &Path) -> Result<String> {
        if !program.starts_with(self.root()) {
            return files::sha256_of_file(program);
        }
        self.noted_sha256(program, &program.with_extension("sha256"))
    }

    /// A provider's checksum. It is kept in a folder apart, because an engine could take a file
    /// beside the provider for the program.
    pub(super) fn sha256_of_provider(&self, program: &Path) -> Result<String> {
        let is_large = program.metadata().is_ok_and(|it| it.len() > LARGE_PROVIDER_BYTES);
        if !is_large && !program.starts_with(self.root()) {
            return files::sha256_of_file(program);
        }
        let (folder, name) = (self.root.join("checksums"), program.as_os_str().as_encoded_bytes());
        let _ = files::create_dir(&folder);
        self.noted_sha256(program, &folder.join(files::sha256(name)))
    }

    fn noted_sha256(&self, program: &Path, note: &Path) -> Result<String> {
        let stamp = stamp_of(program)?;
        // A note that is missing, stale or damaged is made again from the program.
        if let Ok(text) = files::read_text(note)
            && let Some(known) = text.strip_prefix(&stamp)
            && hex::decode(known).is_ok_and(|sum| sum.len() == 32)
        {
            return Ok(known.to_owned());
        }
        let sum = files::sha256_of_file(program)?;
        // A read-only cache still works, so a failure here is ignored.
        let _ = files::write_atomically(note, |out| write!(out, "{stamp}{sum}"));
        Ok(sum)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Waits for any other install, in this process or another, to end.
    pub(super) fn stage(&self) -> Result<Staging> {
        files::create_dir(&self.root)
            .map_err(|error| error.help("set TFPROBE_CACHE to a writable folder"))?;
        let path = self.root.join("install.lock");
        let lock = File::create(&path).cannot("create", &path)?;
        let deadline = Deadline::after(INSTALL_TIMEOUT);
        let mut shown = None;
        deadline.poll(|| match lock.try_lock() {
            Ok(()) => Ok(Some(())),
            Err(TryLockError::WouldBlock) => {
                shown
                    .get_or_insert_with(|| progress::spinner("waiting for another install to end"));
                Ok(None)
            }
            Err(TryLockError::Error(error)) => Err(error).cannot("lock", &path),
        })?;
        let folder = self.root.join("staging");
        let _ = fs::remove_dir_all(&folder);
        files::create_dir(&folder)?;
        Ok(Staging { folder, deadline, _lock: lock })
    }
}

impl Staging {
    /// Moves a finished file or folder to its place in the cache.
    pub fn publish(&self, from: &Path, to: &Path) -> Result<()> {
        to.parent().map_or(Ok(()), files::create_dir)?;
        fs::rename(from, to).cannot("install", to)?;
        tracing::info!(path = %to.display(), "installed");
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_checksum_is_not_used_once_the_program_changes_or_the_note_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, program) =
            (Cache { root: folder.path().to_owned() }, folder.path().join("tofu"));
        for content in ["one", "two"] {
            // Longer than a tick of the file system's clock.
            std::thread::sleep(std::time::Duration::from_millis(20));
            files::write(&program, content).unwrap();
            for _ in 0..2 {
                assert_eq!(cache.sha256_of(&program).unwrap(), files::sha256(content));
            }
        }

        let note = program.with_extension("sha256");
        let text = files::read_text(&note).unwrap();
        files::write(&note, &text[..text.len() - 2]).unwrap();
        assert_eq!(cache.sha256_of(&program).unwrap(), files::sha256("two"));
    }
}
