//! What `<<-` and `~` take out of a scenario's templates. The text that is left counts in the
//! digests that evidence documents store.

use tfprobe_config::syntax::Fragment;

/// `<<-` removes the indentation first. `~` then strips the blanks beside it, and one line end.
pub(super) fn trim(fragments: &mut [Fragment], is_indented: bool) {
    if is_indented {
        remove_indentation(fragments);
    }
    let mut run = Vec::new();
    let mut strips_start = false;
    for fragment in fragments {
        match fragment {
            Fragment::Text(text) => run.push(&mut **text),
            Fragment::Sequence(sequence) => {
                strip(std::mem::take(&mut run), strips_start, sequence.strips_before);
                strips_start = sequence.strips_after;
            }
        }
    }
    strip(run, strips_start, false);
}

/// Strips the ends of the text between two sequences, and leaves all of it in the first fragment.
fn strip(mut run: Vec<&mut String>, strips_start: bool, strips_end: bool) {
    let whole: String = run.iter_mut().map(|text| std::mem::take(*text)).collect();
    let mut kept = whole.as_str();
    if strips_start {
        kept = kept.trim_start_matches(is_blank);
        kept = kept.strip_prefix("\r\n").or(kept.strip_prefix('\n')).unwrap_or(kept);
    }
    if strips_end {
        kept = kept.trim_end_matches(is_blank);
        kept = kept.strip_suffix("\r\n").or(kept.strip_suffix('\n')).unwrap_or(kept);
    }
    if let Some(first) = run.first_mut() {
        first.push_str(kept);
    }
}

/// Takes from each line as many blanks as the least indented one has. Lines of blanks count too.
/// Empty lines, and lines inside a directive, neither count nor change.
fn remove_indentation(fragments: &mut [Fragment]) {
    let mut lines = Vec::new();
    let mut starts_line = true;
    let mut open_directives = 0;
    for fragment in fragments {
        let counts = starts_line && open_directives == 0;
        match fragment {
            Fragment::Text(text) => {
                starts_line = text.ends_with('\n');
                if counts && *text != "\n" {
                    lines.push(text);
                }
            }
            Fragment::Sequence(_) if counts => return,
            Fragment::Sequence(sequence) => {
                starts_line = false;
                open_directives = sequence.open_directives;
            }
        }
    }
    let indentations = lines.iter().map(|line| line.chars().take_while(|c| is_blank(*c)).count());
    let least = indentations.min().unwrap_or(0);
    for line in lines {
        **line = line.chars().skip(least).collect();
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\r' | '\n')
}
