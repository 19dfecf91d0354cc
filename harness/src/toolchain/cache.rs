//! The per-user cache. An entry appears whole or not at all, so reading it needs no lock.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;

use crate::error::{Context, Error, Result};
use crate::process::Deadline;
use crate::{files, progress};

const INSTALL_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone)]
pub struct Cache {
    root: PathBuf,
}

/// The right to install, and an empty folder in the cache's file system to do it in.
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
        fs::rename(from, to).cannot("install", to)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
