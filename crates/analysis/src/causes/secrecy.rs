//! Which values may be shown. Engines lose the sensitive mark on some copies, and a copy may then be
//! encoded, so nothing is shown from an argument that has a secret anywhere upstream of it.

use std::collections::HashSet;

use serde_json::Value as Json;
use tfprobe_model::{PathStep, Value};

use super::tracer::{CauseTracer, Subject};
use crate::dependencies::named_by;
use crate::objects::Object;
use crate::source::{calls, references};

/// A longer value would not help to recognise the change.
const MAX_SHOWN: usize = 120;

impl CauseTracer<'_> {
    /// The blocks that hold a secret or depend on one.
    fn exposed(&self) -> &HashSet<String> {
        self.exposed.get_or_init(|| {
            let objects = self.values.objects.all.iter().filter(|it| it.sides.has_sensitive());
            let addresses = objects.flat_map(|it| [Some(&it.address), it.moved_from]).flatten();
            let mut secrets: Vec<_> = addresses.map(|it| it.without_keys().to_string()).collect();
            if self.root.has_sensitive() || !secrets.is_empty() {
                let blocks = self.dependencies().blocks.iter();
                secrets.extend(
                    blocks
                        .filter(|(_, block)| block.has_sensitive())
                        .map(|(address, _)| address.clone()),
                );
                return self.dependencies().below(secrets);
            }
            HashSet::new()
        })
    }

    /// Whether the object was last applied with a secret upstream of it. The state does not say
    /// which argument used which dependency, and the source may have changed since.
    fn was_exposed(&self, object: &Object) -> bool {
        let objects = self.values.objects;
        let mut used = object.stored.into_iter().flat_map(|it| it.dependencies());
        used.any(|dependency| {
            let block = dependency.without_keys().to_string();
            // A data source that is no longer read leaves no values, and so no marks.
            self.exposed().contains(&block)
                || !dependency.is_managed() && objects.of_definition(&block).is_empty()
        })
    }

    /// The two values of the attribute at `path`, if both are short scalars that give nothing away.
    pub(super) fn shown_values(
        &self,
        it: &Subject,
        path: &[PathStep],
        values: [&Value; 2],
    ) -> Option<[Json; 2]> {
        let is_short = |it: &&Value| {
            it.depth() == 0
                && !it.is_unknown()
                && it.as_str().is_none_or(|it| it.len() <= MAX_SHOWN)
        };
        if !values.iter().all(is_short) || it.object.sides.at(path).has_sensitive() {
            return None;
        }
        if self.was_exposed(it.object) {
            return None;
        }
        let (exposed, instance) = (self.exposed(), &it.scope.instance);
        let is_exposed = !exposed.is_empty()
            && match it.argument(path) {
                Some((expression, _)) if expression.as_literal().is_some() => false,
                // An outline does not show all that is upstream.
                _ if !self.root.has_all_source() => true,
                Some((expression, _)) => {
                    let prefix = instance.definition();
                    let repetition = it.block.and_then(|block| block.repetition());
                    let named = [expression]
                        .into_iter()
                        .chain(repetition.map(|(_, it)| &**it))
                        .flat_map(references);
                    calls(expression, "sensitive")
                        || named
                            .into_iter()
                            .any(|it| exposed.contains(&named_by(&it, &prefix, &instance.module)))
                }
                None => exposed.contains(&it.object.address.without_keys().to_string()),
            };
        (!is_exposed).then(|| values.map(Value::to_json))
    }
}
