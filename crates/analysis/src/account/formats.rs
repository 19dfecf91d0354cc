//! What can be told of a made-up text without knowing the real one.

use tfprobe_config::syntax::Operator;

use crate::provenance::{Meaning, Symbols, Traced};

/// The functions that do the same to any text, whatever its length and its letters.
const UNIFORM: [&str; 11] = [
    "base64encode",
    "base64sha256",
    "format",
    "join",
    "jsonencode",
    "md5",
    "sha1",
    "sha256",
    "sha512",
    "tostring",
    "yamlencode",
];

/// A format of text. A made-up value has one of these only if the real value has it too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Arn,
    Range,
    Zone,
    Account,
    Image,
}

impl Format {
    pub fn of_text(text: &str) -> Option<Self> {
        let is_zone = || {
            let last = text.rsplit('-').next().unwrap_or_default().as_bytes();
            text.split('-').count() == 3 && matches!(last, [b'1'..=b'9', b'a'..=b'z'])
        };
        Some(match text {
            _ if text.starts_with("arn:") => Self::Arn,
            _ if text.starts_with("ami-") => Self::Image,
            _ if text
                .split_once('/')
                .is_some_and(|(start, _)| start.parse::<std::net::IpAddr>().is_ok()) =>
            {
                Self::Range
            }
            _ if text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                Self::Account
            }
            _ if is_zone() => Self::Zone,
            _ => return None,
        })
    }

    /// Returns the format of a made-up value.
    pub fn of(symbols: &Symbols, value: &Traced) -> Option<Self> {
        match symbols.meaning(value) {
            Some(Meaning::Symbol { text, .. }) => Self::of_text(&text?),
            _ => None,
        }
    }
}

/// Whether both values are made from one and the same made-up text, in ways that do not depend on
/// what it is. They then differ for every real text or for none.
pub(super) fn are_uniform(symbols: &Symbols, both: [&Traced; 2]) -> bool {
    let mut found = [None, None];
    for (value, found) in both.into_iter().zip(&mut found) {
        let (mut pending, mut changes_case) = (vec![value.clone()], false);
        let mut symbol = None;
        while let Some(value) = pending.pop() {
            match symbols.meaning(&value) {
                _ if !value.has_opaque() => {}
                Some(Meaning::Symbol { text: Some(text), .. })
                    if !text.is_empty()
                        && symbol.get_or_insert_with(|| value.clone()).is_same(&value) => {}
                Some(Meaning::Operation(Operator::Template, parts)) => {
                    pending.extend_from_slice(&parts)
                }
                Some(Meaning::Operation(Operator::Call { name, .. }, operands)) => {
                    let has_width = name == "format"
                        && operands[0].to_text().is_none_or(|spec| has_width(&spec));
                    let is_of_case = name == "upper" || name == "lower";
                    if has_width || !is_of_case && !UNIFORM.contains(&name.as_str()) {
                        return false;
                    }
                    changes_case |= is_of_case;
                    pending.extend_from_slice(&operands);
                }
                None if let Some(entries) = value.entries() => {
                    pending.extend(entries.into_iter().map(|(_, item)| item))
                }
                _ => return false,
            }
        }
        // An ARN ends in a name, which may have either case.
        *found = symbol.filter(|symbol| {
            !changes_case || Format::of(symbols, symbol).is_some_and(|format| format != Format::Arn)
        });
    }
    matches!(found, [Some(old), Some(new)] if old.is_same(&new))
}

/// Whether a verb of `format` pads or cuts its value.
fn has_width(spec: &str) -> bool {
    spec.split('%').skip(1).any(|verb| !verb.starts_with(['s', 'v', 'q']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_formats_are_trusted() {
        let texts = [
            "arn:aws:s3:::b",
            "10.0.0.0/16",
            "eu-west-1a",
            "123456789012",
            "ami-0abc",
            "eu-west-1",
            "vpc-0abc",
        ];
        let expected =
            [Format::Arn, Format::Range, Format::Zone, Format::Account, Format::Image].map(Some);
        assert_eq!(texts.map(Format::of_text)[..], [&expected[..], &[None, None]].concat());
    }
}
