//! Which parts of a root's outputs rest on a made-up value, for the roots that read them.

use std::collections::BTreeMap;

use tfprobe_model::{AttributePath, PathStep};

use super::{PlannedSide, tracer};
use crate::objects::Objects;
use crate::provenance::{MadeUpValues, Meaning, Scope, Symbols, Traced};
use crate::stack::with_stack;

/// The parts of a root's outputs that are made up. Each path starts with an output's name.
#[derive(Default)]
pub struct MadeUpOutputs {
    pub paths: Vec<AttributePath>,
    /// The parts that could not be evaluated.
    pub untraced: Vec<AttributePath>,
    /// The texts that identify an object, each with the attribute that holds it there.
    pub identities: BTreeMap<String, AttributePath>,
}

impl MadeUpOutputs {
    fn add(&mut self, symbols: &Symbols, value: &Traced, path: Vec<PathStep>) {
        if let Some(Meaning::Symbol { path, identifies: true, text: Some(text), .. }) =
            symbols.meaning(value)
        {
            self.identities.insert(text, path);
        }
        match value.collection() {
            // The members of a set have no place of their own.
            Some(all) if all.is_set() && value.has_opaque() => self.paths.push(AttributePath(path)),
            Some(all) => all.steps().for_each(|step| {
                self.add(symbols, &value.child(&step), [&path[..], &[step]].concat())
            }),
            None if value.is_failed() || value.is_unknown() => {
                self.untraced.push(AttributePath(path))
            }
            None => self.paths.extend(symbols.made_up_in(value).map(|_| AttributePath(path))),
        }
    }
}

/// Finds the made-up parts of the outputs. The plan has to start from the state that has them.
pub fn made_up_outputs(side: PlannedSide, made_up: MadeUpValues) -> MadeUpOutputs {
    with_stack(|| {
        let objects = Objects::of(side.plan);
        let symbols = Symbols::new(made_up);
        let values = tracer(side, &objects, &symbols);
        let mut found = MadeUpOutputs::default();
        for (name, block) in values.root.module.outputs() {
            let value = block.get("value").map_or_else(Traced::failed, |value| {
                values.evaluate(value, &Scope::of(&values.root))
            });
            found.add(&symbols, &value, vec![PathStep::Key(name.to_owned())]);
        }
        found
    })
}
