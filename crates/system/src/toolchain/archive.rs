//! Takes programs out of archives. No path in an archive leads outside the folder that is given.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use indicatif::HumanBytes;

use super::download::MAX_BYTES;

/// The archive's name tells its format; any other file is the program itself.
pub(super) fn extract(archive: &Path, name: &str, wanted: &str, to: &Path) -> io::Result<()> {
    if name.ends_with(".zip") {
        let mut zip = zip::ZipArchive::new(File::open(archive)?)?;
        let entry = zip.index_for_name(wanted).ok_or_else(|| missing(wanted))?;
        let entry = zip.by_index(entry)?;
        within_limit(entry.size())?;
        copy_exactly(entry.size(), entry, to)?;
    } else if name.ends_with(".tar.gz") {
        from_tar(File::open(archive)?, wanted, to)?;
    } else {
        fs::rename(archive, to)?;
    }
    fs::set_permissions(to, fs::Permissions::from_mode(0o755))
}

/// Unpacks a provider's archive, whose program may need the files beside it. Each file is made
/// executable, as the engines do with the program.
pub(super) fn unpack_zip(archive: &Path, folder: &Path) -> io::Result<()> {
    let (mut zip, mut total) = (zip::ZipArchive::new(File::open(archive)?)?, 0u64);
    for index in 0..zip.len() {
        let entry = zip.by_index(index)?;
        let Some(place) = entry.enclosed_name().filter(|_| entry.is_file()) else { continue };
        total = total.saturating_add(entry.size());
        within_limit(total)?;
        let to = folder.join(place);
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        copy_exactly(entry.size(), entry, &to)?;
        fs::set_permissions(to, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

fn from_tar(file: File, wanted: &str, to: &Path) -> io::Result<()> {
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(file).take(MAX_BYTES)).entries()? {
        let entry = entry?;
        // The files that are passed over have to be expanded too.
        within_limit(entry.raw_file_position().saturating_add(entry.size()))?;
        if entry.header().entry_type().is_file() && entry.path()?.ends_with(wanted) {
            return copy_exactly(entry.size(), entry, to);
        }
    }
    Err(missing(wanted))
}

fn missing(wanted: &str) -> io::Error {
    io::Error::other(format!("it holds no {wanted}"))
}

fn within_limit(size: u64) -> io::Result<()> {
    if size > MAX_BYTES {
        return Err(io::Error::other(format!(
            "it expands past the limit of {}",
            HumanBytes(MAX_BYTES)
        )));
    }
    Ok(())
}

/// Holding an entry to its declared size is what lets the limit be checked before any expanding.
fn copy_exactly(size: u64, entry: impl Read, to: &Path) -> io::Result<()> {
    if io::copy(&mut entry.take(size + 1), &mut File::create(to)?)? != size {
        return Err(io::Error::other("the program in it does not have its declared size"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn extracted(name: &str, bytes: &[u8]) -> Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        let (archive, to) = (folder.path().join(name), folder.path().join("out"));
        fs::write(&archive, bytes).unwrap();
        extract(&archive, name, "etcd", &to).map_err(|error| error.to_string())?;
        Ok(fs::read_to_string(to).unwrap())
    }

    /// One entry that holds `program`, whatever size its header declares.
    fn tar(path: &str, size: u64) -> Result<String, String> {
        let mut header = tar::Header::new_gnu();
        header.set_path(path).unwrap();
        header.set_size(size);
        header.set_cksum();
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(&[&header.as_bytes()[..], b"program"].concat()).unwrap();
        extracted("a.tar.gz", &gzip.finish().unwrap())
    }

    fn zip(path: &str, size: u32) -> Result<String, String> {
        let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(b"program").unwrap();
        let mut bytes = zip.finish().unwrap().into_inner();
        let directory = bytes.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
        bytes[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        extracted("a.zip", &bytes)
    }

    #[test]
    fn an_archive_that_declares_too_much_is_refused_without_being_expanded() {
        for refused in [zip("etcd", 3 << 30), tar("a/etcd", 3 << 30), tar("a/other", 3 << 30)] {
            assert_eq!(refused.unwrap_err(), "it expands past the limit of 2.00 GiB");
        }
    }

    #[test]
    fn the_program_must_be_there_and_have_its_declared_size() {
        for whole in [zip("etcd", 7), tar("a/etcd", 7)] {
            assert_eq!(whole.unwrap(), "program");
        }
        for wrong in [zip("etcd", 3), zip("etcd", 8), tar("a/etcd", 8)] {
            assert!(wrong.is_err(), "{wrong:?}");
        }
        assert_eq!(zip("other", 7).unwrap_err(), "it holds no etcd");
    }
}
