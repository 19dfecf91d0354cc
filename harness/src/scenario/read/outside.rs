//! Changes made behind the engine's back: `drift` and `kube` blocks, and `exec`.

use std::fmt;
use std::time::Duration;

use tfprobe_config::syntax::Block;
use tfprobe_model::{Address, Value};
use tfprobe_plugin::Drift;
use tfprobe_provider_stub::cluster::{Goal, ObjectRef};
use tfprobe_provider_stub::{DRIFTABLE, Declarations};
use tfprobe_results::value_label;
use tfprobe_session::cluster::{JobControl, KubeAction};
use tfprobe_system::error::Result;

use super::command_line::CommandLine;
use super::reader::{Item, Reader};

/// Each action of a `kube` block, with the keys that it takes.
const KUBE_ACTIONS: [(&str, &[&str]); 9] = [
    ("apply", &["manifest"]),
    ("patch", &["object", "patch"]),
    ("patch_status", &["object", "status"]),
    ("delete", &["object"]),
    ("recreate", &["object"]),
    ("wait", &["object", "field", "field_value", "condition", "rollout", "timeout"]),
    ("hold", &["job"]),
    ("finish", &["job"]),
    ("fail", &["job"]),
];

const DEFAULT_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub enum Outside {
    Drift(Address, Drift),
    Kube(KubeAction, Option<During>),
    Exec(CommandLine),
}

/// Puts a `kube` block off until the step's apply is under way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum During {
    Apply,
    /// Until the stub is waiting for an object that is not ready. If it never is, nothing is done.
    Wait,
}

impl Outside {
    pub(super) fn keys(reader: &Reader, block: &Block) -> Result<Vec<&'static str>> {
        if block.kind == "drift" {
            return Ok(vec!["when", "set", "delete", "unreadable", "expire_token"]);
        }
        let label = reader.label(block, "delete")?;
        let found = KUBE_ACTIONS.iter().find(|(name, _)| label.value.as_str() == Some(name));
        let (_, keys) = found.ok_or_else(|| {
            label.unknown_word("an action of a kube block", KUBE_ACTIONS.map(|it| it.0))
        })?;
        Ok([&["when", "during"], *keys].concat())
    }

    pub(super) fn read_drift(
        reader: &Reader,
        block: &Block,
        declarations: &Declarations,
    ) -> Result<Self> {
        let address: Address = reader.label(block, "stub_resource.db")?.parse()?;
        let declared = declarations.types.get(address.type_name()).map(|it| it.driftable());
        let names =
            declared.or(address.type_name().starts_with("stub_").then(|| DRIFTABLE.to_vec()));
        // A simulated provider's schema is not known before its case runs.
        let set = reader.optional("set", |it| match &names {
            Some(names) => it.map_among("an attribute that can drift", names),
            None => {
                it.map(|key, it| Ok((key.text()?, it.value.clone()))).map(FromIterator::from_iter)
            }
        })?;
        let choices = [
            set.map(Drift::Set),
            reader.flag("delete", false)?.then_some(Drift::Delete),
            reader.optional("unreadable", Item::bool)?.map(Drift::Unreadable),
            reader.flag("expire_token", false)?.then_some(Drift::ExpireToken),
        ];
        let drift = only(choices).flatten().ok_or_else(|| {
            reader.error("set exactly one of `set`, `delete`, `unreadable` and `expire_token`")
        })?;
        Ok(Self::Drift(address, drift))
    }

    pub(super) fn read_kube(reader: &Reader, block: &Block) -> Result<Self> {
        let object = || reader.required("object")?.parse::<ObjectRef>();
        let document = |key| {
            let item = reader.required(key)?;
            item.map(|_, _| Ok(())).map(|_| item.value.to_json())
        };
        let job = |control| {
            let item = reader.required("job")?;
            format!("Job/{}", item.str()?)
                .parse::<ObjectRef>()
                .ok()
                .filter(|_| item.str().is_ok_and(|name| !name.contains('/')))
                .ok_or_else(|| item.error("this is not the name of a Job"))?;
            Ok(KubeAction::Job(item.text()?, control))
        };
        let action = match reader.label(block, "delete")?.str()? {
            "apply" => {
                let manifest = reader.required("manifest")?;
                ObjectRef::of_manifest(&manifest.value.to_json())
                    .map_err(|problem| manifest.error(problem))?;
                KubeAction::Apply(manifest.value.to_json())
            }
            "patch" => KubeAction::Patch(object()?, document("patch")?),
            "patch_status" => KubeAction::PatchStatus(object()?, document("status")?),
            "delete" => KubeAction::Delete(object()?),
            "recreate" => KubeAction::Recreate(object()?),
            "wait" => {
                let timeout = reader.optional("timeout", Item::parse::<humantime::Duration>)?;
                KubeAction::Wait(object()?, goal(reader)?, timeout.map_or(DEFAULT_WAIT, Into::into))
            }
            "hold" => job(JobControl::Hold)?,
            "finish" => job(JobControl::Finish)?,
            _ => job(JobControl::Fail)?,
        };
        let during = reader.optional("during", |item| match item.str()? {
            "apply" => Ok(During::Apply),
            "wait" => Ok(During::Wait),
            _ => Err(item.unknown_word("a moment", ["apply", "wait"])),
        })?;
        Ok(Self::Kube(action, during))
    }
}

/// The choice that was made, if any; `None` when several were.
fn only<T>(choices: impl IntoIterator<Item = Option<T>>) -> Option<Option<T>> {
    let mut made = choices.into_iter().flatten();
    let first = made.next();
    made.next().is_none().then_some(first)
}

fn goal(reader: &Reader) -> Result<Goal> {
    let values = |item: &Item| {
        item.map(|path, value| Ok((path.parse()?, value_label(&value.value.to_json()))))
    };
    let choices = [
        reader.optional("field", Item::parse)?.map(Goal::Field),
        reader
            .optional("field_value", values)?
            .map(|pairs| Goal::FieldValues(pairs.into_iter().collect())),
        reader.optional("condition", Item::text)?.map(Goal::Condition),
        reader.flag("rollout", false)?.then_some(Goal::Rollout),
    ];
    let goal = only(choices).ok_or_else(|| {
        reader.error("set at most one of `field`, `field_value`, `condition` and `rollout`")
    })?;
    Ok(goal.unwrap_or(Goal::Exists))
}

impl fmt::Display for Outside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Drift(address, Drift::Set(values)) => {
                write!(f, "drift {address} to {}", Value::object(values.clone()))
            }
            Self::Drift(address, Drift::Delete) => {
                write!(f, "delete {address} behind the engine's back")
            }
            Self::Drift(address, Drift::Unreadable(is)) => {
                write!(f, "make {address} {}readable", if *is { "un" } else { "" })
            }
            Self::Drift(address, Drift::ExpireToken) => {
                write!(f, "let the token of {address} expire")
            }
            Self::Exec(command) => write!(f, "exec {command}"),
            Self::Kube(action, None) => action.fmt(f),
            Self::Kube(action, Some(During::Apply)) => write!(f, "during the apply, {action}"),
            Self::Kube(action, Some(During::Wait)) => write!(f, "if the stub waits, {action}"),
        }
    }
}
