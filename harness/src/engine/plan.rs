//! What a case observes in a plan.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value as Json;
use tfprobe_model::{Action, Address};

use super::document::{Entry, PlanDocument, RawChange};
use super::references;
use super::state::StateValues;
use super::values::{differences, marked_paths, marked_values, null_paths, path_of};
use crate::error::{Context, Result, bail};
use crate::results::{AttributeChange, Change, Drift};

pub struct Plan {
    pub objects: Vec<Planned>,
    pub drift: Vec<Drift>,
    /// From and to. A plan that only refreshes has moves too, and lists them as drift.
    pub moves: Vec<(Address, Address)>,
    /// Values that the plan marks as sensitive.
    pub secrets: Vec<Json>,
}

pub struct Planned {
    pub change: Change,
    pub before: Json,
    pub after: Json,
    pub unknown: Json,
    pub sensitive: Json,
}

impl RawChange {
    fn differences(&self) -> Vec<AttributeChange> {
        if self.before.is_null() || self.after.is_null() {
            return Vec::new();
        }
        differences(
            &self.before,
            &self.after,
            &self.after_unknown,
            [&self.before_sensitive, &self.after_sensitive],
        )
    }
}

impl Plan {
    pub fn new(document: PlanDocument) -> Result<Self> {
        if !document.format_version.starts_with("1.") || document.errored {
            bail!(
                "the plan is marked as failed, or has the unknown format {}",
                document.format_version
            );
        }
        let secrets = document.secrets();
        let prior = StateValues::from(document.prior_state);
        let mut plan = Self { objects: Vec::new(), drift: Vec::new(), moves: Vec::new(), secrets };
        let entries = document.resource_changes.iter().chain(&document.resource_drift);
        plan.moves.extend(
            entries
                .clone()
                .filter_map(|it| Some((it.previous_address.clone()?, it.address.clone()))),
        );
        for Entry { address, change, .. } in document.resource_drift {
            plan.drift.push(Drift {
                address,
                action: change.action()?,
                differences: change.differences(),
            });
        }
        for entry in document.resource_changes {
            plan.objects.push(entry.into_planned()?);
        }
        // A plan does not list the data sources that it has already read.
        let listed: BTreeSet<_> = plan.objects.iter().map(|it| it.change.address.clone()).collect();
        for (address, values) in prior
            .instances
            .into_iter()
            .filter(|(address, _)| !address.is_managed() && !listed.contains(address))
        {
            let change = Change::new(address, Action::NoOp);
            plan.objects.push(Planned {
                change,
                before: values.clone(),
                after: values,
                unknown: Json::Null,
                sensitive: Json::Null,
            });
        }
        let dependencies = references::dependencies(&document.configuration);
        for change in plan.objects.iter_mut().map(|object| &mut object.change) {
            change.dependencies.extend(
                dependencies.get(&change.address.without_keys()).into_iter().flatten().cloned(),
            );
        }
        plan.objects.sort_by(|a, b| {
            (&a.change.address, a.change.deposed).cmp(&(&b.change.address, b.change.deposed))
        });
        Ok(plan)
    }

    /// Only each object's action, which is far cheaper to read than the whole plan.
    pub fn actions(text: &str) -> Result<Vec<(Address, Action)>> {
        #[derive(Deserialize)]
        struct Actions {
            actions: Vec<String>,
        }
        #[derive(Deserialize)]
        struct Brief {
            address: Address,
            change: Actions,
        }
        #[derive(Deserialize)]
        struct Briefs {
            resource_changes: Vec<Brief>,
        }
        let plan: Briefs =
            serde_json::from_str(text).context("the engine's `show` did not print a plan")?;
        plan.resource_changes
            .into_iter()
            .map(|it| {
                Ok((
                    it.address,
                    RawChange { actions: it.change.actions, ..RawChange::default() }.action()?,
                ))
            })
            .collect()
    }

    /// Whether applying it may bring secrets that it does not yet hold.
    pub fn hides_secrets(&self) -> bool {
        self.objects
            .iter()
            .any(|it| !it.change.unknown.is_empty() && !marked_paths(&it.sensitive).is_empty())
    }

    /// The values that this plan marked as sensitive, as they turned out.
    pub fn secrets_in(&self, state: &StateValues) -> Vec<Json> {
        let applied = self
            .objects
            .iter()
            .filter_map(|it| Some((state.instances.get(&it.change.address)?, &it.sensitive)));
        applied.flat_map(|(values, mask)| marked_values(values, mask)).collect()
    }
}

impl Entry {
    fn into_planned(self) -> Result<Planned> {
        let raw = self.change;
        let mut replace_paths: Vec<_> =
            raw.replace_paths.iter().map(|steps| path_of(steps)).collect();
        replace_paths.sort();
        let change = Change {
            deposed: self.deposed.is_some(),
            reason: self.action_reason,
            replace_paths,
            unknown: marked_paths(&raw.after_unknown),
            null: if raw.after.is_null() {
                Vec::new()
            } else {
                null_paths(&raw.before, &raw.after, &raw.after_unknown)
            },
            differences: raw.differences(),
            moved_from: self.previous_address,
            imported: raw.importing.is_some(),
            ..Change::new(self.address, raw.action()?)
        };
        Ok(Planned {
            change,
            before: raw.before,
            after: raw.after,
            unknown: raw.after_unknown,
            sensitive: raw.after_sensitive,
        })
    }
}
