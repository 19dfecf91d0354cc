//! Plans one object again in other worlds: from states that the real service could have left in
//! place of the invented one.

use std::sync::Weak;

use prost::Message;
use tfprobe_model::{AttributePath, PathStep, Type, Value};
use tfprobe_plugin::RawMessage;
use tfprobe_plugin::messages::{ChangeMessage, PlanResponse};

use crate::assumptions::higher_value;
use crate::plan::{Outcome, forcing_paths, outcome};
use crate::proposal::proposed;
use crate::record::Record;
use crate::schemas::Mode;
use crate::session::Session;
use crate::values::{keys, map_leaves, map_steps, text, with_part};

/// An object that the provider plans to keep, with all that it takes to ask the provider again.
#[derive(Clone)]
pub struct KeptObject {
    pub type_name: String,
    /// The object's state before the change, which may hold secrets.
    pub prior: Value,
    pub(crate) planned: Value,
    pub(crate) config: Value,
    pub(crate) request: RawMessage,
    pub(crate) session: Weak<Session>,
}

/// What it does to an object if one of its arguments changes.
#[derive(Clone, Debug, PartialEq)]
pub enum Sensitivity {
    /// The provider replaces it, or could not be asked.
    MayReplace,
    /// The object stays. These attributes become unknown, which they are not in the actual plan.
    Updates(Vec<String>),
}

struct OtherPlan {
    outcome: Outcome,
    planned: Value,
    forced_by: Vec<AttributePath>,
}

/// Which way the invented values of a world lean.
#[derive(Clone, Copy, PartialEq)]
enum World {
    Low,
    High,
}

impl KeptObject {
    /// Returns `None` if the provider has ended or crashes, as it may on a state that never existed.
    async fn plan_from(&self, prior: &Value) -> Option<OtherPlan> {
        self.plan_between(prior, &self.config).await
    }

    async fn plan_between(&self, prior: &Value, config: &Value) -> Option<OtherPlan> {
        let session = self.session.upgrade()?;
        let schema = session.provider.schemas.of(Mode::Managed, &self.type_name).ok()?;
        let mut request = self.request.clone();
        request.overlay(&ChangeMessage {
            prior_state: schema.encode(prior).ok()?,
            next_state: schema.encode(&proposed(&schema.block, prior, config)).ok()?,
            config: schema.encode(config).ok()?,
            ..Default::default()
        });
        let answer = session.process.plan(request.to_bytes()).await.ok()?.answer;
        let response = PlanResponse::decode(answer).ok()?;
        let planned = schema.decode(&response.planned_state).ok()?;
        let forced_by = forcing_paths(prior, &planned, &response).collect();
        Some(OtherPlan { outcome: outcome(prior, &planned, &response), planned, forced_by })
    }

    /// Asks what the provider would plan if the object had another value at this path. The path's
    /// indexes are ignored, since those of the source are not those of a set.
    pub async fn sensitivity_to(&self, path: &AttributePath) -> Sensitivity {
        let prior = with_other_values(&self.prior, &Vec::from_iter(keys(&path.0)));
        match self.plan_from(&prior).await.filter(|_| prior != self.prior) {
            Some(OtherPlan { outcome: Outcome::Updated | Outcome::Unchanged, planned, .. }) => {
                let attributes = planned.entries().into_iter().flatten();
                let unknown = attributes.filter(|(name, value)| {
                    value.has_unknown() && !self.planned.get(name).is_some_and(Value::has_unknown)
                });
                Sensitivity::Updates(unknown.map(|(name, _)| name.clone()).collect())
            }
            _ => Sensitivity::MayReplace,
        }
    }

    /// Returns an unknown argument that forces a replacement if it turns out higher or lower than it was.
    pub(crate) async fn forcing_once_known(&self) -> Option<String> {
        let arguments = self.config.entries()?.iter().filter(|(_, value)| value.has_unknown());
        for (name, unknown) in arguments {
            let Some(old) = self.prior.get(name).filter(|old| !old.is_blank()) else { continue };
            let other = map_leaves(unknown, &mut |path, leaf| match old
                .at(path)
                .filter(|_| leaf.is_unknown())
            {
                Some(own) => with_other_values(own, &[]),
                None => leaf.clone(),
            });
            let path = [PathStep::Key(name.clone())];
            let with = |object: &Value, value: &Value| with_part(object, &path, value);
            // A lower value is tried by starting from the higher one.
            for (prior, config) in [
                (self.prior.clone(), with(&self.config, &other)),
                (with(&self.prior, &with_other_values(old, &[])), with(&self.config, old)),
            ] {
                let plan = self.plan_between(&prior, &config).await;
                if plan.is_some_and(|plan| {
                    plan.forced_by.iter().any(|forcing| forcing.0.starts_with(&path))
                }) {
                    return Some(name.clone());
                }
            }
        }
        None
    }

    /// Looks for a world in which the planned update is a replacement. Returns the argument that
    /// forces it there, and the invented attribute that decides, if one does by itself.
    pub(crate) async fn replacement_elsewhere(
        &self,
        record: &Record,
    ) -> Option<(AttributePath, Option<AttributePath>)> {
        for world in [World::Low, World::High] {
            let is_open = |path: &AttributePath| self.config.at(&path.0).is_none_or(Value::is_null);
            let others = record
                .invented()
                .filter(is_open)
                .filter_map(|path| Some((value_in(world, &self.prior, &path, record)?, path)));
            let others = Vec::from_iter(others);
            let Some(forcing) = self.forced_with(&others).await else { continue };
            for other in &others {
                if self.forced_with(std::slice::from_ref(other)).await.is_some() {
                    return Some((forcing, Some(other.1.clone())));
                }
            }
            return Some((forcing, None));
        }
        None
    }

    /// Returns an argument that the actual plan updates, and that forces a replacement if the object
    /// has these values.
    async fn forced_with(&self, values: &[(Value, AttributePath)]) -> Option<AttributePath> {
        let set = |state, (value, path): &(Value, AttributePath)| with_part(&state, &path.0, value);
        let prior = values.iter().fold(self.prior.clone(), set);
        if prior == self.prior {
            return None;
        }
        let plan = self.plan_from(&prior).await.filter(|plan| plan.outcome == Outcome::Replaced)?;
        plan.forced_by.into_iter().find(|path| {
            let is_varied = values.iter().any(|(_, varied)| varied == path);
            !is_varied && self.prior.at(&path.0) != self.planned.at(&path.0)
        })
    }
}

/// Returns what an invented version, flag or number is in another world.
fn value_in(world: World, object: &Value, path: &AttributePath, record: &Record) -> Option<Value> {
    let value = object.at(&path.0)?;
    let name = keys(&path.0).next_back()?;
    match value.ty() {
        Type::String if name.contains("version") => {
            Some(match configured_version(object, name, record) {
                Some(version) => version.into(),
                None if world == World::Low => "1.0.0".into(),
                None => "999.0.0".into(),
            })
        }
        Type::Bool | Type::Number if world == World::High => higher_value(value),
        _ => None,
    }
}

/// Returns the version that the configuration asks for, completed to three numbers. A service picks
/// an attribute such as `engine_version_actual` to suit `engine_version`.
fn configured_version(object: &Value, attribute: &str, record: &Record) -> Option<String> {
    let mut names = object.entries()?.keys().filter(|name| name.contains("version"));
    let argument = names.find(|name| {
        attribute.contains(name.as_str()) && !record.is_invented(&[PathStep::Key((*name).clone())])
    })?;
    let numbers = text(object, argument)?.split('.').map_while(|part| part.parse::<u64>().ok());
    let numbers = Vec::from_iter(numbers.chain([0, 0]).take(3).map(|number| number.to_string()));
    (numbers.len() == 3).then(|| numbers.join("."))
}

/// Returns the value with other values wherever these attribute names and map keys lead.
fn with_other_values(value: &Value, names: &[&str]) -> Value {
    let ty = value.ty();
    match (names.split_first(), &ty) {
        (Some((name, rest)), _) if value.get(name).is_some() => {
            map_steps(value, |step, part| match step {
                PathStep::Key(key) if key == *name => with_other_values(part, rest),
                _ => part.clone(),
            })
        }
        (Some(_), _) if value.items().is_some_and(|items| !items.is_empty()) => {
            value.map_children(|item| with_other_values(item, names))
        }
        (Some(_), Type::Object(_)) => value.clone(),
        (Some((name, _)), Type::Map(element)) => {
            let entries = value.entries().cloned().unwrap_or_default().into_iter();
            let added = sample(element).map(|entry| ((*name).to_owned(), entry));
            Value::map((**element).clone(), Vec::from_iter(entries.chain(added)))
        }
        _ if value.is_null() || value.is_collection() && value.is_blank() => {
            sample(&ty).unwrap_or_else(|| value.clone())
        }
        _ => map_leaves(value, &mut |_, leaf| {
            // A blank leaf of a block is an argument that neither side sets.
            let is_unset = value.is_collection() && leaf.is_blank();
            higher_value(leaf).filter(|_| !is_unset).unwrap_or_else(|| leaf.clone())
        }),
    }
}

/// Returns some value that is not blank, of a primitive type or of a collection of one.
fn sample(ty: &Type) -> Option<Value> {
    Some(match ty {
        Type::String => "other".into(),
        Type::Number => 1_i64.into(),
        Type::Bool => true.into(),
        Type::List(element) => Value::list((**element).clone(), [sample(element)?]),
        Type::Set(element) => Value::set((**element).clone(), [sample(element)?]),
        Type::Map(element) => Value::map((**element).clone(), vec![("other", sample(element)?)]),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_values_are_put_only_where_the_names_lead() {
        let json =
            r#"{"disk": [{"size": 8, "kind": "gp2"}, {"size": 9, "kind": ""}], "zone": "a"}"#;
        let object = Value::parse_json(json).unwrap();
        let changed = |names: &[&str]| with_other_values(&object, names).to_string();
        assert_eq!(
            changed(&["disk", "size"]),
            r#"{"disk":[{"kind":"gp2","size":17},{"kind":"","size":19}],"zone":"a"}"#
        );
        assert_eq!(
            changed(&["disk"]),
            r#"{"disk":[{"kind":"gp92","size":17},{"kind":"","size":19}],"zone":"a"}"#
        );
    }

    #[test]
    fn an_invented_version_suits_the_configured_one() {
        let object =
            Value::parse_json(r#"{"version": "6.x", "version_actual": "", "os_version": ""}"#);
        let mut record = Record::default();
        let [actual, os]: [AttributePath; 2] =
            ["version_actual", "os_version"].map(|name| name.parse().unwrap());
        record.add_invented(&actual);
        let object = object.unwrap();
        assert_eq!(value_in(World::High, &object, &actual, &record), Some("6.0.0".into()));
        record.add_invented(&os);
        record.add_invented(&"version".parse().unwrap());
        assert_eq!(value_in(World::Low, &object, &os, &record), Some("1.0.0".into()));
    }
}
