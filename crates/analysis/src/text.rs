//! Places and paths as hops and notes spell them.

use tfprobe_config::syntax::Place;
use tfprobe_model::{AttributePath, PathStep};

/// Returns a place as text, such as `main.tf:6`.
pub fn place_text(place: Option<&Place>) -> Option<String> {
    place.map(Place::to_string)
}

/// Returns a phrase such as ` at main.tf:6`, to go inside a sentence. The phrase is empty if the
/// place is not known.
pub fn at_place(place: Option<&Place>) -> String {
    place.map(|place| format!(" at {place}")).unwrap_or_default()
}

/// Returns a path as text, unless the path is empty.
pub fn path_text(path: &[PathStep]) -> Option<String> {
    (!path.is_empty()).then(|| AttributePath(path.to_vec()).to_string())
}
