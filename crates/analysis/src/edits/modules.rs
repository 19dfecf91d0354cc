//! Merges each module of the base with the one that was planned.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use tfprobe_config::syntax::{Expression, ExpressionKind, Span};
use tfprobe_config::tree::{
    BlockName, Definition, Definitions, ENABLED, IGNORE_CHANGES, REPLACE_TRIGGERED_BY, at,
};
use tfprobe_model::{Value, names_a_secret};

use super::expressions::{Merger, literal};
use super::log::{Holder, Log};
use super::renames::BlockRenames;
use super::wording;
use crate::chain::{EditAction, Edited};
use crate::source::{EditId, IF_NULL, Mark};

const LISTS: [&str; 3] = [IGNORE_CHANGES, REPLACE_TRIGGERED_BY, "depends_on"];

/// A module on both sides, and the edits that no expression in it can hold.
#[derive(Default)]
pub struct ModulePair {
    /// The planned module, with a mark at each edit.
    pub merged: Rc<Definitions>,
    pub renames: BlockRenames,
    /// Blocks that were added, removed or renamed, by their old and their new name.
    pub blocks: HashMap<BlockName, EditId>,
    /// Blocks that gained, lost or swapped `count` and `for_each`.
    pub repetitions: HashMap<BlockName, EditId>,
    /// The edits to the call that fetched another version, if the old one is not at hand.
    pub versions: Vec<EditId>,
    /// The pairs of the called modules, by the name of the call.
    pub children: HashMap<String, Rc<ModulePair>>,
}

/// How the call of a local module was edited.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct CallEdit {
    /// The edit that made the call lead to another module. It stands for all that differs in that
    /// module.
    stands_for_all: Option<EditId>,
    other_folder: Option<EditId>,
}

pub struct ModuleMerger<'a> {
    pub log: &'a mut Log,
    /// The planned root module's folder.
    pub folder: &'a Path,
    /// The edits to `required_providers`, by the provider's local name.
    pub requirements: BTreeMap<String, Vec<EditId>>,
    merged: HashMap<([*const Definitions; 2], CallEdit), Rc<ModulePair>>,
}

fn kind_of(block: &BlockName, argument: &str) -> Edited {
    match (block, argument) {
        (BlockName::Variable(_), "default") => Edited::Default,
        (BlockName::Variable(_), _) | (BlockName::Output(_), "type") => Edited::Type,
        (BlockName::Module(_), "source" | "version") => Edited::ModuleVersion,
        (BlockName::Provider { .. }, _) | (BlockName::Module(_), "providers") | (_, "provider") => {
            Edited::Provider
        }
        (_, "count" | "for_each" | ENABLED) => Edited::Repetition,
        _ if argument.starts_with("lifecycle.") => Edited::Lifecycle,
        _ => Edited::Value,
    }
}

/// Returns what an argument that is left out amounts to.
fn default_of(
    argument: &str,
    block: &BlockName,
    callee: Option<&Definitions>,
    span: &Span,
) -> Expression {
    let declared = callee.and_then(|callee| callee.variable(argument)?.get("default"));
    match argument {
        ENABLED => literal(span, true),
        "type" if matches!(block, BlockName::Variable(_) | BlockName::Output(_)) => {
            at(span, ExpressionKind::Variable("any".to_owned()))
        }
        _ => declared
            .map_or_else(|| literal(span, Value::NULL), |default| Expression::clone(default)),
    }
}

impl<'a> ModuleMerger<'a> {
    pub fn new(log: &'a mut Log, folder: &'a Path) -> Self {
        Self { log, folder, requirements: BTreeMap::new(), merged: HashMap::new() }
    }

    pub fn root(&mut self, old: &Definitions, new: &Definitions) -> ModulePair {
        self.module(old, new, CallEdit::default())
    }

    fn module(&mut self, old: &Definitions, new: &Definitions, call: CallEdit) -> ModulePair {
        let mut pair =
            ModulePair { renames: BlockRenames::between(old, new), ..ModulePair::default() };
        let mut merged = new.clone();
        self.whole_blocks(old, new, call, &mut pair);
        for (name, block) in &new.blocks {
            let old_name = pair.renames.old_name(name).to_owned();
            let (Some(was), Some(_)) = (old.blocks.get(&old_name), &block.span) else {
                continue;
            };
            let mut callee = None;
            if let (BlockName::Module(label), BlockName::Module(old_label)) = (name, &old_name)
                && let Some((old, new)) = old.children.get(old_label).zip(new.children.get(label))
            {
                let child = self.child(name, [was, block], [old, new], call);
                merged.children.insert(label.clone(), child.merged.clone());
                callee = Some([old.clone(), child.merged.clone()]);
                pair.children.insert(label.clone(), child);
            }
            let block = self.block(name, [was, block], callee, call, &mut pair);
            merged.blocks.insert(name.clone(), block);
        }
        for (name, wanted) in &new.requirements {
            let holder = Holder::new(Edited::ProviderVersion, format!("required_providers.{name}"));
            let new_names = &pair.renames.new_names;
            let mut merger = Merger { log: self.log, holder, new_names, other_folder: None };
            let merged = old.requirements.get(name).map(|old| merger.merge(old, wanted));
            let edits = merged.iter().flat_map(Mark::all_in).map(|(id, _)| id);
            self.requirements.entry(name.clone()).or_default().extend(edits);
        }
        ModulePair { merged: Rc::new(merged), ..pair }
    }

    fn whole_blocks(
        &mut self,
        old: &Definitions,
        new: &Definitions,
        call: CallEdit,
        pair: &mut ModulePair,
    ) {
        let holder = |name: &BlockName| Holder {
            stands_for_all: call.stands_for_all,
            ..Holder::new(Edited::Block, name)
        };
        for (name, block) in new.blocks.iter().filter(|(name, _)| !old.blocks.contains_key(*name)) {
            let Some(span) = &block.span else { continue };
            let holder = holder(name);
            let place = wording::place(span, span.line());
            match pair.renames.old_names.get(name) {
                Some((_, true)) => {}
                Some((was, false)) => {
                    let names = [was, name].map(|name| Some(name.to_string()));
                    let id = self.log.add(&holder, holder.edit(EditAction::Renamed, place, names));
                    pair.blocks.extend([(was.clone(), id), (name.clone(), id)]);
                }
                None => {
                    let edit = holder.edit(EditAction::Added, place, [None, None]);
                    pair.blocks.insert(name.clone(), self.log.add(&holder, edit));
                }
            }
        }
        for (name, block) in old.blocks.iter().filter(|(name, _)| !new.blocks.contains_key(*name)) {
            if let Some(span) = &block.span
                && !pair.renames.new_names.contains_key(name)
            {
                let file_name = Path::new(span.source.name()).file_name();
                let file =
                    new.files.iter().find(|file| Path::new(file.name()).file_name() == file_name);
                let id = self.log.removed_from(&holder(name), span, file, None);
                pair.blocks.insert(name.clone(), id);
            }
        }
    }

    fn child(
        &mut self,
        name: &BlockName,
        [was, call]: [&Definition; 2],
        [old, new]: [&Rc<Definitions>; 2],
        outer: CallEdit,
    ) -> Rc<ModulePair> {
        let mut edits = Vec::new();
        for argument in ["source", "version"] {
            let Some(span) = &call.span else { continue };
            let holder = Holder::new(Edited::ModuleVersion, format!("{name}.{argument}"));
            let holder = Holder { stands_for_all: outer.stands_for_all, ..holder };
            let mut merger =
                Merger { log: self.log, holder, new_names: &BTreeMap::new(), other_folder: None };
            let [old, new] = [was, call].map(|side| side.get(argument).map(|value| &**value));
            let merged = merger.optional(old, new, &literal(span, Value::NULL), span);
            edits.extend(merged.iter().flat_map(Mark::all_in).map(|(id, _)| id));
        }
        if !was.calls_a_local_module() || old.no_source.is_some() || new.no_source.is_some() {
            return Rc::new(of_unseen_version(new, edits));
        }
        let edit = edits.first().copied().or(outer.other_folder);
        // A folder that is gone has been moved, and the lines in it still count by themselves.
        let is_another = old.folder != new.folder
            && (!call.calls_a_local_module() || self.folder.join(&old.folder).is_dir());
        let call = CallEdit {
            stands_for_all: outer.stands_for_all.or(if is_another { edit } else { None }),
            other_folder: if old.folder == new.folder { None } else { edit },
        };
        let key = ([old, new].map(Rc::as_ptr), call);
        if !self.merged.contains_key(&key) {
            let pair = Rc::new(self.module(old, new, call));
            self.merged.insert(key, pair);
        }
        self.merged[&key].clone()
    }

    /// Merges the two versions of a block. `callee` is the module that the block calls, as it was
    /// and merged.
    fn block(
        &mut self,
        name: &BlockName,
        [was, block]: [&Definition; 2],
        callee: Option<[Rc<Definitions>; 2]>,
        call: CallEdit,
        pair: &mut ModulePair,
    ) -> Definition {
        let mut merged = block.clone();
        let new_names = &pair.renames.new_names;
        let Some(span) = &block.span else { return merged };
        let repeated_by =
            |side: &Definition| ["count", "for_each"].map(|name| side.get(name).is_some());
        let arguments: BTreeSet<_> = was.arguments.keys().chain(block.arguments.keys()).collect();
        for argument in arguments {
            let kind = kind_of(name, argument);
            let subject = match name {
                BlockName::Local(_) | BlockName::Output(_) => name.to_string(),
                _ => format!("{name}.{argument}"),
            };
            let mut declared = callee.iter().flatten().filter_map(|side| side.variable(argument));
            let is_secret = [was, block].into_iter().any(Definition::is_declared_secret)
                || declared.any(Definition::is_declared_secret)
                || names_a_secret(if name.is_named_value() { name.label() } else { argument });
            let holder = Holder { kind, subject, is_secret, stands_for_all: call.stands_for_all };
            let mut merger =
                Merger { log: self.log, holder, new_names, other_folder: call.other_folder };
            let [old, new] = [was, block].map(|side| side.get(argument).map(|value| &**value));
            let default =
                || default_of(argument, name, callee.as_ref().map(|sides| &*sides[1]), span);
            let marked = match argument.as_str() {
                _ if kind == Edited::ModuleVersion => continue,
                _ if old.zip(new).is_some_and(|(old, new)| merger.is_same(old, new)) => continue,
                "count" | "for_each" if repeated_by(was) != repeated_by(block) => {
                    // The new argument is named if there is one, and otherwise the one that went.
                    if let Some(new) = new {
                        let id = match was.get("count").or(was.get("for_each")) {
                            Some(old) => merger.log.changed(&merger.holder, old, new),
                            None => merger.log.added(&merger.holder, &new.span),
                        };
                        pair.repetitions.insert(name.to_owned(), id);
                    } else if let Some(old) = old
                        && repeated_by(block) == [false; 2]
                    {
                        let id = merger.log.removed(&merger.holder, &old.span, span);
                        pair.repetitions.insert(name.to_owned(), id);
                    }
                    continue;
                }
                "nullable" if kind == Edited::Type => {
                    let marked = merger.optional(old, new, &literal(span, true), span);
                    let if_null =
                        |side: &Definition| match (side.flag("nullable"), side.get("default")) {
                            (Some(false), Some(default)) => Expression::clone(default),
                            _ => literal(span, Value::NULL),
                        };
                    let mark = |(id, _)| {
                        Mark::Changed { new: if_null(block), old: if_null(was) }.written(id)
                    };
                    let marked = marked.as_ref().and_then(Mark::of).map(mark);
                    merged
                        .arguments
                        .extend(marked.map(|value| (IF_NULL.to_owned(), Rc::new(value))));
                    continue;
                }
                list if LISTS.contains(&list) => {
                    let items = merger.items(was.listed(list), block.listed(list), span);
                    Some(at(span, ExpressionKind::Tuple(items)))
                }
                _ => merger.optional(old, new, &default(), span),
            };
            merged.arguments.extend(marked.map(|value| (argument.clone(), Rc::new(value))));
        }
        merged
    }
}

/// Returns the pair for a module whose old source is not at hand. If its call was edited, any
/// output may differ.
fn of_unseen_version(new: &Rc<Definitions>, versions: Vec<EditId>) -> ModulePair {
    if versions.is_empty() {
        return ModulePair { merged: new.clone(), ..ModulePair::default() };
    }
    let mut merged = Definitions::clone(new);
    let outputs = merged.blocks.iter_mut().filter(|(name, _)| matches!(name, BlockName::Output(_)));
    for value in outputs.filter_map(|(_, output)| output.arguments.get_mut("value")) {
        let mark = |inner, id: &EditId| Mark::Unseen(inner).written(*id);
        *value = Rc::new(versions.iter().fold(Expression::clone(value), mark));
    }
    ModulePair { merged: Rc::new(merged), versions, ..ModulePair::default() }
}
