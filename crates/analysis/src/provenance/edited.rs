//! Evaluates expressions that have marks of edits in them. An edit is then a change like any other:
//! the value carries it and what it was, and it is dropped where it makes no difference.

use std::collections::BTreeSet;

use tfprobe_config::syntax::{Expression, ExpressionKind, Source, Span};
use tfprobe_model::{Type, Value};

use super::construct::{trace_object, trace_tuple};
use super::scope::Scope;
use super::trace::{Origin, Remark, Trace};
use super::traced::Traced;
use super::tracer::{Comparison, EditsMade, ValueTracer};
use crate::source::{EditId, Mark, with_edits};

/// Blames the edits, unless the value would be `was` anyway.
fn blamed(now: Traced, edits: impl IntoIterator<Item = EditId>, was: Traced) -> Traced {
    if was.is_same(&now.earlier()) {
        return now;
    }
    let mut edits = Trace::any(edits.into_iter().map(|id| Origin::Edit(id).into()));
    if was.is_opaque() || now.is_opaque() {
        edits = edits.remark(|| Remark::Doubt("tfprobe cannot evaluate this edit".to_owned()));
    }
    now.compared(edits, was)
}

impl ValueTracer<'_> {
    /// Evaluates an expression that is a mark, or has items that were added or removed. Returns
    /// `None` for any other.
    pub(super) fn edited(&self, expression: &Expression, scope: &Scope) -> Option<Traced> {
        let Comparison { base, made } = self.comparison?;
        base.spend(1);
        Some(match Mark::of(expression) {
            Some((id, Mark::Changed { old, .. })) if !self.is_made(id, scope) => {
                self.in_base(old, scope)?
            }
            Some((id, Mark::Changed { new, old })) if made == EditsMade::Traced => {
                blamed(self.evaluate(new, scope), [id], self.in_base(old, scope)?)
            }
            Some((id, Mark::Unseen(new))) => {
                self.evaluate(new, scope).using(Origin::Edit(id).into())
            }
            Some((_, Mark::Changed { new, .. })) => self.evaluate(new, scope),
            _ => self.with_other_items(expression, scope)?,
        })
    }

    /// Merges those of the values that are maps.
    pub fn merged(&self, maps: impl IntoIterator<Item = Traced>) -> Traced {
        let or_empty = |map: Traced| {
            if map.is_failed() {
                Traced::object([]).compared(map.own_changes(), map.earlier())
            } else {
                map
            }
        };
        let maps = Vec::from_iter(maps.into_iter().map(or_empty));
        self.call("merge", &maps, &Source::new("", "").span(0..0))
    }

    fn is_made(&self, id: EditId, scope: &Scope) -> bool {
        self.comparison.is_some_and(|comparison| match comparison.made {
            EditsMade::Traced => !scope.is_earlier,
            made => made.includes(id),
        })
    }

    fn in_base(&self, old: &Expression, scope: &Scope) -> Option<Traced> {
        let base = self.comparison?.base;
        let values = base.values();
        values.outermost_read.set(usize::MAX);
        let value = values.evaluate(old, &scope.earlier_in(base.instance(&scope.instance)));
        self.outermost_read.update(|read| read.min(values.outermost_read.get()));
        Some(value)
    }

    fn with_other_items(&self, expression: &Expression, scope: &Scope) -> Option<Traced> {
        let comes_or_goes =
            |part| matches!(Mark::of(part), Some((_, Mark::Added(_) | Mark::Removed(_))));
        let slots: Vec<(_, Option<&Expression>)> = match &expression.kind {
            ExpressionKind::Tuple(all) | ExpressionKind::Operation(_, all)
                if all.iter().any(comes_or_goes) =>
            {
                all.iter().map(|item| (item, None)).collect()
            }
            ExpressionKind::Object(all) if all.iter().any(|(key, _)| comes_or_goes(key)) => {
                all.iter().map(|(key, value)| (key, Some(value))).collect()
            }
            _ => return None,
        };
        // The entries of an object lie in these as a key and then a value.
        let mut now = Vec::new();
        let mut was = Vec::new();
        let mut edits = Vec::new();
        for (first, second) in slots {
            let parts = |first| std::iter::once(first).chain(second);
            match Mark::of(first) {
                Some((id, Mark::Added(new))) => {
                    edits.push(id);
                    if self.is_made(id, scope) {
                        now.extend(parts(new).map(|part| self.evaluate(part, scope)));
                    }
                }
                Some((id, Mark::Removed(old))) => {
                    edits.push(id);
                    let old =
                        Vec::from_iter(parts(old).filter_map(|part| self.in_base(part, scope)));
                    if !self.is_made(id, scope) {
                        now.extend_from_slice(&old);
                    }
                    was.extend(old);
                }
                _ => parts(first).map(|part| self.evaluate(part, scope)).for_each(|value| {
                    was.push(value.earlier());
                    now.push(value);
                }),
            }
        }
        let build = |parts: Vec<Traced>| match &expression.kind {
            ExpressionKind::Operation(operator, _) => {
                self.apply(operator, &parts, &expression.span)
            }
            ExpressionKind::Object(_) => {
                let every_other =
                    |from| Vec::from_iter(parts.iter().skip(from).step_by(2).cloned());
                trace_object(&every_other(0), &every_other(1), &expression.span)
            }
            _ => trace_tuple(parts, &expression.span),
        };
        let is_traced = self.comparison?.made == EditsMade::Traced && !scope.is_earlier;
        Some(if is_traced { blamed(build(now), edits, build(was)) } else { build(now) })
    }

    /// Returns a variable's value under its type, if that type was edited.
    pub(super) fn under_edited_type(&self, value: &Traced, written: &Expression) -> Option<Traced> {
        let made = self.comparison?.made;
        let edits = Vec::from_iter(Mark::all_in(written).into_iter().map(|(id, _)| id));
        edits.first()?;
        let now = self.constrained(value.clone(), &with_edits(written, &|id| made.includes(id))?);
        if made != EditsMade::Traced {
            return Some(now);
        }
        let was = self.constrained(value.earlier(), &with_edits(written, &|_| false)?);
        Some(blamed(now, edits, was))
    }

    /// Compares what a function that reads files gives now with what it gives in the base.
    pub(super) fn with_file_edits(
        &self,
        now: Traced,
        (name, operands, span): (&str, &[Traced], &Span),
        scope: &Scope,
    ) -> Traced {
        let Some(Comparison { base, made }) = self.comparison else { return now };
        let earlier = Vec::from_iter(operands.iter().map(Traced::earlier));
        let Some(path) = earlier.first().and_then(Traced::to_text) else { return now };
        // What the user has edited is the call that fetched the file.
        if scope.instance.fetched.is_some() && path.starts_with(".terraform/") {
            return now;
        }
        let in_base = scope.earlier_in(base.instance(&scope.instance));
        let was = base.values().read_file(name, &earlier, span, &in_base);
        if was.is_same(&now.earlier()) {
            return now;
        }
        if operands[0].to_text().as_ref() != Some(&path) {
            return now.compared(operands[0].all_changes(), was);
        }
        if name != "fileset" {
            let id = base.file_edit(&path, None);
            return match made {
                EditsMade::Traced if !scope.is_earlier => blamed(now, [id], was),
                _ if self.is_made(id, scope) => now,
                _ => was,
            };
        }
        let members = |set: &Traced| {
            BTreeSet::from_iter(
                set.items().into_iter().flatten().filter_map(|member| member.to_text()),
            )
        };
        let old = members(&was);
        let new = members(&now.earlier());
        let edit = |member: &String| base.file_edit(&format!("{path}/{member}"), Some(member));
        if made == EditsMade::Traced && !scope.is_earlier {
            return blamed(now, old.symmetric_difference(&new).map(edit), was);
        }
        base.spend(old.len() + new.len());
        let is_there = |member: &&String| match (old.contains(*member), new.contains(*member)) {
            (true, true) => true,
            (_, is_new) => is_new == self.is_made(edit(member), scope),
        };
        let there = old.union(&new).filter(is_there).map(|member| Value::from(member.as_str()));
        Traced::from(&Value::set(Type::String, there))
    }
}
