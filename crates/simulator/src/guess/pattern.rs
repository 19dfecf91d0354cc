//! Texts that match a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind};

/// No name is longer, and a pattern could ask for billions of characters.
const MAX_LENGTH: usize = 2_000;
/// Enough for the names that must have some least length besides their pattern.
const USUAL_REPEATS: u32 = 4;
const PREFERRED: &str = "abcdef123456ABCDEF0";

/// A few different ones, or none if the pattern is not valid.
pub(super) fn matching(pattern: &str) -> Vec<String> {
    let Ok(tree) = regex_syntax::parse(pattern) else { return Vec::new() };
    let text = |variant| {
        let mut out = String::new();
        write(&tree, variant, &mut out).map(|()| out)
    };
    (0..3).filter_map(text).filter(|it| !it.is_empty()).collect()
}

/// `variant` picks among the alternatives, and among the characters of a class.
fn write(tree: &Hir, variant: usize, out: &mut String) -> Option<()> {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => out.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |c: &char| class.iter().any(|it| (it.start()..=it.end()).contains(c));
            let preferred = Vec::from_iter(PREFERRED.chars().filter(holds));
            let chosen = preferred.get(variant % preferred.len().max(1)).copied();
            out.push(chosen.or_else(|| Some(class.iter().next()?.start()))?);
        }
        HirKind::Repetition(it) => {
            let usual = match it.sub.kind() {
                HirKind::Class(_) => USUAL_REPEATS,
                _ => u32::from(it.max == Some(1) && out.is_empty()),
            };
            let count = usual.min(it.max.unwrap_or(usual)).max(it.min);
            (0..count.min(MAX_LENGTH as u32)).try_for_each(|_| {
                let before = out.len();
                write(&it.sub, variant, out).filter(|()| out.len() > before || it.min <= 1)
            })?;
        }
        HirKind::Capture(it) => write(&it.sub, variant, out)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|it| write(it, variant, out))?,
        HirKind::Alternation(all) => write(&all[variant % all.len()], variant, out)?,
    }
    (out.len() < MAX_LENGTH).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_texts_match_and_differ() {
        for pattern in [
            r"^(?:[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?)$",
            r"^vpc-[0-9a-f]{8}([0-9a-f]{9})?$",
            r"^projects/[^/]+/keys/\d+$",
            r"^(GET|PUT|POST)$",
        ] {
            let (texts, regex) = (matching(pattern), regex::Regex::new(pattern).unwrap());
            assert!(texts.iter().all(|it| regex.is_match(it)) && texts[0] != texts[1], "{texts:?}");
        }
    }

    #[test]
    fn a_pattern_that_is_invalid_or_huge_gives_nothing() {
        assert!(matching("(").is_empty() && matching("((a{999}){999}){999}").is_empty());
    }
}
