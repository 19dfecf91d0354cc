//! The import that a `reimport` check looks at. It works on a copy of the state.

use tfprobe_results::Severity;
use tfprobe_system::error::{Error, Result};

use super::probe::Probe;
use crate::scenario::Reimport;
use crate::scenario::judge::{Reimported, Values};

impl Probe<'_> {
    /// `None` if the state has no such object, or no id for it.
    pub(super) fn reimport(
        &mut self,
        check: &Reimport,
        values: &Values,
    ) -> Result<Option<Reimported>> {
        let Some(stored) = values.state.get(&check.address) else { return Ok(None) };
        let id = match (&check.id, stored.get("id").filter(|it| !it.is_null())) {
            (Some(id), _) => id.text(&values.late_names())?,
            (None, Some(id)) => id.as_str().map_or_else(|| id.to_string(), str::to_owned),
            (None, None) => return Ok(None),
        };
        let ran = self.workspace.import_into_a_copy(&check.address, &id);
        // The provider calls of this import are no part of the step.
        self.forget_calls();
        let mut ran = ran?;
        if !ran.succeeded {
            ran.diagnostics.retain(|it| it.severity == Severity::Error);
            return Ok(Some(Reimported::Failed(ran.diagnostics)));
        }
        let shown = self.workspace.show_state_copy()?.or_error()?.shown_state()?;
        let imported = shown.resources().find(|it| it.address == check.address && !it.deposed);
        let imported =
            imported.ok_or_else(|| Error::new("the import left nothing in the state"))?;
        imported.values.sensitive_parts().iter().for_each(|it| self.secrets.met.add_value(it));
        Ok(Some(Reimported::As(imported.values.clone())))
    }
}
