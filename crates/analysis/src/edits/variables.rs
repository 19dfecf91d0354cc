//! Where each root variable gets its value, now and in the base. A plan holds the value and not
//! its source, so a file counts only if it gives the value that the plan has.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tfprobe_config::VariableFile;
use tfprobe_config::eval::{Environment, TypeConstraint, evaluate};
use tfprobe_config::syntax::{Expression, Source, Span};
use tfprobe_config::tree::{BlockName, Definition, Definitions, at};
use tfprobe_model::plan::Plan;
use tfprobe_model::{Value, names_a_secret};

use super::expressions::{Merger, literal};
use super::inputs::{Base, GivenVariables, VariableFileUse, VariableTexts};
use super::log::{Holder, Log};
use super::wording;
use crate::chain::Edited;
use crate::source::{EditId, GIVEN, Mark};

#[derive(Default)]
struct Side {
    source: Option<Arc<Source>>,
    values: BTreeMap<String, Expression>,
}

struct File {
    used: VariableFileUse,
    old: Side,
    new: Side,
    /// The variables to which the file now gives the plan's value. It gives another value to the
    /// `others`.
    matching: Vec<String>,
    others: Vec<String>,
}

fn read(name: &str, text: Option<&String>) -> Side {
    let Some(file) = text.and_then(|text| VariableFile::parse(name, text).ok()) else {
        return Side::default();
    };
    let written = file.assignments.into_values().map(|assignment| assignment.written);
    let values = written.map(|written| (written.name, at(&written.span, written.value.kind)));
    Side { values: values.collect(), source: Some(file.source) }
}

struct Planned<'a> {
    plan: &'a Plan,
    root: &'a Definitions,
    environment: Environment,
}

impl Planned<'_> {
    /// Whether the expression is the variable's value in the plan. `None` if it has none there.
    fn has(&self, name: &str, expression: &Expression) -> Option<bool> {
        let planned = self.plan.variables.get(name)?;
        let written = self.root.variable(name)?.get("type");
        let wanted =
            written.and_then(|written| TypeConstraint::parse(written, &self.environment).ok());
        let converted = |value: &Value| wanted.clone().unwrap_or_default().convert(value).ok();
        let value = evaluate(expression, &BTreeMap::<String, Value>::new(), &self.environment).ok();
        let both = value.as_ref().and_then(converted).zip(converted(planned));
        Some(both.is_some_and(|(given, planned)| given.has_same_content(&planned)))
    }
}

/// Gives each root variable of both trees the expression that it gets its value from. Returns the
/// edits in files of which it is not sure that the plan used them.
pub fn bind(
    base: &Base,
    plan: &Plan,
    [old, merged]: [&mut Definitions; 2],
    new: &Definitions,
    log: &mut Log,
) -> Vec<EditId> {
    let planned = Planned { plan, root: new, environment: Environment::new(plan.engine()) };
    let file = |texts: &VariableTexts| {
        let [old, new] = [&texts.old, &texts.new].map(|text| read(&texts.name, text.as_ref()));
        let with = |wanted| {
            let all =
                new.values.iter().filter(|(name, value)| planned.has(name, value) == Some(wanted));
            all.map(|(name, _)| name.clone()).collect()
        };
        File { used: texts.used, matching: with(true), others: with(false), old, new }
    };
    let mut files = Vec::from_iter(base.variable_files.iter().map(file));
    files.sort_by_key(|file| file.used);
    // A file of which nothing matches says nothing about this plan.
    let is_used = |file: &&File| {
        file.used != VariableFileUse::Possible
            || file.others.is_empty()
                && file.new.source.is_some()
                && (!file.matching.is_empty() || file.new.values.is_empty())
    };
    let used = Vec::from_iter(files.iter().filter(is_used));

    let mut unsure = Vec::new();
    for (name, block) in new.variables() {
        let block_name = &BlockName::Variable(name.to_owned());
        let (Some(value), Some(span), Some(was), Some(marked)) = (
            plan.variables.get(name),
            &block.span,
            old.blocks.get_mut(block_name),
            merged.blocks.get_mut(block_name),
        ) else {
            continue;
        };
        let mut variable = Variable { name, value, span, was, block, marked, log };
        let mut sources = used.clone();
        let is_explained = variable
            .source(&sources, |file| &file.new)
            .or(block.get("default").map(|default| &**default));
        let is_explained =
            is_explained.is_some_and(|source| planned.has(name, source) == Some(true));
        // Some of a file's values may have been overridden, by another file or by `-var`.
        let partly =
            files.iter().filter(|file| file.matching.iter().any(|matched| matched == name));
        let partly =
            if is_explained { None } else { partly.max_by_key(|file| file.matching.len()) };
        sources.extend(partly);
        let Some(expression) =
            variable.bind(&sources, base.given, is_explained || partly.is_some())
        else {
            continue;
        };
        let is_overridden = |name: &String| used.iter().any(|file| file.matching.contains(name));
        let rivals = used.iter().filter(|file| {
            file.used == VariableFileUse::Possible
                && (file.new.values.contains_key(name) || file.old.values.contains_key(name))
        });
        if partly.is_some_and(|file| !file.others.iter().all(is_overridden)) || rivals.count() > 1 {
            unsure.extend(Mark::all_in(&expression).into_iter().map(|(id, _)| id));
        }
    }
    // A variable that only the base has is still read by the expressions that were edited.
    for (name, was) in old.blocks.iter_mut().filter(|(name, _)| !new.blocks.contains_key(*name)) {
        let (BlockName::Variable(name), Some(span)) = (name, was.span.clone()) else { continue };
        let in_file = used.iter().rev().find_map(|file| file.old.values.get(name)).cloned();
        let given = base.given.old.get(name).map(|value| literal(&span, value.clone())).or(in_file);
        was.arguments.extend(given.map(|value| (GIVEN.to_owned(), Rc::new(value))));
    }
    unsure
}

struct Variable<'a> {
    name: &'a str,
    value: &'a Value,
    span: &'a Span,
    was: &'a mut Definition,
    block: &'a Definition,
    marked: &'a mut Definition,
    log: &'a mut Log,
}

impl Variable<'_> {
    /// Returns the variable's expression in the last of the files that sets it.
    fn source<'f>(&self, files: &[&'f File], side: fn(&File) -> &Side) -> Option<&'f Expression> {
        files.iter().rev().find_map(|file| side(file).values.get(self.name))
    }

    fn bind(
        &mut self,
        files: &[&File],
        given: &GivenVariables,
        is_from_source: bool,
    ) -> Option<Rc<Expression>> {
        let old_file = self.source(files, |file| &file.old);
        let new_file = self.source(files, |file| &file.new);
        let old_given = given.old.get(self.name).map(|value| literal(self.span, value.clone()));
        let old_default = self.was.get("default").cloned();
        let old = old_given.as_ref().or(old_file).or(old_default.as_deref()).cloned();
        let planned = literal(self.span, self.value.clone());
        let is_given = old_given.is_some() || given.new.contains_key(self.name);
        let (Some(old), true) = (old, is_given || is_from_source) else {
            let unseen = Mark::Unseen(planned).written(self.log.variable(self.name));
            self.marked.arguments.insert(GIVEN.to_owned(), Rc::new(unseen));
            return None;
        };
        let is_secret = self.was.is_declared_secret()
            || self.block.is_declared_secret()
            || names_a_secret(self.name);
        let holder = Holder {
            is_secret,
            ..Holder::new(Edited::VariableFile, BlockName::Variable(self.name.to_owned()))
        };
        let changed =
            |new: &Expression, id| Mark::Changed { new: new.clone(), old: old.clone() }.written(id);
        let merged = match (old_file, new_file) {
            _ if is_given => changed(&planned, self.log.variable(self.name)),
            (None, None) => Expression::clone(self.marked.get("default")?),
            (None, Some(new)) => changed(new, self.log.added(&holder, &new.span)),
            (Some(_), new) => {
                let sets = |side: &Side| side.values.contains_key(self.name);
                let was_in = files.iter().rfind(|file| sets(&file.old))?;
                let is_in = files.iter().rfind(|file| sets(&file.new));
                // The variable's line is gone, so the default or an overridden file takes over.
                if !sets(&was_in.new) && is_in.is_none_or(|file| sets(&file.old)) {
                    let file = was_in.new.source.as_ref();
                    let text = wording::on_one_line(old.span.text());
                    let id = self.log.removed_from(&holder, &old.span, file, text);
                    changed(new.or(self.marked.get("default").map(|default| &**default))?, id)
                } else {
                    let new_names = &BTreeMap::new();
                    Merger { log: self.log, holder, new_names, other_folder: None }
                        .merge(&old, new?)
                }
            }
        };
        let merged = Rc::new(merged);
        self.was.arguments.insert(GIVEN.to_owned(), Rc::new(old));
        self.marked.arguments.insert(GIVEN.to_owned(), merged.clone());
        Some(merged)
    }
}
