//! Remembers the order in which a scenario wrote the keys of each map.
//!
//! A [`Value`] keeps its keys sorted, as the engines do. Copies of a value share one allocation,
//! so the written order is filed under that allocation's address. It follows the map through
//! lists, indexes and conditionals, and is lost when the map is rebuilt.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Weak};

use tfprobe_model::{Mapping, Value, ValueKind};
use tfprobe_system::sync::lock;

#[derive(Debug, Default)]
pub(super) struct KeyOrders {
    by_address: Mutex<HashMap<usize, WrittenKeys>>,
}

#[derive(Debug)]
struct WrittenKeys {
    /// Holding the allocation keeps any other map from getting its address.
    map: Weak<Mapping>,
    keys: Vec<String>,
}

impl KeyOrders {
    /// Notes the order of an object's keys. A repeated key keeps its first position.
    pub fn note(&self, object: &Value, keys: impl Iterator<Item = String>) {
        let ValueKind::Object(map) = object.kind() else { return };
        let mut seen = BTreeSet::new();
        let keys = Vec::from_iter(keys.filter(|key| seen.insert(key.clone())));
        if keys.is_sorted() {
            return;
        }
        let mut orders = lock(&self.by_address);
        if orders.len() == orders.capacity() {
            // Forget the maps that are gone, and leave room so that this is seldom needed.
            orders.retain(|_, written| written.map.strong_count() > 0);
            let live = orders.len();
            orders.reserve(live);
        }
        orders.insert(Arc::as_ptr(map).addr(), WrittenKeys { map: Arc::downgrade(map), keys });
    }

    /// Returns the entries of a map in the order that was noted for it, or else sorted by key.
    pub fn entries<'a>(&self, value: &'a Value) -> Vec<(&'a String, &'a Value)> {
        if let ValueKind::Object(map) = value.kind()
            && let Some(written) = lock(&self.by_address).get(&Arc::as_ptr(map).addr())
        {
            return written.keys.iter().filter_map(|key| map.get_key_value(key)).collect();
        }
        value.entries().into_iter().flatten().collect()
    }
}

/// Returns an equal value in which no map has a written order.
pub(super) fn sorted(value: &Value) -> Value {
    value.map_children(sorted)
}
