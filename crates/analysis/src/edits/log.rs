//! The differences that were found between the base and the planned source, by number.

use std::collections::HashMap;
use std::sync::Arc;

use tfprobe_config::syntax::{Expression, Source, Span};
use tfprobe_config::tree::BlockName;

use super::wording::{self, LineMaps};
use crate::chain::{Edit, EditAction, Edited};
use crate::source::EditId;

/// An item is known by at most this many of the strings in it.
const MAX_WORDS: usize = 8;

pub enum LogEntry {
    Edit(Edit),
    /// A root variable whose value does not come from a tracked file.
    Variable(BlockName),
}

/// What holds an edit.
#[derive(Clone)]
pub struct Holder {
    pub kind: Edited,
    pub subject: String,
    pub is_secret: bool,
    /// The edit that stands for all within this holder, such as that to a module's `source`.
    pub stands_for_all: Option<EditId>,
}

#[derive(Default)]
pub struct Log {
    all: Vec<(LogEntry, bool)>,
    /// The edits that have each string in their old or new text.
    by_word: HashMap<String, Vec<EditId>>,
    lines: LineMaps,
}

impl Holder {
    pub fn new(kind: Edited, subject: impl ToString) -> Self {
        Self { kind, subject: subject.to_string(), is_secret: false, stands_for_all: None }
    }

    pub fn edit(&self, action: EditAction, place: String, [old, new]: [Option<String>; 2]) -> Edit {
        let kind = self.kind;
        let subject = self.subject.clone();
        Edit {
            place,
            kind,
            action,
            subject,
            is_item: false,
            old,
            new,
            old_place: None,
            uncertain: false,
        }
    }
}

impl Log {
    pub fn get(&self, id: EditId) -> &LogEntry {
        &self.all[id].0
    }

    /// Whether the edit was made in something that is declared sensitive.
    pub fn is_secret(&self, id: EditId) -> bool {
        self.all[id].1
    }

    pub fn with_word(&self, word: &str) -> &[EditId] {
        self.by_word.get(word).map_or(&[], Vec::as_slice)
    }

    pub fn variable(&mut self, name: &str) -> EditId {
        self.all.push((LogEntry::Variable(BlockName::Variable(name.to_owned())), false));
        self.all.len() - 1
    }

    pub fn add(&mut self, holder: &Holder, edit: Edit) -> EditId {
        holder.stands_for_all.unwrap_or_else(|| {
            self.all.push((LogEntry::Edit(edit), holder.is_secret));
            self.all.len() - 1
        })
    }

    /// Says that the edit adds or removes one item of what holds it.
    pub fn mark_as_item(&mut self, holder: &Holder, id: EditId) {
        if let (LogEntry::Edit(edit), None) = (&mut self.all[id].0, holder.stands_for_all) {
            edit.is_item = true;
        }
    }

    pub fn add_word(&mut self, id: EditId, word: &str) {
        let edits = self.by_word.entry(word.to_owned()).or_default();
        edits.extend((edits.last() != Some(&id)).then_some(id));
    }

    pub fn add_words(&mut self, id: EditId, expression: &Expression) {
        let mut pending = vec![expression];
        let mut left = MAX_WORDS;
        while let Some(next) = pending.pop()
            && left > 0
        {
            if let Some(word) = next.as_literal().and_then(|value| value.as_str()) {
                self.add_word(id, word);
                left -= 1;
            }
            pending.extend(next.children().into_iter().rev());
        }
    }

    pub fn changed(&mut self, holder: &Holder, old: &Expression, new: &Expression) -> EditId {
        let place =
            wording::place(&new.span, wording::first_line_that_differs(&old.span, &new.span));
        let id =
            self.add(holder, holder.edit(EditAction::Changed, place, wording::texts_of(old, new)));
        [old, new].into_iter().for_each(|side| self.add_words(id, side));
        id
    }

    pub fn added(&mut self, holder: &Holder, new: &Span) -> EditId {
        let place = wording::place(new, new.line());
        let text = wording::on_one_line(new.text());
        self.add(holder, holder.edit(EditAction::Added, place, [None, text]))
    }

    /// Logs the removal of the text at `old`. `within` is the span that held that text, in the new
    /// source.
    pub fn removed(&mut self, holder: &Holder, old: &Span, within: &Span) -> EditId {
        let line = if old.source.name() == within.source.name() {
            self.lines.line_in(&within.source, old)
        } else {
            0
        };
        let last = within.source.span(within.range.end..within.range.end).line();
        let is_within = (within.line()..=last).contains(&line);
        let place = wording::place(within, if is_within { line } else { within.line() });
        self.removed_at(holder, old, place, wording::on_one_line(old.text()))
    }

    /// Logs the removal of the text at `old` from a file. `file` is the new version of that file,
    /// if there is one.
    pub fn removed_from(
        &mut self,
        holder: &Holder,
        old: &Span,
        file: Option<&Arc<Source>>,
        text: Option<String>,
    ) -> EditId {
        let line = file.map(|file| self.lines.line_in(file, old));
        let place = line.map_or(old.source.name().to_owned(), |line| wording::place(old, line));
        self.removed_at(holder, old, place, text)
    }

    fn removed_at(
        &mut self,
        holder: &Holder,
        old: &Span,
        place: String,
        text: Option<String>,
    ) -> EditId {
        let edit = holder.edit(EditAction::Removed, place, [text, None]);
        self.add(holder, Edit { old_place: Some(wording::place(old, old.line())), ..edit })
    }
}
