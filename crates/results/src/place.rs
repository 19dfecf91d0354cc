//! Where in the source an engine says that a diagnostic lies.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Stored as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Place {
    /// From the root module's folder.
    pub file: String,
    pub line: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

impl From<String> for Place {
    fn from(text: String) -> Self {
        match text.rsplit_once(':').map(|(file, line)| (file, line.parse())) {
            Some((file, Ok(line))) => Self { file: file.to_owned(), line: Some(line) },
            _ => Self { file: text, line: None },
        }
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        place.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_place_is_written_again_as_it_was_read() {
        for (text, line) in [
            ("main.tf:3", Some(3)),
            ("a:b/main.tf:12", Some(12)),
            ("main.tf:null", None),
            ("<value for var.x>", None),
        ] {
            let place = Place::from(text.to_owned());
            assert_eq!((place.to_string().as_str(), place.line), (text, line));
        }
    }
}
