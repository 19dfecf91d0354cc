//! Chains as a tree that is grouped by root cause.

use std::collections::{BTreeMap, HashMap, HashSet};

use console::Style;
use tfprobe_model::ActionSummary;

use super::terminal::plain;
use crate::results::{Cause, Effect, Explained, Hop, Note};

const MAX_INDENT: usize = 24;

pub(super) struct Branch<'a> {
    pub hop: &'a Hop,
    children: Vec<usize>,
    size: usize,
}

/// The chains with their common beginnings merged.
pub(super) struct Tree<'a> {
    pub branches: Vec<Branch<'a>>,
    pub roots: Vec<usize>,
}

impl<'a> Tree<'a> {
    pub fn of(changes: &'a [Explained]) -> Self {
        let mut tree = Self { branches: Vec::new(), roots: Vec::new() };
        let (mut by_link, mut by_content) = (HashMap::new(), HashMap::new());
        let mut parents = Vec::new();
        for chain in changes.iter().flat_map(|change| &change.chains) {
            // Chains share their links, so only the end of each is new.
            let mut parent = None;
            let is_new = |hop: &&Hop| {
                parent = by_link.get(&std::ptr::from_ref(*hop)).copied();
                parent.is_none()
            };
            let new: Vec<_> = chain.backwards().take_while(is_new).collect();
            for hop in new.into_iter().rev() {
                let at = *by_content.entry((parent, hop)).or_insert_with(|| {
                    tree.branches.push(Branch { hop, children: Vec::new(), size: 1 });
                    parents.push(parent);
                    parents.len() - 1
                });
                by_link.insert(std::ptr::from_ref(hop), at);
                parent = Some(at);
            }
        }
        for (at, parent) in parents.iter().enumerate().rev() {
            let Some(parent) = *parent else {
                tree.roots.push(at);
                continue;
            };
            tree.branches[parent].size += tree.branches[at].size;
            tree.branches[parent].children.push(at);
        }
        tree.roots.reverse();
        tree
    }
}

pub(super) fn heading(root: &Hop) -> String {
    if let Some(shared) = &root.root_cause {
        return shared.clone();
    }
    let what = match root.cause.unwrap_or(Cause::Untraced) {
        Cause::ChangedArgument | Cause::ShiftedKey | Cause::NewKey | Cause::RemovedKey
            if !root.origins.is_empty() =>
        {
            return match &root.origins[..] {
                [only] => format!("{only} changed, or what uses it was edited"),
                all => format!("One of {} changed, or what uses them was edited", all.join(", ")),
            };
        }
        Cause::Tainted => "is tainted",
        Cause::ReplaceFlag => "was named in -replace",
        Cause::Drift => "changed outside the engine",
        Cause::ChangedArgument => "has a changed argument",
        Cause::ChangedRead => "reads another value",
        Cause::NewBlock => "is new",
        Cause::NewKey => "is a new key",
        Cause::ShiftedKey => "gets another index's value",
        Cause::RemovedKey => "is a key that is gone",
        Cause::RemovedBlock => "was removed",
        Cause::Enabled => "is switched on",
        Cause::Disabled => "is switched off",
        Cause::Imported => "is imported with other values than its block has",
        Cause::ProviderUpgrade => "is read another way by its provider",
        Cause::BlockedMove => "could not be moved",
        Cause::InvalidRepetition => "has a count or for_each that the engine refuses",
        Cause::AlwaysUnknown => "is unknown in every plan",
        Cause::Deposed => "is deposed",
        Cause::DestroyPlan => return "The plan destroys everything".to_owned(),
        Cause::CreateBeforeDestroy => "has create_before_destroy",
        Cause::Untraced => "has no cause that can be traced",
    };
    format!("{} {what}", root.address)
}

/// Such as `force_value is unknown until apply (takes id)`.
fn describe(hop: &Hop) -> String {
    let attribute = hop.attribute.as_deref().unwrap_or_default();
    let state = match (&hop.values, hop.effect, hop.cause) {
        (Some([old, new]), _, Some(Cause::Drift)) => format!("drifted from {old} to {new}"),
        (None, _, Some(Cause::Drift)) if !attribute.is_empty() => "drifted".to_owned(),
        (Some([old, new]), ..) => format!("changes: {old} → {new}"),
        (_, _, Some(Cause::NewKey)) if !attribute.is_empty() => "gains this key".to_owned(),
        (_, _, Some(Cause::RemovedKey)) if !attribute.is_empty() => "loses this key".to_owned(),
        (_, Some(Effect::Unknown), _) if attribute == "depends_on" => "defers the read".to_owned(),
        (_, Some(Effect::Unknown), _) => "is only unknown".to_owned(),
        (_, Some(Effect::Changed), _) => "changes".to_owned(),
        _ if attribute.ends_with("triggered_by") => "fires".to_owned(),
        _ => String::new(),
    };
    let reads = hop.reads.as_ref().map(|reads| format!("(via {reads})")).unwrap_or_default();
    let words = [attribute, &state, &reads];
    words.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
}

type Paint = fn(Style) -> Style;

struct Printer {
    out: String,
    style: Style,
    /// A remedy is given once, however many hops it fits.
    remedies: HashSet<String>,
}

impl Printer {
    fn line(&mut self, indent: &str, text: &str) {
        self.out += format!("{indent}{text}").trim_end();
        self.out.push('\n');
    }

    fn paint(&self, style: Paint, text: &str) -> String {
        style(self.style.clone()).apply_to(plain(text).replace('\n', " ")).to_string()
    }

    fn notes(&mut self, indent: &str, notes: &[Note]) {
        for Note { text, remedy } in notes {
            self.line(indent, &self.paint(Style::dim, &format!("note: {text}")));
            if let Some(remedy) = remedy.as_ref().filter(|it| self.remedies.insert(it.to_string()))
            {
                self.line(indent, &self.paint(Style::green, &format!("remedy: {remedy}")));
            }
        }
    }

    fn hop(&mut self, first: &str, rest: &str, hop: &Hop) {
        let destroys = matches!(hop.action, Some(ActionSummary::Replace | ActionSummary::Delete));
        let action = hop.action.map(|action| format!("[{action}]")).unwrap_or_default();
        let parts: [(Paint, &str); 5] = [
            (if hop.action.is_some() { Style::bold } else { |it| it }, &hop.address),
            (if destroys { Style::red } else { Style::yellow }, &action),
            (|it| it, &describe(hop)),
            (Style::dim, hop.place.as_deref().unwrap_or_default()),
            (Style::magenta, if hop.uncertain { "UNCERTAIN" } else { "" }),
        ];
        let parts = parts.into_iter().filter(|(_, text)| !text.is_empty());
        let text =
            parts.map(|(style, text)| self.paint(style, text)).collect::<Vec<_>>().join("  ");
        self.line(first, &text);
        self.notes(&format!("{rest}  "), &hop.notes);
    }

    /// An only child goes on below its parent. Far to the right the largest does too, so that a
    /// long cascade does not take the square of its length.
    fn branch(&mut self, tree: &Tree, mut at: usize, first: &str, indent: &str) {
        let mut lead = first.to_owned();
        loop {
            let Branch { hop, children, .. } = &tree.branches[at];
            self.hop(
                &lead,
                &format!("{indent}{}", if children.is_empty() { " " } else { "│" }),
                hop,
            );
            let largest = children.iter().copied().max_by_key(|it| tree.branches[*it].size);
            let main =
                largest.filter(|_| children.len() == 1 || indent.chars().count() > MAX_INDENT);
            let sides: Vec<_> = children.iter().rev().filter(|it| Some(**it) != main).collect();
            for (position, side) in sides.iter().enumerate() {
                let is_last = main.is_none() && position + 1 == sides.len();
                let (first, rest) =
                    if is_last { ("└─→ ", "  ") } else { ("├─→ ", "│ ") };
                self.branch(tree, **side, &format!("{indent}{first}"), &format!("{indent}{rest}"));
            }
            let Some(main) = main else { return };
            if !sides.is_empty() {
                self.line(indent, &format!("┆ also from {}:", plain(&hop.address)));
            }
            (at, lead) = (main, format!("{indent}→ "));
        }
    }
}

pub(super) fn chain_tree(changes: &[Explained], colour: bool) -> String {
    let style = Style::new().force_styling(colour);
    let mut printer = Printer { out: String::new(), style, remedies: HashSet::new() };
    let tree = Tree::of(changes);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    tree.roots
        .iter()
        .for_each(|at| groups.entry(heading(tree.branches[*at].hop)).or_default().push(*at));
    for (heading, roots) in groups {
        printer.line("", &printer.paint(Style::underlined, &heading));
        roots.into_iter().for_each(|root| printer.branch(&tree, root, "  ● ", "  "));
        printer.line("", "");
    }
    for change in changes {
        let mut notes = change.notes.clone();
        if let Some(setter) = change.order.as_ref().and_then(|order| order.backwards().last()) {
            let place = setter.place.as_deref().unwrap_or_default();
            notes.push(format!("the new object is made first, because {} has create_before_destroy ({place}) and depends on it", setter.address).into());
        }
        if !notes.is_empty() || change.chains.is_empty() {
            printer.line(
                "",
                &printer.paint(Style::bold, &format!("{}  [{}]", change.address, change.action)),
            );
            printer.notes("  ", &notes);
            printer.line("", "");
        }
    }
    printer.out
}
