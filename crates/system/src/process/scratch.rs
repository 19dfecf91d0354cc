//! Temporary folders that are removed on exit, or else by the next run.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Context, Error, Result};
use crate::{files, progress};

const PREFIX: &str = "tfprobe-tmp-";
/// Locked for as long as the folder's owner lives. A folder without it is never swept.
const LOCK: &str = "owner.lock";
/// A folder in a temporary one has this file while its state may list real objects.
const HOLDS_REAL_OBJECTS: &str = "holds-real-objects";
/// A socket's path may have about 100 bytes, and providers add some 40 to ours.
const MAX_SOCKET_PARENT_BYTES: usize = 24;
/// Leaves room for the deepest path in a working copy, which is that of a provider.
const MAX_PARENT_BYTES: usize = nix::libc::PATH_MAX as usize - 400;
/// A disk with less free space than this counts as full.
const ROOM_BYTES: usize = 64 << 10;

/// `TMPDIR`, unless it is empty.
pub fn temporary_folder() -> PathBuf {
    Some(std::env::temp_dir()).filter(|it| !it.as_os_str().is_empty()).unwrap_or("/tmp".into())
}

/// Whether a folder of this name belongs to some run.
pub fn is_scratch(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
}

/// Fails if the temporary folder is full. It really writes, because free space does not show
/// quotas or the blocks that are reserved for root.
pub(super) fn check_room() -> Result<()> {
    let folder = temporary_folder();
    tempfile::tempfile_in(&folder)
        .and_then(|mut file| file.write_all(&[0; ROOM_BYTES]))
        .cannot("write to the temporary folder", &folder)
        .map_err(|error| error.help("set TMPDIR to a writable folder on a disk with room"))
}

pub struct Scratch {
    path: PathBuf,
    _lock: File,
    kept: AtomicBool,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let parent = temporary_folder();
        let length = parent.canonicalize().as_ref().unwrap_or(&parent).as_os_str().len();
        if length > MAX_PARENT_BYTES {
            let message = format!("TMPDIR is {length} bytes long; the limit is {MAX_PARENT_BYTES}");
            return Err(Error::new(message).help("set it to a shorter path"));
        }
        // The sweep comes first, since what a killed run left may be what fills the disk.
        let scratch = Self::inside(&parent);
        check_room().and(scratch)
    }

    /// A folder whose path is short enough for unix sockets.
    pub fn for_sockets() -> Result<Self> {
        let usual = temporary_folder().canonicalize().ok();
        let usual = usual.filter(|path| path.as_os_str().len() <= MAX_SOCKET_PARENT_BYTES);
        Self::inside(usual.as_deref().unwrap_or(Path::new("/tmp")))
    }

    fn inside(parent: &Path) -> Result<Self> {
        sweep(parent);
        let create = || -> io::Result<Self> {
            let mut builder = tempfile::Builder::new();
            builder.prefix(PREFIX).permissions(fs::Permissions::from_mode(0o700));
            let folder = builder.tempdir_in(parent.canonicalize()?)?;
            // Locked before it gets its name, so that no sweep finds it free.
            let lock = tempfile::NamedTempFile::new_in(&folder)?;
            lock.as_file().lock()?;
            let lock = lock.persist(folder.path().join(LOCK))?;
            Ok(Self { path: folder.keep(), _lock: lock, kept: AtomicBool::new(false) })
        };
        create().cannot("create a temporary folder in", parent)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves the folder for the user: neither this run nor a later one removes it.
    pub fn keep(&self) {
        self.kept.store(true, Ordering::SeqCst);
        let _ = fs::remove_file(self.path.join(LOCK));
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.kept.load(Ordering::SeqCst) {
            remove(&self.path);
        }
    }
}

/// Removes a folder even if a program has made parts of it read-only.
pub fn remove_tree(folder: &Path) {
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    let mut waiting = vec![folder.to_owned()];
    while let Some(path) = waiting.pop() {
        if path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            let _ = fs::set_permissions(&path, fs::Permissions::from_mode(0o700));
            waiting.extend(entries(&path).map(|entry| entry.path()));
        }
    }
    let _ = fs::remove_dir_all(folder);
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The lock goes last, so that a later run can finish a removal that a kill cut short.
fn remove(scratch: &Path) {
    for entry in entries(scratch).filter(|entry| entry.file_name() != LOCK) {
        if fs::remove_file(entry.path()).is_err() {
            remove_tree(&entry.path());
        }
    }
    if entries(scratch).all(|entry| entry.file_name() == LOCK) {
        remove_tree(scratch);
    }
}

/// Removes this user's folders whose runs were killed, except one with a state of real objects.
fn sweep(parent: &Path) {
    let user = nix::unistd::geteuid().as_raw();
    for entry in entries(parent) {
        if is_scratch(&entry.file_name())
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == user)
            && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let protected = Vec::from_iter(
                entries(&entry.path()).filter(|case| case.path().join(HOLDS_REAL_OBJECTS).exists()),
            );
            if protected.is_empty() {
                remove(&entry.path());
            } else if fs::remove_file(entry.path().join(LOCK)).is_ok() {
                for case in protected {
                    let state = fs::read_to_string(case.path().join(HOLDS_REAL_OBJECTS))
                        .unwrap_or_default();
                    progress::note(&format!(
                        "warning: an earlier run was killed, so objects that it created may remain; its state is kept in {state}"
                    ));
                }
            }
        }
    }
}

/// Keeps a later run from removing this case's folder, should this run be killed.
pub fn protect_state(case_folder: &Path, state: &Path) -> Result<()> {
    files::write(&case_folder.join(HOLDS_REAL_OBJECTS), state.as_os_str().as_encoded_bytes())
}
