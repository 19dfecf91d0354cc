//! Which blocks wait for which, as an engine sees it before it has any value or instance.

use std::collections::{HashMap, HashSet};

use super::source::{Definition, Definitions, Reference, references};
use crate::source::CREATE_BEFORE_DESTROY;

/// Blocks go by their address without keys. A module call is two nodes: `module.a` is all that is
/// in it, and `module.a.` is what has to be there before any of that.
pub struct Dependencies<'a> {
    pub blocks: HashMap<String, &'a Definition>,
    needs: HashMap<String, Vec<String>>,
}

/// The node that a reference in the module at `prefix` names.
pub fn named_by(reference: &Reference, prefix: &str, module: &Definitions) -> String {
    let (name, used) = reference.block();
    let output = (used..used + 2).map(|at| format!("output.{}", reference.word(at))).find(|it| {
        reference.word(0) == "module"
            && module
                .children
                .get(reference.word(1))
                .is_some_and(|child| child.blocks.contains_key(it))
    });
    format!("{prefix}{name}{}", output.map(|it| format!(".{it}")).unwrap_or_default())
}

impl<'a> Dependencies<'a> {
    pub fn of(root: &'a Definitions) -> Self {
        let mut found = Self { blocks: HashMap::new(), needs: HashMap::new() };
        found.add("", root);
        found
    }

    fn add(&mut self, prefix: &str, module: &'a Definitions) {
        for (name, block) in &module.blocks {
            let address = format!("{prefix}{name}");
            self.blocks.insert(address.clone(), block);
            if let Some(whole) = prefix.strip_suffix('.') {
                self.needs.entry(whole.to_owned()).or_default().push(address.clone());
            }
            let child = name.strip_prefix("module.").and_then(|it| module.children.get(it));
            let own = if child.is_some() { format!("{address}.") } else { address };
            self.needs.entry(own.clone()).or_default().push(prefix.to_owned());
            for (argument, expression) in &block.arguments {
                let is_input = child.is_some() && block.settings().any(|(it, _)| it == argument);
                let node = if is_input { format!("{own}var.{argument}") } else { own.clone() };
                let named =
                    references(expression).into_iter().map(|it| named_by(&it, prefix, module));
                self.needs.entry(node).or_default().extend(named);
            }
            child.into_iter().for_each(|child| self.add(&own, child));
        }
    }

    /// These nodes and all that they wait for, less what is in `seen`, to which they are added.
    pub fn above(&self, mut nodes: Vec<String>, seen: &mut HashSet<String>) -> Vec<String> {
        let mut found = Vec::new();
        while let Some(node) = nodes.pop() {
            if seen.insert(node.clone()) {
                nodes.extend(self.needs.get(&node).into_iter().flatten().cloned());
                found.push(node);
            }
        }
        found
    }

    /// These nodes and all that wait for them.
    pub fn below(&self, mut nodes: Vec<String>) -> HashSet<String> {
        let mut waiting = HashMap::<_, Vec<_>>::new();
        for (node, needs) in &self.needs {
            needs.iter().for_each(|need| waiting.entry(need).or_default().push(node));
        }
        let mut found = HashSet::new();
        while let Some(node) = nodes.pop() {
            if !found.contains(&node) {
                nodes.extend(waiting.get(&node).into_iter().flatten().map(|it| it.to_string()));
                found.insert(node);
            }
        }
        found
    }

    /// For each block that something with `create_before_destroy` waits for, one such dependent.
    pub fn made_first_by(&self) -> HashMap<String, &str> {
        let is_set = |block: &Definition| block.flag(CREATE_BEFORE_DESTROY) == Some(true);
        let mut setters: Vec<_> = self.blocks.iter().filter(|(_, block)| is_set(block)).collect();
        setters.sort_by_key(|(address, _)| *address);
        let mut seen = HashSet::new();
        let mut found = HashMap::new();
        for (setter, _) in &setters {
            let above = self.above(self.needs.get(*setter).cloned().unwrap_or_default(), &mut seen);
            found.extend(above.into_iter().map(|block| (block, setter.as_str())));
        }
        found.retain(|block, _| !self.blocks.get(block).is_some_and(|it| is_set(it)));
        found
    }
}
