//! Texts that match a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind};

/// The longest text that is made. No name is longer, and a pattern could ask for billions of
/// characters.
const MAX_LENGTH: usize = 2_000;
/// How often a class is repeated. This is enough for names that need some least length besides
/// their pattern.
const USUAL_REPEATS: u32 = 4;
const PREFERRED: &str = "abcdef123456ABCDEF0";

/// Returns a few different texts that match, or none if the pattern is not valid.
pub(super) fn matching(pattern: &str) -> Vec<String> {
    let Ok(tree) = regex_syntax::parse(pattern) else { return Vec::new() };
    let text = |variant| {
        let mut out = String::new();
        write(&tree, variant, &mut out).map(|()| out)
    };
    (0..3).filter_map(text).filter(|text| !text.is_empty()).collect()
}

/// Writes a text that matches. `variant` picks among the alternatives, and among the characters of
/// a class.
fn write(tree: &Hir, variant: usize, out: &mut String) -> Option<()> {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => out.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Class(Class::Unicode(class)) => {
            let holds =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let preferred = Vec::from_iter(PREFERRED.chars().filter(holds));
            let chosen = preferred.get(variant % preferred.len().max(1)).copied();
            out.push(chosen.or_else(|| Some(class.iter().next()?.start()))?);
        }
        HirKind::Repetition(repetition) => {
            let usual = match repetition.sub.kind() {
                HirKind::Class(_) => USUAL_REPEATS,
                _ => u32::from(repetition.max == Some(1) && out.is_empty()),
            };
            let count = usual.min(repetition.max.unwrap_or(usual)).max(repetition.min);
            (0..count.min(MAX_LENGTH as u32)).try_for_each(|_| {
                let before = out.len();
                write(&repetition.sub, variant, out)
                    .filter(|()| out.len() > before || repetition.min <= 1)
            })?;
        }
        HirKind::Capture(group) => write(&group.sub, variant, out)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| write(part, variant, out))?,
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
            assert!(
                texts.iter().all(|text| regex.is_match(text)) && texts[0] != texts[1],
                "{texts:?}"
            );
        }
    }

    #[test]
    fn a_pattern_that_is_invalid_or_huge_gives_nothing() {
        assert!(matching("(").is_empty() && matching("((a{999}){999}){999}").is_empty());
    }
}
