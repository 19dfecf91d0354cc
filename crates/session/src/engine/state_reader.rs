//! Reads a working copy's state file, and tells a state that is not written yet from a lost one.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tfprobe_model::state::StateFile;
use tfprobe_system::error::{Context, Result, bail};

#[derive(Default)]
pub(super) struct StateReader {
    had_contents: AtomicBool,
}

impl StateReader {
    pub fn read(&self, path: &Path) -> Result<StateFile> {
        let bytes = match std::fs::read(path) {
            // Nothing has been applied yet, or a step has removed the file on purpose.
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.had_contents.store(false, Ordering::Relaxed);
                return Ok(StateFile::default());
            }
            other => other.cannot("read", path)?,
        };
        let broken = "the engine left a broken state file";
        if !bytes.is_empty() {
            self.had_contents.store(true, Ordering::Relaxed);
            return StateFile::parse(&bytes).context(broken);
        }
        if self.had_contents.load(Ordering::Relaxed) {
            bail!("{broken}: it had contents before, and is now empty");
        }
        // An engine creates the file when it takes the lock, and may never fill it.
        Ok(StateFile::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATE: &str = r#"{"version": 4, "resources": [
        {"mode": "managed", "type": "a", "name": "b", "instances": [{}]}]}"#;

    #[test]
    fn a_file_that_is_cut_short_is_not_an_empty_state() {
        let (folder, reader) = (tempfile::tempdir().unwrap(), StateReader::default());
        let path = folder.path().join("state");
        let count = |text: &str| {
            std::fs::write(&path, text).unwrap();
            reader.read(&path).map(|state| state.instances.len()).ok()
        };
        assert_eq!(count(""), Some(0));
        assert_eq!(count(STATE), Some(1));
        assert_eq!(count(&STATE[..STATE.len() / 2]), None);
        assert_eq!(count(""), None);

        std::fs::remove_file(&path).unwrap();
        assert!(reader.read(&path).unwrap().instances.is_empty());
        assert_eq!(count(""), Some(0));
    }
}
