//! Places and paths as hops and notes spell them.

use tfprobe_config::syntax::Place;
use tfprobe_model::{AttributePath, PathStep};

/// Such as `main.tf:6`.
pub fn place_text(place: Option<&Place>) -> Option<String> {
    place.map(Place::to_string)
}

/// Such as ` at main.tf:6`, to go inside a sentence. It is empty if the place is not known.
pub fn at_place(place: Option<&Place>) -> String {
    place.map(|place| format!(" at {place}")).unwrap_or_default()
}

/// `None` for the empty path.
pub fn path_text(path: &[PathStep]) -> Option<String> {
    (!path.is_empty()).then(|| AttributePath(path.to_vec()).to_string())
}
