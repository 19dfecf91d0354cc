//! The user's own state, which a simulation can start from.

use serde_json::Value as Json;
use tfprobe_config::load::PlanArchive;
use tfprobe_model::state::StateFile;
use tfprobe_system::error::{Context, Error, Result};

use super::saved_state::SavedState;

const PULL: &str = "give what `tofu state pull` prints, or a saved plan";

pub struct GivenState {
    pub state: StateFile,
    pub(crate) saved: SavedState,
}

impl GivenState {
    /// Reads a state file, or the state inside a saved plan. An error starts with "it", and quotes nothing.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(b"PK") {
            let archive = PlanArchive::unpack(bytes).map_err(Error::new)?;
            let inside = archive
                .member("tfstate")
                .ok_or_else(|| Error::new("it is a zip, but not a saved plan").help(PULL))?;
            return Self::read_text(&String::from_utf8_lossy(inside));
        }
        Self::read_text(&encoding_rs::UTF_8.decode(bytes).0)
    }

    fn read_text(text: &str) -> Result<Self> {
        let refuse = |why: &str, help: &str| Err(Error::new(why).help(help));
        if text.trim().is_empty() {
            return refuse(
                "it is empty",
                "`state pull` prints nothing where no state has been written; check the workspace",
            );
        }
        let document: Json = match serde_json::from_str(text) {
            Ok(document) => document,
            Err(error) if error.is_eof() => return refuse("it is cut short", PULL),
            Err(error) => {
                return refuse(
                    &format!("it is no state: its JSON ends at line {}", error.line()),
                    PULL,
                );
            }
        };
        let has = |key| document.get(key).is_some();
        match document["version"].as_u64() {
            _ if has("encrypted_data") => {
                return refuse("it is encrypted", "pipe `tofu state pull` into `--state -`");
            }
            _ if has("format_version") => {
                return refuse(
                    "it is what `show -json` prints, which lacks the providers' private data",
                    PULL,
                );
            }
            _ if has("backend") && !has("resources") => {
                return refuse("it only says which backend holds the state", PULL);
            }
            Some(4) => {}
            Some(version @ ..4) => {
                let why = format!(
                    "it has the state format {version}, which is from before Terraform 0.12"
                );
                return refuse(&why, "apply once with Terraform 0.13, which rewrites it");
            }
            Some(version) => {
                return refuse(
                    &format!("it has the state format {version}, which this tfprobe does not know"),
                    PULL,
                );
            }
            None => return refuse("it is no state of OpenTofu's or Terraform's", PULL),
        }
        // A parser's message could quote a value.
        let state = StateFile::parse(text.as_bytes())
            .map_err(|_| Error::new("it is a damaged state").help(PULL))?;
        if state.instances.is_empty() {
            return refuse("it has no objects", "check the workspace, or leave out --state");
        }
        if state.instances.iter().any(|instance| instance.provider.is_none()) {
            return refuse(
                "it names its providers as Terraform 0.12 did",
                "apply once with Terraform 0.13, which rewrites it",
            );
        }
        Ok(Self {
            saved: SavedState::parse(text.as_bytes()).context("it is a damaged state")?,
            state,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_no_usable_state_is_named_and_not_quoted() {
        for (text, cause) in [
            ("", "empty"),
            (r#"{"version": 4, "resources": ["#, "cut short"),
            ("hush = 1", "no state"),
            (r#"{"serial": 1, "encrypted_data": "hush"}"#, "encrypted"),
            (r#"{"format_version": "1.0", "values": {}}"#, "show -json"),
            (r#"{"version": 3, "backend": {}}"#, "which backend"),
            (r#"{"version": 3, "modules": []}"#, "before Terraform 0.12"),
            (r#"{"version": 4, "resources": "hush"}"#, "damaged"),
            (r#"{"version": 4, "resources": []}"#, "no objects"),
        ] {
            let said = GivenState::read(text.as_bytes()).err().unwrap().with_help();
            assert!(said.contains(cause) && !said.contains("hush"), "{text}: {said}");
        }
    }
}
