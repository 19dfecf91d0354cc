//! SHA-256, in hexadecimal.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::{Context, Result};

pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut file = File::open(path).cannot("read", path)?;
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer).cannot("read", path)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The first 16 digits of the SHA-256. Results and evidence documents store these.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    sha256(bytes)[..16].to_owned()
}
