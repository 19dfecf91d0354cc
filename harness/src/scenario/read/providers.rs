//! A step's `providers`: which build of each provider it and the later steps run with.

use std::path::Path;

use tfprobe_session::ProviderChoice;
use tfprobe_system::error::Result;

use super::reader::{Item, Reader};
use crate::cases::Doings;

/// Each name with its choice. `folder` is the scenario's.
pub(super) fn read(
    reader: &Reader,
    folder: &Path,
    does: &mut Doings,
) -> Result<Vec<(String, ProviderChoice)>> {
    let choose = |name: &Item, value: &Item| {
        let (name, text) = (name.text()?, value.str()?);
        let choice = ProviderChoice::parse(text, folder).map_err(|it| value.place(it))?;
        does.push(format!("use {text} for the provider {name}"));
        Ok((name, choice))
    };
    Ok(reader.get("providers")?.map(|item| item.map(choose)).transpose()?.unwrap_or_default())
}
