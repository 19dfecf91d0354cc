//! What changed between two atlases.

use tfprobe_results::EngineId;
use tfprobe_system::error::{Result, bail};

use super::file::Atlas;
use super::insights::{Group, grouped};

pub struct AtlasDiff {
    /// How many outcomes were compared.
    pub compared: usize,
    /// Each is about a pair of engines, and its outcome is the old one and the new one.
    pub changed: Vec<Group>,
    /// How many cells the old atlas lacks.
    pub added: usize,
    /// How many cells the new atlas lacks.
    pub lost: usize,
}

/// Finds the engine to compare with: the same version, or else the newest one before it, or else
/// the oldest.
fn counterpart(engine: &EngineId, among: &[EngineId]) -> Option<usize> {
    let same = || among.iter().enumerate().filter(|(_, other)| other.name == engine.name);
    let earlier = same()
        .filter(|(_, other)| other.version <= engine.version)
        .max_by_key(|(_, other)| &other.version);
    earlier.or_else(|| same().min_by_key(|(_, other)| &other.version)).map(|(position, _)| position)
}

impl AtlasDiff {
    pub fn of(old: &Atlas, new: &Atlas) -> Result<Self> {
        if old.set != new.set {
            bail!("one atlas is of the set {}, and the other of the set {}", old.set, new.set);
        }
        let (mut compared, mut changed) = (0, Vec::new());
        for (position, engine) in new.engines.iter().enumerate() {
            let Some(earlier) = counterpart(engine, &old.engines) else {
                bail!("the old atlas has no version of {} to compare {engine} with", engine.name);
            };
            let about = match old.engines[earlier].version == engine.version {
                true => engine.to_string(),
                false => format!("{engine}, against {}", old.engines[earlier].version),
            };
            for (cell, outcomes) in &new.cells {
                let Some(before) = old.cells.get(cell) else { continue };
                let (was, is) = (before[earlier].in_full(), outcomes[position].in_full());
                compared += 1;
                changed
                    .extend((was != is).then(|| (*cell, about.clone(), format!("{was} → {is}"))));
            }
        }
        if compared == 0 {
            bail!("the two atlases have no cell in common");
        }
        let only_in =
            |a: &Atlas, b: &Atlas| a.cells.keys().filter(|it| !b.cells.contains_key(it)).count();
        Ok(Self {
            compared,
            changed: grouped(changed),
            added: only_in(new, old),
            lost: only_in(old, new),
        })
    }
}

#[cfg(test)]
mod tests {
    use tfprobe_model::EngineName::{self, Terraform, Tofu};

    use super::*;

    #[test]
    fn a_new_version_is_compared_with_the_newest_before_it() {
        let engine = |name: EngineName, minor| EngineId {
            name,
            version: semver::Version::new(1, minor, 0),
            sha256: String::new(),
        };
        let old = [engine(Terraform, 5), engine(Terraform, 9)];
        let found = [3, 5, 7, 9, 16].map(|minor| counterpart(&engine(Terraform, minor), &old));
        assert_eq!(found, [0, 0, 0, 1, 1].map(Some));
        assert_eq!(counterpart(&engine(Tofu, 9), &old), None);
    }
}
