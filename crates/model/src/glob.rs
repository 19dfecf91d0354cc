//! Patterns over text, as in the names and keys of an address.

/// Whether the whole text matches a pattern in which each `*` stands for any text.
pub fn glob_matches(glob: &str, text: &str) -> bool {
    let Some((head, tail)) = glob.split_once('*') else { return glob == text };
    let (middle, tail) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    middle.split('*').fold(inner, |rest, piece| Some(rest?.split_once(piece)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for glob in ["aws_vpc", "*", "aws_*", "*_vpc", "a*_*c", "aws_vpc*", "**"] {
            assert!(glob_matches(glob, "aws_vpc"), "{glob}");
        }
        for glob in ["", "aws", "*_id", "aws_*_vpc", "*vpc*aws*"] {
            assert!(!glob_matches(glob, "aws_vpc"), "{glob}");
        }
    }
}
