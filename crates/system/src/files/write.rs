//! Writing files, whole or not at all where somebody may read them.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::error::{Context, Result};

const STAGED_PREFIX: &str = ".tfprobe-staged-";

/// A file's new contents, complete on disk but not yet in its place.
pub struct Staged {
    path: PathBuf,
    /// What the file will replace. `None` for a device or a pipe, which is written to instead.
    target: Option<PathBuf>,
    file: NamedTempFile,
}

impl Staged {
    pub fn new(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let stage = || -> io::Result<Self> {
            let existing = fs::metadata(path).ok();
            if existing.as_ref().is_some_and(|metadata| metadata.is_dir()) {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let target = existing.as_ref().is_none_or(|metadata| metadata.is_file());
            let target = target
                .then(|| path.canonicalize().or_else(|_| std::path::absolute(path)))
                .transpose()?;
            let file = match target.as_deref().and_then(Path::parent) {
                Some(folder) => create_in(folder, existing.map(|metadata| metadata.permissions()))?,
                None => NamedTempFile::new()?,
            };
            let mut writer = BufWriter::new(file.as_file());
            fill(&mut writer)?;
            writer.into_inner()?.sync_data()?;
            Ok(Self { path: path.to_owned(), target, file })
        };
        stage().cannot("write", path)
    }

    fn commit(self) -> Result<()> {
        let Self { path, target, mut file } = self;
        let done = match target {
            Some(target) => file.persist(target).map(drop).map_err(io::Error::from),
            None => file
                .rewind()
                .and_then(|()| io::copy(&mut file, &mut File::create(&path)?))
                .map(drop),
        };
        done.cannot("write", &path)
    }
}

/// Puts a set of files in place while no other command does so in that folder, so that the folder
/// ends up with one command's files and never some of each.
pub fn commit_together(folder: &Path, staged: impl IntoIterator<Item = Staged>) -> Result<()> {
    let turn = File::open(folder).cannot("open", folder)?;
    // Some file systems have no locks.
    let _ = turn.lock();
    staged.into_iter().try_for_each(Staged::commit)
}

/// Creates a staged file, and removes those of killed runs. A file is locked before it is filled,
/// so one that has contents and no lock has lost its owner.
fn create_in(folder: &Path, permissions: Option<Permissions>) -> io::Result<NamedTempFile> {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(STAGED_PREFIX)
            && entry.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
    let mode = permissions.clone().unwrap_or(Permissions::from_mode(0o644));
    let file =
        tempfile::Builder::new().prefix(STAGED_PREFIX).permissions(mode).tempfile_in(folder)?;
    // Some file systems have neither locks nor permissions. The umask has narrowed the latter.
    let _ = file.as_file().lock();
    let _ = permissions.map(|kept| file.as_file().set_permissions(kept));
    Ok(file)
}

/// Replaces the file whole or not at all, keeping its permissions and any link to it.
pub fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    Staged::new(path, fill)?.commit()
}

/// Writes a file, making its folder first.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), create_dir)?;
    fs::write(path, contents).cannot("write", path)
}

pub fn append(path: &Path, text: &str) -> Result<()> {
    let file = std::fs::File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).cannot("write", path)
}

pub fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).cannot("create", path)
}

/// Writes `head`, whose last field is an empty list, with an item a line in that list.
pub fn write_json_lines(
    out: &mut dyn Write,
    head: &impl Serialize,
    items: impl Iterator<Item: Serialize>,
) -> io::Result<()> {
    write!(out, "{}", serde_json::to_string_pretty(head)?.trim_end_matches(['}', ']', '\n']))?;
    for (position, item) in items.enumerate() {
        write!(
            out,
            "{}\n    {}",
            if position == 0 { "" } else { "," },
            serde_json::to_string(&item)?
        )?;
    }
    writeln!(out, "\n  ]\n}}")
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn writers_that_finish_together_leave_the_files_of_one() {
        let (folder, names) = (tempfile::tempdir().unwrap(), ["a", "b", "c", "d", "e", "f"]);
        let (folder, barrier) = (folder.path(), Barrier::new(2));
        // With the files in opposite orders, any overlap at all would mix them.
        let write = |text: &str, order: [&str; 6]| {
            let stage =
                |name| Staged::new(&folder.join(name), |out| write!(out, "{text}")).unwrap();
            let staged = order.map(stage).into_iter().inspect(|_| std::thread::yield_now());
            barrier.wait();
            commit_together(folder, staged).unwrap();
        };
        for _ in 0..20 {
            std::thread::scope(|scope| {
                scope.spawn(|| write("one", names));
                write("two", std::array::from_fn(|at| names[5 - at]));
            });
            let texts = names.map(|name| fs::read_to_string(folder.join(name)).unwrap());
            assert!(texts.iter().all(|text| *text == texts[0]), "{texts:?}");
        }
    }
}
