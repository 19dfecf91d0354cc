//! Which state a backend names, in a form in which a root and its readers can be matched.

use std::fmt;
use std::path::Path;

use tfprobe_config::load::normalized;
use tfprobe_model::{Value, glob_matches};
use tfprobe_simulator::TFE_OUTPUTS;

/// Stands for a part that is not known, as when `-backend-config` gives it.
pub const ANY: &str = "*";
pub const DEFAULT_WORKSPACE: &str = "default";
const HCP: &str = "hcp";
const LOCAL: &str = "local";
/// The settings by which the other backends name a state.
const NAMING_SETTINGS: [&str; 6] =
    ["address", "path", "prefix", "key", "secret_suffix", "schema_name"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateAddress {
    kind: String,
    /// The bucket, the container or the organisation.
    store: String,
    /// The state's name in the store. A local state's is its path from the top of the repository.
    name: String,
}

fn text(value: &Value) -> Option<String> {
    match value.as_str() {
        Some(text) => Some(text.to_owned()),
        None => (!value.is_null()).then(|| ANY.to_owned()),
    }
}

/// Whether some text could match both patterns.
fn overlap(ours: &str, theirs: &str) -> bool {
    fn ends(pattern: &str) -> Option<(&str, &str)> {
        Some((pattern.split_once(ANY)?.0, pattern.rsplit_once(ANY)?.1))
    }
    match ends(ours).zip(ends(theirs)) {
        Some(((start, end), (other_start, other_end))) => {
            (start.starts_with(other_start) || other_start.starts_with(start))
                && (end.ends_with(other_end) || other_end.ends_with(end))
        }
        None => glob_matches(ours, theirs) || glob_matches(theirs, ours),
    }
}

impl StateAddress {
    /// `settings` may have unknown parts. `folder` is the root module's, from the top of the repository.
    pub fn of_backend(kind: &str, settings: &Value, workspace: &str, folder: &Path) -> Self {
        let given = |name: &str| {
            if settings.is_unknown() { text(settings) } else { text(settings.get(name)?) }
        };
        let or = |name, default: &str| given(name).unwrap_or_else(|| default.to_owned());
        let is_default = workspace == DEFAULT_WORKSPACE;
        let (kind, store, name) = match kind {
            "s3" if is_default => (kind, or("bucket", ANY), or("key", ANY)),
            "s3" => {
                let name = format!(
                    "{}/{workspace}/{}",
                    or("workspace_key_prefix", "env:"),
                    or("key", ANY)
                );
                (kind, or("bucket", ANY), name.trim_start_matches('/').to_owned())
            }
            "gcs" => {
                let prefix = or("prefix", if given("bucket").is_some() { "" } else { ANY });
                (kind, or("bucket", ANY), format!("{}/{workspace}", prefix.trim_matches('/')))
            }
            "azurerm" => {
                let store =
                    format!("{}/{}", or("storage_account_name", ANY), or("container_name", ANY));
                let suffix = if is_default { String::new() } else { format!("env:{workspace}") };
                (kind, store, or("key", ANY) + &suffix)
            }
            LOCAL => {
                let path = match is_default {
                    true => or("path", "terraform.tfstate"),
                    false => format!(
                        "{}/{workspace}/terraform.tfstate",
                        or("workspace_dir", "terraform.tfstate.d")
                    ),
                };
                let is_anchored = !path.starts_with(['*', '/']);
                let name = if is_anchored {
                    normalized(&folder.join(path)).display().to_string()
                } else {
                    ANY.to_owned()
                };
                (kind, String::new(), name)
            }
            "remote" | "cloud" => {
                let chosen = |name| text(settings.get("workspaces")?.get(name)?);
                let name = chosen("name").or_else(|| Some(chosen("prefix")? + workspace));
                let name =
                    name.unwrap_or_else(|| if is_default { ANY } else { workspace }.to_owned());
                (HCP, or("organization", ANY), name)
            }
            _ => {
                let named = Vec::from_iter(NAMING_SETTINGS.into_iter().filter_map(given));
                let name = if named.is_empty() || kind == ANY {
                    ANY.to_owned()
                } else {
                    format!("{}/{workspace}", named.join("/"))
                };
                (kind, or("bucket", ANY), name)
            }
        };
        Self { kind: kind.to_owned(), store, name }
    }

    /// The state that a `terraform_remote_state` or a `tfe_outputs` with these arguments reads.
    pub fn read_by(type_name: &str, arguments: &Value, folder: &Path) -> Self {
        let or = |name, default: &str| {
            arguments.get(name).and_then(text).unwrap_or_else(|| default.to_owned())
        };
        if type_name == TFE_OUTPUTS {
            return Self {
                kind: HCP.to_owned(),
                store: or("organization", ANY),
                name: or("workspace", ANY),
            };
        }
        let settings = arguments.get("config").unwrap_or(Value::MISSING);
        Self::of_backend(&or("backend", ANY), settings, &or("workspace", DEFAULT_WORKSPACE), folder)
    }

    /// Whether the two name one state, as far as both are known. The name has to be known in full.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.name == other.name
            && !self.name.contains(ANY)
            && overlap(&self.store, &other.store)
    }

    /// Whether the two name one state, with nothing left open.
    pub fn is_surely(&self, other: &Self) -> bool {
        self.is_same_as(other) && !self.store.contains(ANY) && !other.store.contains(ANY)
    }

    pub fn is_local(&self) -> bool {
        self.kind == LOCAL
    }

    /// Whether the state's name has that of this folder in it, as a Terragrunt unit's mostly does.
    pub fn is_named_after(&self, folder: &Path) -> bool {
        folder.file_name().is_some_and(|name| self.name.split(['/', '.']).any(|part| name == part))
    }

    pub fn may_be(&self, other: &Self) -> bool {
        overlap(&self.kind, &other.kind)
            && overlap(&self.store, &other.store)
            && overlap(&self.name, &other.name)
    }

    /// Returns the workspace whose state `read` names. `self` has [`ANY`] in place of the workspace.
    pub fn workspace_of<'a>(&self, read: &'a Self) -> Option<&'a str> {
        let (start, end) =
            self.name.split_once(ANY).filter(|_| self.name != ANY && self.may_be(read))?;
        let workspace = read.name.strip_prefix(start)?.strip_suffix(end)?;
        (!read.name.contains(ANY) && !workspace.contains('/')).then_some(workspace)
    }
}

/// The store is left out, since its name may come from a private file.
impl fmt::Display for StateAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            ANY => f.write_str("a state"),
            kind => write!(f, "a state in the backend {kind}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn backend(kind: &str, settings: &str, workspace: &str) -> StateAddress {
        StateAddress::of_backend(
            kind,
            &Value::parse_json(settings).unwrap(),
            workspace,
            Path::new("up"),
        )
    }

    fn reader(type_name: &str, arguments: &str) -> StateAddress {
        StateAddress::read_by(type_name, &Value::parse_json(arguments).unwrap(), Path::new("down"))
    }

    fn remote_state(kind: &str, config: &str) -> StateAddress {
        reader("terraform_remote_state", &format!(r#"{{"backend":"{kind}","config":{config}}}"#))
    }

    #[test]
    fn a_workspace_may_be_spelt_into_the_readers_key() {
        for (kind, own, read) in [
            ("s3", r#"{"bucket":"b","key":"k"}"#, r#"{"bucket":"b","key":"env:/prod/k"}"#),
            (
                "azurerm",
                r#"{"container_name":"c","key":"k"}"#,
                r#"{"container_name":"c","key":"kenv:prod"}"#,
            ),
            ("local", "{}", r#"{"path":"../up/terraform.tfstate.d/prod/terraform.tfstate"}"#),
            (
                "remote",
                r#"{"workspaces":{"prefix":"net-"}}"#,
                r#"{"workspaces":{"name":"net-prod"}}"#,
            ),
        ] {
            let read = remote_state(kind, read);
            assert!(backend(kind, own, "prod").is_same_as(&read), "{kind}");
            assert!(!backend(kind, own, DEFAULT_WORKSPACE).may_be(&read), "{kind}");
            assert_eq!(backend(kind, own, ANY).workspace_of(&read), Some("prod"));
        }
    }

    #[test]
    fn what_a_flag_would_give_is_open() {
        let read = remote_state("s3", r#"{"bucket":"b","key":"k"}"#);
        let own = |settings| backend("s3", settings, DEFAULT_WORKSPACE);
        assert!(own(r#"{"key":"k"}"#).is_same_as(&read) && !own(r#"{"key":"k"}"#).is_surely(&read));
        assert!(own("{}").may_be(&read) && !own("{}").is_same_as(&read));
        assert!(!own(r#"{"bucket":"other"}"#).may_be(&read));
        assert!(!backend("gcs", "{}", DEFAULT_WORKSPACE).may_be(&read));
    }

    #[test]
    fn slashes_and_the_way_of_reading_make_no_difference() {
        let gcs = backend("gcs", r#"{"bucket":"b","prefix":"/net/"}"#, DEFAULT_WORKSPACE);
        assert!(gcs.is_surely(&remote_state("gcs", r#"{"bucket":"b","prefix":"net"}"#)));
        let cloud = backend(
            "cloud",
            r#"{"organization":"o","workspaces":{"name":"n"}}"#,
            DEFAULT_WORKSPACE,
        );
        assert!(cloud.is_surely(&reader(TFE_OUTPUTS, r#"{"organization":"o","workspace":"n"}"#)));
    }

    #[test]
    fn patterns_overlap_unless_their_ends_conflict() {
        assert!(overlap("*/net", "prod/*") && overlap("a*c", "abc"));
        assert!(!overlap("*/net", "*/db") && !overlap("a/*", "b/*"));
    }
}
