//! Reads a pattern in the RE2 syntax of the engines, and writes it for the `regex` crate.
//!
//! The two syntaxes look alike but differ in many places, so nothing is passed through: every
//! character is written by its code, and every flag is spelt out where it applies.

use crate::eval::EvalError;

const MAX_REPEAT: u32 = 1000;
const MAX_NESTING: usize = 50;

const CATEGORIES: &str = "Any Cc Cf Co L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No \
    P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs";
/// The Unicode scripts that every engine knows. Which other names an engine knows depends on the Go
/// that it was built with.
const SCRIPTS: &str = "Arabic Armenian Bengali Common Cyrillic Devanagari Georgian Greek Han \
    Hangul Hebrew Hiragana Katakana Latin Tamil Thai";
const POSIX_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub struct Translation {
    pub pattern: String,
    /// The name of each capturing group, if it has one. Names may repeat.
    pub groups: Vec<Option<String>>,
    /// Whether a group is written `(?<name>...)`, which older engines refuse.
    pub has_short_group_name: bool,
}

pub fn translate(pattern: &str) -> Result<Translation, EvalError> {
    let mut reader = Reader { rest: pattern, groups: Vec::new(), has_short_group_name: false };
    let whole = reader.alternatives(Flags::default(), 0)?;
    if !reader.rest.is_empty() {
        return Err(malformed("a `)` closes nothing"));
    }
    let Reader { groups, has_short_group_name, .. } = reader;
    Ok(Translation { pattern: whole.text, groups, has_short_group_name })
}

fn malformed(why: &str) -> EvalError {
    EvalError::invalid(format!("the regular expression is not valid: {why}"))
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    is_multiline: bool,
    dot_matches_newline: bool,
    is_lazy: bool,
}

/// A translated part, to which a repetition can be appended.
struct Piece {
    text: String,
    /// The largest product of the counts of the repetitions that nest in this piece.
    copies: u32,
}

impl Piece {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), copies: 1 }
    }

    fn characters(class: &str, flags: Flags) -> Self {
        if flags.ignores_case { Self::new(&format!("(?i:{class})")) } else { Self::new(class) }
    }
}

fn by_code(character: char) -> String {
    format!("\\x{{{:x}}}", u32::from(character))
}

struct Reader<'a> {
    rest: &'a str,
    groups: Vec<Option<String>>,
    has_short_group_name: bool,
}

impl Reader<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    /// Reads up to the `)` that closes the group, or the end.
    fn alternatives(&mut self, mut flags: Flags, depth: usize) -> Result<Piece, EvalError> {
        if depth > MAX_NESTING {
            let why = format!("the regular expression nests more than {MAX_NESTING} groups");
            return Err(EvalError::limit(why));
        }
        let mut branches = vec![self.sequence(&mut flags, depth)?];
        while self.eat("|") {
            branches.push(self.sequence(&mut flags, depth)?);
        }
        let copies = branches.iter().flatten().map(|piece| piece.copies).max().unwrap_or(1);
        let text =
            |pieces: Vec<Piece>| String::from_iter(pieces.into_iter().map(|piece| piece.text));
        let mut branches = Vec::from_iter(branches.into_iter().map(text));
        if branches.len() > 1 {
            // A branch that matches nothing keeps the crate from merging the starts of the
            // others, which would change the match that `a?a|a?b` prefers.
            branches.push("[a&&b]".to_owned());
        }
        Ok(Piece { text: branches.join("|"), copies })
    }

    fn sequence(&mut self, flags: &mut Flags, depth: usize) -> Result<Vec<Piece>, EvalError> {
        let mut pieces = Vec::new();
        let mut follows_repetition = false;
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let repetition = self.repetition();
            if let Some(bounds) = repetition {
                let piece = if follows_repetition { None } else { pieces.pop() };
                let piece = piece.ok_or_else(|| malformed("a repetition has nothing to repeat"))?;
                pieces.push(repeat(piece, bounds, self.eat("?") != flags.is_lazy)?);
            } else if self.eat("\\Q") {
                let (quoted, rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
                pieces.extend(quoted.chars().map(|c| Piece::characters(&by_code(c), *flags)));
                self.rest = rest;
            } else if self.eat("(") {
                pieces.extend(self.group(flags, depth)?);
            } else {
                pieces.push(self.atom(*flags)?);
            }
            follows_repetition = repetition.is_some();
        }
        Ok(pieces)
    }

    /// Reads a repetition, and returns its least and its greatest count. A `{` that starts no
    /// well-formed count is a plain character.
    fn repetition(&mut self) -> Option<(u32, Option<u32>)> {
        for (operator, bounds) in [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))] {
            if self.eat(operator) {
                return Some(bounds);
            }
        }
        let inside = self.rest.strip_prefix('{')?;
        let end = inside.find(|c: char| !c.is_ascii_digit() && c != ',')?;
        let rest = inside[end..].strip_prefix('}')?;
        let count = |digits: &str| {
            let is_count = digits == "0" || !digits.starts_with('0') && !digits.contains(',');
            (is_count && !digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let (least, most) =
            inside[..end].split_once(',').unwrap_or((&inside[..end], &inside[..end]));
        let bounds = (count(least)?, if most.is_empty() { None } else { Some(count(most)?) });
        self.rest = rest;
        Some(bounds)
    }

    /// Reads a group from after the `(`. A group that only sets flags gives no piece.
    fn group(&mut self, outer: &mut Flags, depth: usize) -> Result<Option<Piece>, EvalError> {
        let mut flags = *outer;
        let mut opening = "(";
        let is_short = self.eat("?<");
        if is_short || self.eat("?P<") {
            let is_name = |name: &str| !name.is_empty() && name.chars().all(super::is_word);
            let named = self.rest.split_once('>').filter(|(name, _)| is_name(name));
            let (name, rest) = named.ok_or_else(|| malformed("a group has no valid name"))?;
            self.groups.push(Some(name.to_owned()));
            self.has_short_group_name |= is_short;
            self.rest = rest;
        } else if self.eat("?") {
            flags = self.flags(flags)?;
            if self.next() == Some(')') {
                *outer = flags;
                return Ok(None);
            }
            opening = "(?:";
        } else {
            self.groups.push(None);
        }
        let inner = self.alternatives(flags, depth + 1)?;
        if !self.eat(")") {
            return Err(malformed("a `(` is not closed"));
        }
        Ok(Some(Piece { text: format!("{opening}{})", inner.text), ..inner }))
    }

    /// Reads up to the `:` or `)` that ends the flags.
    fn flags(&mut self, mut flags: Flags) -> Result<Flags, EvalError> {
        let unsupported = || malformed("`(?` starts something that RE2 does not have");
        let (letters, rest) =
            self.rest.split_at(self.rest.find([':', ')']).ok_or_else(unsupported)?);
        let (set, cleared) = match letters.split_once('-') {
            Some((_, "")) => return Err(unsupported()),
            halves => halves.unwrap_or((letters, "")),
        };
        for (letters, is_on) in [(set, true), (cleared, false)] {
            for letter in letters.chars() {
                match letter {
                    'i' => flags.ignores_case = is_on,
                    'm' => flags.is_multiline = is_on,
                    's' => flags.dot_matches_newline = is_on,
                    'U' => flags.is_lazy = is_on,
                    _ => return Err(unsupported()),
                }
            }
        }
        self.rest = rest;
        Ok(flags)
    }

    fn atom(&mut self, flags: Flags) -> Result<Piece, EvalError> {
        let fixed = [
            (".", if flags.dot_matches_newline { "(?s:.)" } else { "." }),
            ("^", if flags.is_multiline { "(?m:^)" } else { "\\A" }),
            ("$", if flags.is_multiline { "(?m:$)" } else { "\\z" }),
            ("\\A", "\\A"),
            ("\\z", "\\z"),
            ("\\b", "(?-u:\\b)"),
            ("\\B", "(?-u:\\B)"),
        ];
        if let Some((_, text)) = fixed.into_iter().find(|(written, _)| self.eat(written)) {
            return Ok(Piece::new(text));
        }
        let class = match self.named_class()? {
            Some(class) => class,
            None if self.eat("[") => self.bracketed_class()?,
            None => by_code(self.character()?),
        };
        Ok(Piece::characters(&class, flags))
    }

    /// Reads `\d`, `\s` or `\w`, which hold ASCII only, or `\p`, or the opposite of one of these.
    fn named_class(&mut self) -> Result<Option<String>, EvalError> {
        let perl =
            [("\\d", "\\D", "0-9"), ("\\s", "\\S", "\\t\\n\\f\\r "), ("\\w", "\\W", "0-9A-Za-z_")];
        for (plain, opposite, members) in perl {
            if self.eat(plain) {
                return Ok(Some(format!("[{members}]")));
            } else if self.eat(opposite) {
                return Ok(Some(format!("[^{members}]")));
            }
        }
        let is_opposite = self.eat("\\P");
        if !is_opposite && !self.eat("\\p") {
            return Ok(None);
        }
        let halves = match self.eat("{") {
            true => self.rest.split_once('}'),
            false => self.rest.split_at_checked(1),
        };
        let (name, rest) = halves.ok_or_else(|| malformed("`\\p` has no name"))?;
        self.rest = rest;
        let negation = if is_opposite == name.starts_with('^') { "" } else { "^" };
        match name.strip_prefix('^').unwrap_or(name) {
            name if is_listed(CATEGORIES, name) => Ok(Some(format!("[{negation}\\p{{{name}}}]"))),
            name if is_listed(SCRIPTS, name) => Ok(Some(format!("[{negation}\\p{{sc={name}}}]"))),
            _ => Err(EvalError::not_computable("the regular expression has a rare Unicode class")),
        }
    }

    /// Reads a class from after its `[`.
    fn bracketed_class(&mut self) -> Result<String, EvalError> {
        let negation = if self.eat("^") { "^" } else { "" };
        let mut members = String::new();
        while members.is_empty() || !self.eat("]") {
            let posix = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]"));
            if let Some((name, rest)) = posix {
                if !is_listed(POSIX_CLASSES, name.strip_prefix('^').unwrap_or(name)) {
                    return Err(malformed("`[:` names no class"));
                }
                members += &format!("[[:{name}:]]");
                self.rest = rest;
            } else if let Some(class) = self.named_class()? {
                members += &class;
            } else {
                let first = self.character()?;
                let is_range = !self.rest.starts_with("-]") && self.eat("-");
                let last = if is_range { self.character()? } else { first };
                if last < first {
                    return Err(malformed("a range of characters runs backwards"));
                }
                members += &format!("{}-{}", by_code(first), by_code(last));
            }
        }
        Ok(format!("[{negation}{members}]"))
    }

    /// Reads one character, which may be escaped.
    fn character(&mut self) -> Result<char, EvalError> {
        let first = self.next().ok_or_else(|| malformed("a `[` is not closed"))?;
        if first != '\\' {
            return Ok(first);
        }
        let code = self.escape().filter(|code| *code <= u32::from(char::MAX));
        let code = code.ok_or_else(|| malformed("it has an escape that RE2 does not have"))?;
        char::from_u32(code)
            .ok_or_else(|| EvalError::not_computable("the regular expression names a surrogate"))
    }

    fn escape(&mut self) -> Option<u32> {
        let octal =
            self.rest.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
        let ((digits, rest), radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.rest.split_at(octal), 8)
        } else if self.eat("x{") {
            (self.rest.split_once('}')?, 16)
        } else if self.eat("x") {
            (self.rest.split_at_checked(2)?, 16)
        } else {
            return Some(match self.next()? {
                'a' => 7,
                't' => 9,
                'n' => 10,
                'v' => 11,
                'f' => 12,
                'r' => 13,
                other if other.is_ascii() && !other.is_ascii_alphanumeric() => other.into(),
                _ => return None,
            });
        };
        self.rest = rest;
        if digits.starts_with('+') { None } else { u32::from_str_radix(digits, radix).ok() }
    }
}

fn repeat(piece: Piece, bounds: (u32, Option<u32>), is_lazy: bool) -> Result<Piece, EvalError> {
    let (least, most) = bounds;
    let copies = match most {
        Some(0) => 1,
        _ => piece.copies.saturating_mul(most.unwrap_or(least).max(1)),
    };
    if most.is_some_and(|most| most < least) || copies > MAX_REPEAT {
        return Err(malformed(&format!("a count runs backwards, or is more than {MAX_REPEAT}")));
    }
    let most = most.map(|most| most.to_string()).unwrap_or_default();
    let laziness = if is_lazy { "?" } else { "" };
    Ok(Piece { text: format!("(?:{}{{{least},{most}}}{laziness})", piece.text), copies })
}
