//! The `status` of an object.

use serde_json::{Value as Json, json};
use tfprobe_model::{AttributePath, PathStep};

/// Returns the smallest document that has `leaf` at this path, less a leading `status`.
pub(crate) fn wrap_status(path: &AttributePath, leaf: Json) -> Json {
    let below = path.0.strip_prefix(&[PathStep::Key("status".to_owned())]).unwrap_or(&path.0);
    below.iter().rev().fold(leaf, |inner, step| match step {
        PathStep::Key(key) => json!({ key: inner }),
        PathStep::Index(index) => std::iter::repeat_n(Json::Null, *index).chain([inner]).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_keeps_the_shape_of_its_path() {
        let path = "status.ingress[1].ip".parse().unwrap();
        assert_eq!(wrap_status(&path, json!("x")), json!({"ingress": [null, {"ip": "x"}]}));
    }
}
