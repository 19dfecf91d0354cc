//! Chains for a reader: one entry for each root cause, with a tree of what it leads to.
//!
//! `entries` sorts the chains by root cause, `tree` places each hop of an entry once, `folding`
//! chooses what a short view shows, and `drawing` writes that with `lines` and `printer`.
//! `hazards` adds what the apply does beyond the plan.

mod drawing;
mod entries;
mod folding;
mod hazards;
mod labels;
mod lines;
mod printer;
#[cfg(test)]
mod tests;
mod tree;
mod wording;

pub use entries::{Entries, Entry};
pub use hazards::hazard_word;
pub use labels::{labels, listed};
pub use printer::{Paint, Printer};
pub use wording::counts;

use tfprobe_results::{Explained, Hop};

/// Where the engines put the modules that they fetch, unless they are told another folder.
const FETCHED_FOLDER: &str = ".terraform/modules/";
/// The short view gives at most so many headings of one entry, notes on one line, and lines for
/// the notes on single objects.
const MAX_LISTED: usize = 4;

/// How chains are shown.
#[derive(Clone, Copy, Default)]
pub struct Layout<'a> {
    pub colour: bool,
    /// Lines are wrapped to so many columns.
    pub width: Option<usize>,
    /// Every hop and instance has its own line. Otherwise they are grouped and folded.
    pub is_full: bool,
    /// The outermost module calls whose source is fetched, such as `module.app.module.vpc`.
    pub fetched: &'a [String],
}

impl Layout<'_> {
    /// Whether the hop lies in a module that the user fetched and did not write. An argument of
    /// the call is the user's own line, although its address is that of a variable in the module.
    fn is_vendored(&self, hop: &Hop) -> bool {
        if hop.place.as_deref().is_some_and(is_in_fetched_folder) {
            return true;
        }
        let block = labels::without_keys(&hop.address).replace("[*]", "");
        let mut inside =
            self.fetched.iter().filter_map(|call| block.strip_prefix(call)?.strip_prefix('.'));
        inside.any(|name| !name.starts_with("var."))
    }
}

fn is_in_fetched_folder(place: &str) -> bool {
    place.contains(FETCHED_FOLDER)
}

pub struct Drawn {
    pub text: String,
    /// The full layout would show more.
    pub is_folded: bool,
}

pub fn draw(entries: &Entries, layout: Layout) -> Drawn {
    drawing::Drawing::new(entries, layout).finish()
}

pub fn chain_tree(changes: &[Explained], layout: Layout) -> String {
    draw(&Entries::of(changes, layout), layout).text
}
