//! Names of cluster objects.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value as Json;

/// `Kind/name`, or `Kind/namespace/name`. The kind may carry its group: `Job.batch/migration`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectRef {
    pub(super) kind: String,
    pub(super) group: Option<String>,
    pub(super) namespace: Option<String>,
    pub(super) name: String,
}

impl ObjectRef {
    /// Names the object that a manifest describes.
    pub fn of_manifest(manifest: &Json) -> Result<Self, String> {
        let text = |value: &Json, name: &str| {
            value.as_str().map(str::to_owned).ok_or(format!("a manifest needs {name}, as a string"))
        };
        let api_version = text(&manifest["apiVersion"], "apiVersion")?;
        let namespace =
            manifest["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty());
        let object = Self {
            kind: text(&manifest["kind"], "kind")?,
            group: api_version.split_once('/').map(|(group, _)| group.to_owned()),
            namespace: namespace.map(str::to_owned),
            name: text(&manifest["metadata"]["name"], "metadata.name")?,
        };
        // These go into a URL as they are, where such a name would reach some other object.
        let is_unsafe = |name: &&String| {
            name.trim_matches('.').is_empty() || name.contains(['/', '%', '?', '#'])
        };
        if let Some(name) = [&object.name].into_iter().chain(&object.namespace).find(is_unsafe) {
            return Err(format!("{name:?} cannot be a name or a namespace"));
        }
        Ok(object)
    }
}

impl FromStr for ObjectRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("{text:?} is not Kind/name or Kind/namespace/name");
        let parts: Vec<_> = text.split('/').collect();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._:".contains(c);
        if parts.iter().any(|part| part.trim_matches('.').is_empty() || !part.chars().all(is_plain))
        {
            return Err(malformed());
        }
        let (kind, namespace, name) = match parts[..] {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace.to_owned()), name),
            _ => return Err(malformed()),
        };
        let (kind, group) =
            kind.split_once('.').map_or((kind, None), |(k, g)| (k, Some(g.to_owned())));
        Ok(Self { kind: kind.to_owned(), group, namespace, name: name.to_owned() })
    }
}

impl TryFrom<String> for ObjectRef {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        if let Some(group) = &self.group {
            write!(f, ".{group}")?;
        }
        if let Some(namespace) = &self.namespace {
            write!(f, "/{namespace}")?;
        }
        write!(f, "/{}", self.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_manifest_names_one_object_and_nothing_else_in_the_url() {
        let named = |name: &str, namespace: &str| {
            let metadata = json!({ "name": name, "namespace": namespace });
            ObjectRef::of_manifest(
                &json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata }),
            )
        };
        assert_eq!(named("a", "b"), "Pod/b/a".parse());
        assert_eq!(named("a", ""), "Pod/a".parse());
        for (name, namespace) in [("a/status", "b"), ("a?x", "b"), ("", "b"), ("a", "..")] {
            assert!(named(name, namespace).is_err(), "{name} in {namespace}");
        }
    }
}
