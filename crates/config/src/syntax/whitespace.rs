//! Removes the white space that `~` and `<<-` take out of a template.

use unicode_segmentation::UnicodeSegmentation;

/// Edits the literal text of one template. `is_indented` says whether it is a `<<-` heredoc.
pub type WhitespaceRule = fn(fragments: &mut [Fragment], is_indented: bool);

/// A piece of a template, before its directives are paired up.
pub enum Fragment<'a> {
    /// Literal text, which never goes past a line end. Several may follow each other.
    Text(&'a mut String),
    Sequence(Sequence),
}

/// A `${...}` or a `%{...}`.
#[derive(Clone, Copy)]
pub struct Sequence {
    /// How many `if` and `for` directives are open after this sequence.
    pub open_directives: usize,
    /// Whether a `~` follows the opening brace.
    pub strips_before: bool,
    /// Whether a `~` precedes the closing brace.
    pub strips_after: bool,
}

/// Applies the engines' rule: `~` strips all white space from the fragment beside it, and then
/// `<<-` removes the indentation.
pub(super) fn trim_as_engines_do(fragments: &mut [Fragment], is_indented: bool) {
    for second in 1..fragments.len() {
        match &mut fragments[second - 1..=second] {
            [Fragment::Text(text), Fragment::Sequence(next)] if next.strips_before => {
                text.truncate(text.trim_end().len());
            }
            [Fragment::Sequence(previous), Fragment::Text(text)] if previous.strips_after => {
                **text = text.trim_start().to_owned();
            }
            _ => {}
        }
    }
    if is_indented {
        remove_indentation(fragments);
    }
}

/// Takes from each line of a `<<-` heredoc as much white space as the least indented one has.
/// Blank lines do not count and are left as they are. `~` has acted already, so a line whose
/// preceding line end it stripped counts as part of that line.
fn remove_indentation(fragments: &mut [Fragment]) {
    let mut lines = Vec::new();
    let mut least = usize::MAX;
    let mut starts_line = true;
    for fragment in fragments {
        let Fragment::Text(text) = fragment else {
            if starts_line {
                return;
            }
            continue;
        };
        let ends_line = text.ends_with('\n');
        let indentation = text.len() - text.trim_start().len();
        let is_blank = ends_line && indentation == text.len();
        if starts_line && !is_blank {
            least = least.min(text[..indentation].graphemes(true).count());
            lines.push(text);
        }
        starts_line = ends_line;
    }
    for line in lines {
        let length: usize = line.graphemes(true).take(least).map(str::len).sum();
        line.replace_range(..length, "");
    }
}
