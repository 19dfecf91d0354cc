//! The entries of `planned`, `state`, `outputs` and `objects` that use what their step did.

use tfprobe_config::syntax::ExpressionKind;
use tfprobe_provider_stub::cluster::ObjectRef;
use tfprobe_system::error::{Error, Result};

use super::assertion::{Check, entry_check};
use super::late::{LateExpression, LateNames, Observed};
use super::reader::{Item, Reader};

const CHECKS: [&str; 4] = ["planned", "state", "outputs", "objects"];

#[derive(Clone, Debug)]
pub struct LateCheck {
    /// The name of the check, such as `state`.
    pub check: &'static str,
    pub key: LateExpression,
    pub value: LateExpression,
}

impl LateCheck {
    /// Reads each entry as a check of its own. Returns `None` unless one of them uses the step's values.
    pub(super) fn read_each(reader: &Reader, check: &'static str) -> Result<Option<Vec<Check>>> {
        let written = reader.body.attribute(check).map(|attribute| &attribute.value);
        let Some(written) =
            written.filter(|map| CHECKS.contains(&check) && LateExpression::is_needed_for(map))
        else {
            return Ok(None);
        };
        let ExpressionKind::Object(entries) = &written.kind else {
            let error = Error::new("to use the step's values, write this as { KEY = VALUE }");
            return Err(error.help("`condition` takes any expression").at_span(&written.span));
        };
        let mut checks = Vec::new();
        for (key, value) in entries {
            checks.push(if [key, value].into_iter().any(LateExpression::is_needed_for) {
                let key = LateExpression::read_wanted(key, reader.names)?;
                let value = LateExpression::read_wanted(value, reader.names)?;
                Check::Late(Self { check, key, value }.into())
            } else {
                entry_check(check, &reader.item(key)?, &reader.item(value)?)?
            });
        }
        Ok(Some(checks))
    }

    /// Returns the check as it would be written with these values.
    pub fn resolve(&self, names: &LateNames) -> Result<Check> {
        let item = |late: &LateExpression| match late.value(names)? {
            value if value.has_unknown() => {
                Err(Error::new(format!("{late} is not known until the apply")))
            }
            value => Ok(Item::written(value, &late.expression.span)),
        };
        let key = item(&self.key)?;
        if key.value.is_sensitive() {
            return Err(Error::new(format!("{} is sensitive, and a key is shown", self.key)));
        }
        entry_check(self.check, &key, &item(&self.value)?)
    }

    pub(super) fn names_an_object_by(&self, observed: Observed) -> bool {
        self.check == "objects" && self.key.reads(observed)
    }

    /// Returns the cluster object that it looks at, if these values name one.
    pub fn object(&self, names: &LateNames) -> Option<ObjectRef> {
        if self.check != "objects" {
            return None;
        }
        self.key.text(names).ok()?.parse().ok()
    }
}
