//! Writes the line of one node, and what stands under it.

use std::collections::{BTreeSet, HashSet};
use std::convert::identity;

use console::Style;
use tfprobe_model::ActionSummary;
use tfprobe_results::{Explained, Note};
use tfprobe_system::progress::plural;

use super::folding::Gap;
use super::labels::without_keys;
use super::printer::{Paint, Printer};
use super::tree::Node;
use super::wording::{argument_of, describe};
use super::{Layout, MAX_LISTED};

pub(super) fn mark(is_uncertain: bool) -> (Paint, &'static str) {
    (Style::magenta, if is_uncertain { "UNCERTAIN" } else { "" })
}

/// The attributes that force the replacement and at which none of its chains ends.
pub(super) fn also_forced_by(change: &Explained) -> Vec<&str> {
    let ends = change.chains.iter().filter_map(|it| it.backwards().next()?.attribute.as_deref());
    let named = BTreeSet::from_iter(ends.map(argument_of));
    let forced_by = change.forced_by.iter().map(String::as_str);
    forced_by.filter(|path| !named.contains(argument_of(path))).collect()
}

/// Writes the lines of single nodes, and remembers what it has said.
pub(super) struct Lines<'a> {
    pub printer: Printer,
    layout: Layout<'a>,
    also_forced_by: &'a [Vec<&'a str>],
    /// The notes of this entry, without their keys. The short view gives each once.
    pub notes: HashSet<String>,
    /// A remedy is given once, however many hops it fits.
    remedies: HashSet<String>,
}

impl<'a> Lines<'a> {
    pub fn new(layout: Layout<'a>, also_forced_by: &'a [Vec<&'a str>]) -> Self {
        let (notes, remedies) = Default::default();
        Self { printer: Printer::new(layout), layout, also_forced_by, notes, remedies }
    }

    pub fn text(&mut self, indent: &str, paint: Paint, text: &str) {
        self.printer.line(indent, &format!("{indent}  "), &[(paint, text)]);
    }

    pub fn notes<'n>(&mut self, indent: &str, notes: impl IntoIterator<Item = &'n Note>) {
        let mut given = 0;
        for Note { text, remedy } in notes {
            if self.layout.is_full || given < MAX_LISTED && self.notes.insert(without_keys(text)) {
                given += 1;
                self.text(indent, Style::dim, &format!("note: {text}"));
                if let Some(remedy) =
                    remedy.as_ref().filter(|it| self.remedies.insert((*it).clone()))
                {
                    self.text(indent, Style::green, &format!("remedy: {remedy}"));
                }
            }
        }
    }

    /// `inherited` are the notes of the folded hops before it.
    pub fn node(&mut self, [first, rest]: [&str; 2], node: &Node, gap: Gap, inherited: &[&Note]) {
        let hop = node.hop();
        let destroys = matches!(hop.action, Some(ActionSummary::Replace | ActionSummary::Delete));
        let action = hop.action.map(|action| format!("[{action}]")).unwrap_or_default();
        let has_place = self.layout.is_full || hop.cause.is_some() || !self.layout.is_vendored(hop);
        let forced_by = node.victims.iter().flat_map(|victim| &self.also_forced_by[*victim]);
        let forced_by = Vec::from_iter(BTreeSet::from_iter(forced_by.copied()));
        let forced_by = match forced_by.len() {
            0 => String::new(),
            all if all > MAX_LISTED && !self.layout.is_full => {
                let first = forced_by[..MAX_LISTED].join(", ");
                format!("also forced by {first} and {} more", all - MAX_LISTED)
            }
            _ => format!("also forced by {}", forced_by.join(", ")),
        };
        let folded = (gap.hops > 0).then(|| format!("after {}", plural(gap.hops, "folded hop")));
        let pieces: [(Paint, &str); 7] = [
            (if hop.action.is_some() { Style::bold } else { identity }, &node.label()),
            (if destroys { Style::red } else { Style::yellow }, &action),
            (identity, &describe(&node.hops)),
            (Style::dim, hop.place.as_deref().filter(|_| has_place).unwrap_or_default()),
            (identity, &forced_by),
            (Style::dim, folded.as_deref().unwrap_or_default()),
            mark(hop.uncertain || gap.is_uncertain),
        ];
        self.printer.line(first, &format!("{rest}    "), &pieces);

        let indent = format!("{rest}  ");
        let is_alike = node.hops.iter().all(|it| it.difference == hop.difference);
        for line in hop.difference.iter().flat_map(|it| it.lines()) {
            self.text(&indent, identity, &if is_alike { line } else { format!("for one, {line}") });
        }
        let is_in_heading =
            |origin: &String| hop.root_cause.iter().all(|cause| cause.contains(origin));
        if self.layout.is_full && !hop.origins.iter().all(is_in_heading) {
            self.text(&indent, Style::dim, &format!("candidates: {}", hop.origins.join(", ")));
        }
        let own = node.hops.iter().flat_map(|hop| &hop.notes);
        self.notes(&indent, own.chain(inherited.iter().copied()));
    }
}
