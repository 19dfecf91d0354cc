//! Text files as people save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use tfprobe_config::syntax::Source;

use crate::error::{Context, Error, Result, bail};

/// The most that a scenario file, template, configuration file or document may hold.
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// The file's text, byte for byte.
pub fn read_exact_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let file = File::open(path).cannot("read", path)?;
    file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).cannot("read", path)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        bail!("{} is larger than the limit of {} MiB", path.display(), MAX_TEXT_BYTES >> 20);
    }
    let name = path.display();
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        Error::new(format!("line {line} of {name} is not UTF-8; save the file as UTF-8"))
    })?;
    // A single stray CR is left for the parser, which can point at it.
    if text.matches('\r').count() > 2 * text.matches('\n').count() {
        bail!("{name} ends its lines with CR alone; save it with LF or CRLF");
    }
    Ok(text)
}

/// The file's text without a byte order mark, and with Unix line ends.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(read_exact_text(path)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// `name` is what errors call the file.
pub fn read_source(name: &str, path: &Path) -> Result<Arc<Source>> {
    Ok(Source::new(name, read_text(path)?))
}
