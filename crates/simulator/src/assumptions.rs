//! Finds the differences between an object and its plan that may exist only in the simulation.

use tfprobe_model::schema::BlockSchema;
use tfprobe_model::{AttributePath, PathStep, Value};

use crate::record::Record;
use crate::values::{is_set, joined, keys, map_steps, slot, unknowns_as_null, unquoted};

/// A value longer than this is not quoted. It is never cut short either, or it could not be
/// redacted.
const MAX_QUOTED_LENGTH: usize = 100;

/// The assumption that the real object already has the planned value at one path.
#[derive(Clone, Debug)]
pub struct Assumption {
    pub path: AttributePath,
    pub value: Value,
    pub ground: Ground,
}

/// The reason why the real object may not have the value that the simulated one has.
#[derive(Clone, Debug)]
pub enum Ground {
    /// The cloud chose the value, and now the configuration sets it.
    Chosen,

    /// The value was stored by this earlier release, and a real read may have rewritten it since.
    StoredBy(String),
}

impl Assumption {
    /// Returns the words that complete "replaced unless ...".
    pub fn condition(&self, schema: &BlockSchema, release: &str) -> String {
        let path = &self.path;
        let shown = unquoted(&self.value);
        let is_quotable = !slot(schema, &path.0).is_sensitive
            && !self.value.is_collection()
            && (1..=MAX_QUOTED_LENGTH).contains(&shown.len())
            && !shown.contains('\n');
        match &self.ground {
            Ground::Chosen if is_quotable => format!("the cloud already has {path} = {shown}"),
            Ground::Chosen => format!("the cloud already has the configured {path}"),
            Ground::StoredBy(earlier) => format!(
                "provider {release} rewrites {path}, as stored by {earlier}, when it reads the object"
            ),
        }
    }
}

/// Compares an object's stored state with its plan, and finds the assumptions under which they agree.
pub struct Reconciler<'a> {
    pub config: &'a Value,
    pub record: &'a Record,

    pub is_other_release: bool,
}

impl Reconciler<'_> {
    /// Returns the prior state as it would be if all assumptions held, and those assumptions.
    pub fn reconcile(&self, prior: &Value, planned: &Value) -> (Value, Vec<Assumption>) {
        let mut assumptions = Vec::new();
        (self.walk(prior, planned, &[], &mut assumptions), assumptions)
    }

    /// Returns the values that the cloud chose and that the configuration now sets.
    pub fn newly_set(&self, prior: &Value) -> Vec<Assumption> {
        let set = self.record.invented().filter_map(|path| {
            let value = self.config.at(&path.0)?.clone();
            let is_set = sets(self.config, prior, &path.0) && self.has_changed(&path.0);
            (is_set && !value.is_collection() && !value.is_unknown()).then_some(Assumption {
                path,
                value,
                ground: Ground::Chosen,
            })
        });
        set.collect()
    }

    fn has_changed(&self, path: &[PathStep]) -> bool {
        keys(path).next().is_some_and(|name| self.record.has_changed(name, self.config))
    }

    fn walk(
        &self,
        prior: &Value,
        next: &Value,
        path: &[PathStep],
        found: &mut Vec<Assumption>,
    ) -> Value {
        // What is unknown differs in a real plan too.
        if next.is_unknown() || prior.has_same_content(next) || prior.is_blank() && next.is_blank()
        {
            return prior.clone();
        }
        let has_same_shape = prior.is_collection()
            && next.is_collection()
            && prior.children().map(|(step, _)| step).eq(next.children().map(|(step, _)| step));
        let ground = match self.ground(prior, path, has_same_shape) {
            Some(ground) => ground,
            None if !has_same_shape => return prior.clone(),
            None if is_set(prior) => return self.walk_set(prior, next, path, found),
            None => {
                return map_steps(prior, |step, part| {
                    let next = next.child(&step).unwrap_or(part);
                    self.walk(part, next, &joined(path, step), found)
                });
            }
        };
        let value = unknowns_as_null(next);
        found.push(Assumption { path: AttributePath(path.to_vec()), value: value.clone(), ground });
        value
    }

    fn ground(&self, prior: &Value, path: &[PathStep], has_same_shape: bool) -> Option<Ground> {
        if path.is_empty() || has_same_shape && !is_set(prior) {
            return None;
        }
        let has_changed = self.has_changed(path);
        if has_changed && self.record.is_invented(path) {
            return Some(Ground::Chosen);
        }
        // An argument that is new in this release is null in the state, where a read would fill it.
        let is_new = prior.is_null() && self.config.at(path).is_none_or(Value::is_null);
        let may_be_rewritten = self.is_other_release && (!has_changed || is_new);
        may_be_rewritten.then(|| Ground::StoredBy(self.record.release.clone()))
    }

    /// Compares two sets. Each member that goes is paired with one that comes, if assumptions can
    /// make them the same.
    fn walk_set(
        &self,
        prior: &Value,
        next: &Value,
        path: &[PathStep],
        found: &mut Vec<Assumption>,
    ) -> Value {
        let (old, new) = (prior.items().unwrap_or_default(), next.items().unwrap_or_default());
        let mut coming = Vec::from_iter(new.iter().filter(|member| !old.contains(member)));
        map_steps(prior, |step, member| {
            if new.contains(member) {
                return member.clone();
            }
            let path = joined(path, step);
            let paired = coming.iter().enumerate().find_map(|(index, candidate)| {
                let mut needed = Vec::new();
                let assumed = self.walk(member, candidate, &path, &mut needed);
                agrees(&assumed, candidate).then_some((index, assumed, needed))
            });
            let Some((index, assumed, needed)) = paired else { return member.clone() };
            coming.remove(index);
            found.extend(needed);
            assumed
        })
    }
}

/// Whether the user sets a value that was invented. For `ignore_changes` an engine copies the stored
/// value into the configuration. A flag is as likely to have been written so, and counts as set.
pub fn sets(config: &Value, prior: &Value, path: &[PathStep]) -> bool {
    let is_copy = |path| config.at(path) == prior.at(path);
    config.at(path).filter(|value| !value.is_blank()).is_some_and(|value| match value.as_bool() {
        Some(_) => path.len() == 1 || !is_copy(&path[..1]),
        None => !is_copy(path),
    })
}

/// Whether a member is the planned one, but for what the provider has yet to compute.
fn agrees(member: &Value, planned: &Value) -> bool {
    match member.entries().zip(planned.entries()) {
        Some((own, planned)) => {
            own.len() == planned.len()
                && own.values().zip(planned.values()).all(|(own, planned)| {
                    planned.is_unknown() || planned.is_null() || agrees(own, planned)
                })
        }
        None => member.has_same_content(planned) || member.is_blank() && planned.is_blank(),
    }
}

/// Returns another value that the cloud could have chosen. It is higher, because many providers
/// replace an object to lower a size or a version, and what is invented is low.
pub fn higher_value(value: &Value) -> Option<Value> {
    if let Some(flag) = value.as_bool() {
        return Some((!flag).into());
    }
    if let Some(number) = value.as_number() {
        return Some(number.to_i64()?.saturating_mul(2).saturating_add(1).into());
    }
    let text = value.as_str()?;
    Some(match text.find(|c: char| c.is_ascii_digit()) {
        Some(at) => format!("{}9{}", &text[..at], &text[at..]).into(),
        None => format!("{text}x").into(),
    })
}
