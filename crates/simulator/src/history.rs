//! What a simulation takes over from the user's real state: what the data sources gave, and where the
//! objects are.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use tfprobe_model::Value;
use tfprobe_model::schema::BlockSchema;
use tfprobe_model::state::StateFile;
use tfprobe_plugin::codec::json;
use tfprobe_plugin::lock;

use crate::cloud::{Cloud, Phase};
use crate::profile::Placement;
use crate::record::Record;
use crate::values::{id_or_fingerprint, text};

#[derive(Default)]
pub(super) struct History {
    /// The stored results of each type of data source.
    reads: BTreeMap<String, Vec<Value>>,
    /// The result that the old side got for each query, by the query's seed.
    answered: BTreeMap<String, Value>,
    /// Each fact about where the objects are, by the data source and the attribute that would tell it.
    places: BTreeMap<(&'static str, &'static str), String>,
    /// The record that stands in for the one which an object of the state lacks.
    adopted: BTreeMap<(String, String), Record>,
}

/// For each such fact, a pattern whose group finds it in an id.
const PLACES: [(&str, &str, &str); 7] = [
    ("aws_caller_identity", "account_id", r"^arn:aws[\w-]*:[\w-]+:[\w-]*:(\d{12}):"),
    ("aws_region", "name", r"^arn:aws[\w-]*:[\w-]+:([\w-]+):"),
    ("google_project", "project_id", r"(?:^|/)projects/([a-z][\w.:-]+)"),
    ("google_client_config", "region", r"(?:^|/)regions/([\w-]+)"),
    ("google_client_config", "zone", r"(?:^|/)zones/([\w-]+)"),
    ("azurerm_client_config", "subscription_id", r"^/subscriptions/([0-9a-f-]{36})"),
    ("azurerm_client_config", "tenant_id", r"^([0-9a-f-]{36})$"),
];

static PATTERNS: LazyLock<[Regex; 7]> =
    LazyLock::new(|| PLACES.map(|(.., pattern)| Regex::new(pattern).expect("it is valid")));

impl History {
    pub fn of(state: &StateFile) -> Self {
        let mut history = Self::default();
        for read in &state.reads {
            history
                .reads
                .entry(read.address.type_name().to_owned())
                .or_default()
                .push(read.attributes.clone());
        }
        for ((source, attribute, _), pattern) in PLACES.iter().zip(&*PATTERNS) {
            let holders: &[&str] = if *attribute == "tenant_id" {
                &["tenant_id"]
            } else {
                &["id", "arn", "self_link"]
            };
            let mut counts = BTreeMap::<_, usize>::new();
            for object in
                state.instances.iter().chain(&state.reads).map(|instance| &instance.attributes)
            {
                let found =
                    holders.iter().find_map(|name| pattern.captures(text(object, name)?)?.get(1));
                found.into_iter().for_each(|found| *counts.entry(found.as_str()).or_default() += 1);
            }
            let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
            history
                .places
                .extend(commonest.map(|(value, _)| ((*source, *attribute), value.to_owned())));
        }
        history
    }
}

/// Whether a data source that was given `query` could have stored this.
fn is_result_of(stored: &Value, query: &Value, schema: &BlockSchema) -> bool {
    query.entries().into_iter().flatten().all(|(name, given)| {
        let own = stored.get(name).unwrap_or(Value::MISSING);
        let may_be_filled =
            schema.attributes.get(name).is_none_or(|attribute| attribute.presence.is_computed());
        has_what_is_set(own, given)
            && (!given.is_blank() || may_be_filled || !own.is_collection() || own.is_blank())
    })
}

/// A provider fills in defaults, and adds to the tags by which it has found an object.
fn has_what_is_set(stored: &Value, given: &Value) -> bool {
    match (given.entries(), given.items()) {
        _ if given.is_blank() => true,
        (Some(entries), _) => entries
            .iter()
            .all(|(name, part)| has_what_is_set(stored.get(name).unwrap_or(Value::MISSING), part)),
        (_, Some(items)) => {
            let own = stored.items().unwrap_or_default();
            own.len() == items.len()
                && items.iter().all(|item| own.iter().any(|own| has_what_is_set(own, item)))
        }
        _ => stored.has_same_content(given),
    }
}

impl Cloud {
    /// Takes over what this state says of the real service.
    pub fn start_from(&self, state: &StateFile) {
        *lock(&self.history) = Some(History::of(state));
    }

    pub(super) fn has_history(&self) -> bool {
        lock(&self.history).is_some()
    }

    pub(super) fn stored_place(&self, data_source: &str, attribute: &str) -> Option<String> {
        let history = lock(&self.history);
        let mut places = history.as_ref()?.places.iter();
        places.find(|(key, _)| **key == (data_source, attribute)).map(|(_, value)| value.clone())
    }

    /// Returns what the state holds for this query. Only the old side's queries are looked for there,
    /// so that an edited one never gets the old answer.
    pub(super) fn stored_read(
        &self,
        type_name: &str,
        schema: &BlockSchema,
        query: &Value,
        seed: &str,
        placement: &Placement,
    ) -> Option<Value> {
        let mut history = lock(&self.history);
        let history = history.as_mut()?;
        if self.phase() != Phase::OldSide || history.answered.contains_key(seed) {
            return history.answered.get(seed).cloned();
        }
        let ty = schema.implied_type();
        let typed = |stored: &Value| {
            let attributes = query
                .entries()?
                .keys()
                .map(|name| (name, stored.get(name).cloned().unwrap_or_default()));
            json::with_type(&Value::object(attributes), &ty).ok()
        };
        let stored = history.reads.get(type_name)?.iter().filter_map(typed);
        let fitting = stored.filter(|stored| is_result_of(stored, query, schema));
        // One query may have been put to several accounts or regions.
        let closeness = |stored: &Value| {
            let written = stored.to_string();
            [&placement.account, &placement.region]
                .map(|place| !place.is_empty() && written.contains(place))
        };
        let mut fitting = Vec::from_iter(fitting.map(|stored| (closeness(&stored), stored)));
        let closest = fitting.iter().map(|(closeness, _)| *closeness).max()?;
        fitting.retain(|(closeness, _)| *closeness == closest);
        let (_, found) = fitting.pop()?;
        if fitting.iter().any(|(_, other)| !other.has_same_content(&found)) {
            return None;
        }
        history.answered.insert(seed.to_owned(), found.clone());
        Some(found)
    }

    /// Returns the record of an object that no simulation has applied, as the first plan of it found it.
    pub(super) fn adopted(
        &self,
        type_name: &str,
        (config, prior): (&Value, &Value),
        release: &str,
    ) -> Option<Record> {
        let mut history = lock(&self.history);
        let id = id_or_fingerprint(prior);
        let record =
            history.as_mut()?.adopted.entry((type_name.to_owned(), id)).or_insert_with(|| {
                let mut record = Record::default();
                release.clone_into(&mut record.release);
                record.set_arguments(config, prior);
                record
            });
        Some(record.clone())
    }
}

#[cfg(test)]
mod tests {
    use tfprobe_model::Type;
    use tfprobe_model::schema::{AttributeSchema, Presence};

    use super::*;

    #[test]
    fn only_a_query_of_the_old_side_is_answered_and_the_account_is_the_commonest() {
        let read = |name, id| {
            format!(
                r#"{{"mode": "data", "type": "t", "name": "{name}", "instances": [{{"attributes": {{"name": "{name}", "id": "arn:aws:iam::{id}:x"}}}}]}}"#
            )
        };
        let reads =
            [read("a", "111111111111"), read("b", "222222222222"), read("c", "222222222222")]
                .join(",");
        let cloud = Cloud::new(Vec::new());
        cloud.start_from(
            &StateFile::parse(format!(r#"{{"version": 4, "resources": [{reads}]}}"#).as_bytes())
                .unwrap(),
        );
        assert_eq!(
            cloud.stored_place("aws_caller_identity", "account_id").unwrap(),
            "222222222222"
        );

        let attributes = [("name", Presence::Required), ("id", Presence::Computed)];
        let attributes = attributes.map(|(name, presence)| {
            (name.to_owned(), AttributeSchema::new(Type::String, presence))
        });
        let schema = BlockSchema { attributes: attributes.into(), ..BlockSchema::default() };
        let is_answered = |name: &str| {
            let query = Value::object([("name", name.into()), ("id", Value::null(Type::String))]);
            cloud.stored_read("t", &schema, &query, name, &Placement::default()).is_some()
        };
        cloud.enter(Phase::OldSide);
        assert!(is_answered("a") && !is_answered("z"));
        cloud.enter(Phase::NewSide);
        assert!(is_answered("a") && !is_answered("b"));
    }
}
