//! The engines that a scenario or a block applies to.

use tfprobe_model::{Constraint, EngineName};
use tfprobe_system::error::Result;

use super::reader::Item;

/// The value of an `engines` key.
#[derive(Clone, Debug, Default)]
pub struct EngineFilter(Vec<(EngineName, Constraint)>);

impl EngineFilter {
    pub(super) fn read(item: &Item) -> Result<Self> {
        let entries =
            item.map(|name, constraint| Ok((name.word("an engine")?, constraint.parse()?)))?;
        if entries.is_empty() {
            return Err(item.error("this names no engine"));
        }
        Ok(Self(entries))
    }

    /// `None` when the engine is not listed.
    pub fn constraint(&self, name: EngineName) -> Option<&Constraint> {
        self.0.iter().find(|(listed, _)| *listed == name).map(|(_, constraint)| constraint)
    }
}
