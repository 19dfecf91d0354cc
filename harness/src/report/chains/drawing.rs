//! Writes each entry as a heading and a tree, and then the notes on single objects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::convert::identity;

use console::Style;
use tfprobe_results::Note;
use tfprobe_system::progress::plural;

use super::entries::{ChangeId, Entries, Entry};
use super::folding::{Below, Folded, Gap, choose};
use super::hazards::{write_absences, write_hazards};
use super::labels::{listed, without_keys};
use super::lines::{Lines, also_forced_by, mark};
use super::printer::{Paint, Printer};
use super::tree::{Node, tree};
use super::wording::counts;
use super::{Drawn, Layout, MAX_LISTED};

const MAX_INDENT: usize = 24;
/// The width for which lists are cut when lines are not wrapped.
const USUAL_WIDTH: usize = 100;

/// One entry's tree, ready to be written.
struct Picture<'a> {
    nodes: Vec<Node<'a>>,
    is_shown: Vec<bool>,
    folded: Folded,
}

impl Picture<'_> {
    /// Returns the notes that give a remedy or a doubt, from the folded hops before a node.
    fn inherited_notes(&self, at: usize) -> Vec<&Note> {
        let before = std::iter::successors(self.nodes[at].parent, |at| self.nodes[*at].parent);
        let hops = before.take_while(|at| !self.is_shown[*at]).map(|at| self.nodes[at].hop());
        hops.flat_map(|hop| hop.notes.iter().filter(|it| hop.uncertain || it.remedy.is_some()))
            .collect()
    }
}

pub(super) struct Drawing<'a> {
    entries: &'a Entries<'a>,
    layout: Layout<'a>,

    also_forced_by: Vec<Vec<&'a str>>,
}

impl<'a> Drawing<'a> {
    pub fn new(entries: &'a Entries<'a>, layout: Layout<'a>) -> Self {
        let also_forced_by = entries.changes.iter().map(also_forced_by).collect();
        Self { entries, layout, also_forced_by }
    }

    pub fn finish(self) -> Drawn {
        let mut lines = Lines::new(self.layout, &self.also_forced_by);
        let (mut earlier, mut is_folded) = (HashSet::new(), false);
        for entry in &self.entries.all {
            let nodes = tree(self.entries, entry, !self.layout.is_full, &mut earlier);
            let mut trial = Lines::new(self.layout, &self.also_forced_by);
            let is_shown = choose(&nodes, self.layout, |node| {
                trial.node(["  ├─→ ", "  │ "], node, Gap::default(), &[]);
                std::mem::take(&mut trial.printer.out).lines().count()
            });
            let is_short = |(node, is_shown): (&Node, &bool)| {
                node.hops.len() > 1 || !is_shown && !node.is_repeat
            };
            is_folded |= nodes.iter().zip(&is_shown).any(is_short);
            let picture = Picture { folded: Folded::of(&nodes, &is_shown), nodes, is_shown };

            lines.notes.clear();
            is_folded |= self.headings(&mut lines.printer, entry);
            let top = &picture.folded.below[&None];
            top.children.iter().for_each(|at| self.branch(&mut lines, &picture, *at, "  ● ", "  "));
            self.pointer(&mut lines.printer, &picture, top, ["  ● ", "    "]);
            self.remainder(&mut lines.printer, &picture.folded, entry);
            lines.printer.blank_line();
        }
        is_folded |= self.object_notes(&mut lines);
        is_folded |= write_absences(&mut lines.printer, self.entries.changes, self.layout);
        is_folded |= write_hazards(&mut lines.printer, self.entries.changes, self.layout);
        Drawn { text: lines.printer.out, is_folded }
    }

    fn counts<'v>(&self, victims: impl IntoIterator<Item = &'v ChangeId>) -> String {
        counts(victims.into_iter().map(|victim| self.entries.changes[*victim].action))
    }

    /// The victims' names, cut to about this number of rows.
    fn listed<'v>(&self, victims: impl IntoIterator<Item = &'v ChangeId>, rows: usize) -> String {
        let addresses = victims.into_iter().map(|victim| &self.entries.changes[*victim].address);
        let width = self.layout.width.unwrap_or(USUAL_WIDTH).min(2 * USUAL_WIDTH);
        listed(addresses, (rows * width * 4 / 5).saturating_sub(width / 3))
    }

    /// Returns whether it left some out.
    fn headings(&self, printer: &mut Printer, entry: &Entry) -> bool {
        let all = entry.headings.len();
        let shown = if self.layout.is_full || all <= MAX_LISTED + 1 { all } else { MAX_LISTED };
        let is_counted = self.entries.all.len() > 1 && entry.victims.len() > 1;
        let mut count = is_counted.then(|| format!("({})", self.counts(entry.victims.keys())));
        for heading in &entry.headings[..shown] {
            let count = count.take().unwrap_or_default();
            let pieces: [(Paint, &str); 3] = [
                (Style::underlined, &heading.text),
                mark(heading.is_uncertain),
                (identity, &count),
            ];
            printer.line("", "    ", &pieces);
        }
        if shown < all {
            let is_uncertain = entry.headings[shown..].iter().any(|it| it.is_uncertain);
            let more = format!("and {} more edits", all - shown);
            printer.line("", "    ", &[(identity, &more), mark(is_uncertain)]);
        }
        shown < all
    }

    /// Whether a line has to say where the chains go on, because that is printed elsewhere.
    fn needs_pointer(&self, below: &Below) -> bool {
        !below.repeated.is_empty()
            || !below.joins.is_empty() && (self.layout.is_full || below.children.is_empty())
    }

    fn pointer(&self, printer: &mut Printer, picture: &Picture, below: &Below, indents: [&str; 2]) {
        let text = match below.joins.first() {
            _ if !self.needs_pointer(below) => return,
            Some(first) if below.repeated.is_empty() => {
                let more = match below.joins.len() - 1 {
                    0 => String::new(),
                    more => format!(" and {more} more"),
                };
                format!("joins the chain to {}{more}", picture.nodes[*first].label())
            }
            _ => format!("as above, to {}", self.listed(&below.repeated, 1)),
        };
        let pieces = [(Style::dim as Paint, &*text), mark(below.repeats_uncertain_hop)];
        printer.line(indents[0], &format!("{}  ", indents[1]), &pieces);
    }

    /// Writes a node and all below it. An only child is not indented further than its parent. Once the
    /// indent is deep, nor is the largest child, so that a long cascade stays within the width.
    fn branch(
        &self,
        lines: &mut Lines,
        picture: &Picture,
        mut at: usize,
        first: &str,
        indent: &str,
    ) {
        let max_indent = self.layout.width.map_or(MAX_INDENT, |it| MAX_INDENT.min(it / 5));
        let mut lead = first.to_owned();
        loop {
            let (node, below) = (&picture.nodes[at], &picture.folded.below[&Some(at)]);
            let (children, has_pointer) = (&below.children, self.needs_pointer(below));
            let rest = if children.is_empty() && !has_pointer { " " } else { "│" };
            let rest = format!("{indent}{rest}");
            lines.node([&lead, &rest], node, picture.folded.gaps[at], &picture.inherited_notes(at));

            let is_far_right = indent.chars().count() > max_indent;
            let largest =
                children.iter().min_by_key(|child| Reverse(picture.folded.sizes[**child]));
            let main = largest.filter(|_| children.len() == 1 || is_far_right);
            let arrow = if children.is_empty() { ["→ ", "  "] } else { ["├─→ ", "│ "] };
            let [first, rest] = arrow.map(|arrow| format!("{indent}{arrow}"));
            self.pointer(&mut lines.printer, picture, below, [&first, &rest]);
            let sides = Vec::from_iter(children.iter().filter(|child| Some(*child) != main));
            for (position, side) in sides.iter().enumerate() {
                let is_last = main.is_none() && position + 1 == sides.len();
                let arrow = if is_last { ["└─→ ", "  "] } else { ["├─→ ", "│ "] };
                let [first, rest] = arrow.map(|arrow| format!("{indent}{arrow}"));
                self.branch(lines, picture, **side, &first, &rest);
            }
            let Some(main) = main else { return };
            if !sides.is_empty() {
                let from = format!("also from {}:", node.label());
                lines.text(&format!("{indent}┆ "), identity, &from);
            }
            (at, lead) = (*main, format!("{indent}→ "));
        }
    }

    /// The victims and the doubts for which the tree had no room.
    fn remainder(&self, printer: &mut Printer, folded: &Folded, entry: &Entry) {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for victim in &folded.unnamed {
            let kind = (Reverse(self.entries.changes[*victim].action), entry.victims[victim]);
            kinds.entry(kind).or_default().push(*victim);
        }
        for ((_, is_uncertain), victims) in &kinds {
            let list = self.listed(victims, (MAX_LISTED / kinds.len()).max(1));
            let text = format!("and {}: {list}", self.counts(victims));
            printer.line("  … ", "    ", &[(identity, &text), mark(*is_uncertain)]);
        }
        if folded.unmarked > 0 {
            let text = format!("and {}", plural(folded.unmarked, "folded hop"));
            printer.line("  … ", "    ", &[(Style::dim, &text), mark(true)]);
        }
    }

    /// The notes that belong to an object and to none of its chains. Returns whether it left some out.
    fn object_notes(&self, lines: &mut Lines) -> bool {
        let mut groups = BTreeMap::<_, (Vec<ChangeId>, Vec<Note>)>::new();
        for (id, change) in self.entries.changes.iter().enumerate() {
            let mut notes = change.notes.clone();
            if let Some(setter) = change.order.as_ref().and_then(|order| order.backwards().last()) {
                let (setter, place) =
                    (&setter.address, setter.place.as_deref().unwrap_or_default());
                notes.push(Note::from(format!(
                    "the new object is made first, because {setter} has create_before_destroy \
                     ({place}) and depends on it"
                )));
            }
            if !notes.is_empty() || change.chains.is_empty() {
                let texts = Vec::from_iter(notes.iter().map(|note| without_keys(&note.text)));
                let alone = self.layout.is_full.then_some(id);
                let key = (alone, !change.chains.is_empty(), change.action, texts);
                groups.entry(key).or_insert((Vec::new(), notes)).0.push(id);
            }
        }
        let mut left_out = 0;
        for (position, ((_, has_chains, action, _), (ids, notes))) in groups.iter().enumerate() {
            if *has_chains && !self.layout.is_full && position >= MAX_LISTED {
                left_out += ids.len();
                continue;
            }
            let pieces: [(Paint, &str); 2] =
                [(Style::bold, &self.listed(ids, 1)), (Style::bold, &format!("[{action}]"))];
            lines.printer.line("", "    ", &pieces);
            lines.notes.clear();
            lines.notes("  ", notes);
            lines.printer.blank_line();
        }
        if left_out > 0 {
            lines.text(
                "",
                Style::dim,
                &format!("… and notes on {}", plural(left_out, "more object")),
            );
            lines.printer.blank_line();
        }
        left_out > 0 || groups.values().any(|(ids, _)| ids.len() > 1)
    }
}
