//! A saved plan is a zip, with the plan, the states around it, and the source of every module.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use super::LoadError;

const MAX_UNPACKED_GIB: u64 = 1;

/// The members of a saved plan, unpacked.
pub struct PlanArchive {
    members: BTreeMap<String, Vec<u8>>,
}

impl PlanArchive {
    pub fn unpack(bytes: &[u8]) -> Result<Self, LoadError> {
        let damaged = |error: zip::result::ZipError| LoadError::DamagedArchive(error.into());
        let too_large = || LoadError::ArchiveTooLarge { limit_gib: MAX_UNPACKED_GIB };
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let mut members = BTreeMap::new();
        let mut room = MAX_UNPACKED_GIB << 30;
        for index in 0..zip.len() {
            let mut member = zip.by_index(index).map_err(damaged)?;
            if member.size() > room {
                return Err(too_large());
            }
            let mut content = Vec::new();
            let read = (&mut member).take(room + 1).read_to_end(&mut content);
            let length = read.map_err(LoadError::DamagedArchive)?;
            room = room.checked_sub(length as u64).ok_or_else(too_large)?;
            members.insert(String::from_utf8_lossy(member.name_raw()).into_owned(), content);
        }
        Ok(Self { members })
    }

    pub fn member(&self, name: &str) -> Option<&[u8]> {
        self.members.get(name).map(Vec::as_slice)
    }

    /// Returns the members whose names start with `prefix`, by the rest of their names.
    pub(super) fn below<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        let from_prefix = self.members.range(prefix.to_owned()..);
        from_prefix
            .map_while(move |(name, content)| Some((name.strip_prefix(prefix)?, &content[..])))
    }
}
