//! The files that a source file could name. This is an upper bound: to take a root too many costs
//! time, and to miss one would pass it untried.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use tfprobe_config::load::normalized;
use tfprobe_config::syntax::{Block, Expression, ExpressionKind, Operator};
use tfprobe_config::tree::{Reference, Traversal, function_name, with_parts};
use tfprobe_model::{Value, glob_matches};

/// A longer string is no path.
const MAX_LENGTH: usize = 512;

/// The strings of a file, each with a star for every part that is computed.
#[derive(Default)]
pub(super) struct Mentions {
    pub patterns: BTreeSet<String>,
    /// The functions that it calls.
    pub functions: BTreeSet<String>,
}

fn is_a_folder_of_the_run(expression: &Expression) -> bool {
    let reference = Traversal::of(expression).map(|traversal| traversal.reference().0);
    matches!(
        reference,
        Some(Reference::ModuleFolder | Reference::RootFolder | Reference::WorkingFolder)
    )
}

/// Returns a string or a template as a pattern. `path.module` and its like become `.`.
pub(super) fn pattern_of(expression: &Expression) -> String {
    match &expression.kind {
        ExpressionKind::Operation(Operator::Template, parts) => {
            parts.iter().map(pattern_of).collect()
        }
        _ if is_a_folder_of_the_run(expression) => ".".to_owned(),
        _ => expression.as_literal().and_then(Value::as_str).unwrap_or("*").to_owned(),
    }
}

fn calls_a_file_function(expression: &Expression) -> bool {
    let mut functions = with_parts(vec![expression]).into_iter().filter_map(function_name);
    functions.any(|name| name.contains("file"))
}

/// Puts a star for each verb of `format` that could give a part of a path, such as `%s` or `%02d`.
fn with_stars_for_verbs(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut pattern = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let verb = piece.trim_start_matches(|c: char| c.is_ascii_digit() || "[].+-#".contains(c));
        match verb.strip_prefix(['s', 'd', 'v']) {
            Some(rest) => pattern.extend(["*", rest]),
            None => pattern.extend(["%", piece]),
        }
    }
    pattern
}

impl Mentions {
    /// Adds a block of a module, less the settings that are never a path to a file.
    pub fn add_block(&mut self, block: &Block) {
        if block.kind == "terraform" {
            return;
        }
        for setting in block.body.attributes() {
            let is_no_path = match setting.name.as_str() {
                // These are prose, unless they are read from a file.
                "description" | "error_message" => !calls_a_file_function(&setting.value),
                "source" => block.kind == "module",
                _ => false,
            };
            if !is_no_path {
                self.add(&setting.value);
            }
        }
        block.body.blocks().for_each(|inner| self.add_block(inner));
    }

    pub fn add(&mut self, expression: &Expression) {
        let (mut pending, mut pieces) = (vec![expression], HashSet::new());
        while let Some(part) = pending.pop() {
            pending.extend(part.children());
            let is_a_piece = pieces.contains(&std::ptr::from_ref(part));
            match &part.kind {
                ExpressionKind::Operation(Operator::Template, parts) => {
                    pieces.extend(parts.iter().map(std::ptr::from_ref));
                    self.add_text(&pattern_of(part));
                }
                ExpressionKind::Operation(Operator::Call { name, .. }, _) => {
                    self.functions.extend([name.clone()])
                }
                ExpressionKind::Operation(Operator::Attribute, both) => {
                    pieces.extend(both.last().map(std::ptr::from_ref));
                    self.patterns.extend(
                        (is_a_folder_of_the_run(part) && !is_a_piece).then(|| "./".to_owned()),
                    );
                }
                ExpressionKind::Literal(value) if !is_a_piece => self.add_value(value),
                _ => {}
            }
        }
    }

    pub fn add_value(&mut self, value: &Value) {
        value.as_str().into_iter().for_each(|text| self.add_text(text));
        value.children().for_each(|(_, part)| self.add_value(part));
    }

    fn add_text(&mut self, text: &str) {
        let text = with_stars_for_verbs(text);
        // A path may also be one word of a command.
        let words = [text.as_str()]
            .into_iter()
            .chain(text.split_whitespace().filter(|word| word.contains('/')));
        let may_be_a_path = |word: &&str| {
            word.len() <= MAX_LENGTH && word.contains(|letter: char| letter.is_alphanumeric())
                || word.starts_with("./")
                || word.starts_with("..")
        };
        self.patterns.extend(words.filter(may_be_a_path).map(str::to_owned));
    }
}

/// Whether a pattern that starts in `folder` names this path, or a folder that holds it.
pub(super) fn names(pattern: &str, folder: &Path, path: &Path) -> bool {
    // What is computed before a `..` is taken for the folder itself.
    let pattern =
        pattern.strip_prefix("*/").filter(|rest| rest.starts_with("..")).unwrap_or(pattern);
    let whole = normalized(&folder.join(pattern));
    let whole = whole.to_string_lossy();
    !pattern.starts_with('/')
        && path.ancestors().any(|above| glob_matches(&whole, &above.to_string_lossy()))
}

#[cfg(test)]
mod tests {
    use tfprobe_config::syntax::{Source, parse_body, parse_expression};

    use super::*;

    fn reaches(expression: &str, path: &str) -> bool {
        let mut mentions = Mentions::default();
        mentions.add(&parse_expression(&Source::new("", expression)).unwrap());
        mentions
            .patterns
            .iter()
            .any(|pattern| names(pattern, Path::new("envs/prod"), Path::new(path)))
    }

    #[test]
    fn a_file_is_reached_however_its_path_is_put_together() {
        for expression in [
            r#"file("../data/a.json")"#,
            r#"file("${path.module}/../data/${var.name}.json")"#,
            r#"file(format("%s/../data/%s", local.here, var.name))"#,
            r#"file(format("../data/%v.json", var.name))"#,
            r#"file(format("../data/%[1]s.json", var.name))"#,
            r#"fileset("${path.root}/../data", "**")"#,
            r#"file(join("/", ["..", "data", var.name]))"#,
            r#"["sh", "-c", "cat ../data/a.json | jq ."]"#,
        ] {
            assert!(reaches(expression, "envs/data/a.json"), "{expression}");
        }
        assert!(reaches("fileset(path.module, var.pattern)", "envs/prod/deep/a.json"));
    }

    #[test]
    fn other_strings_reach_nothing() {
        for expression in
            [r#"file("${path.module}/a.json")"#, r#""${var.a}/${var.b}""#, r#""/""#, "var.docs"]
        {
            assert!(!reaches(expression, "envs/prod/docs/README.md"), "{expression}");
        }
    }

    #[test]
    fn a_description_names_a_file_only_if_it_is_read_from_one() {
        let patterns = |description: &str| {
            let text = format!("resource \"t\" \"a\" {{\n description = {description}\n}}\n");
            let body = parse_body(&Source::new("", text)).unwrap();
            let mut mentions = Mentions::default();
            body.blocks().for_each(|block| mentions.add_block(block));
            Vec::from_iter(mentions.patterns)
        };
        assert_eq!(patterns(r#"trimspace(file("about.txt"))"#), ["about.txt"]);
        assert!(patterns(r#"lower("See ../README.md")"#).is_empty());
    }
}
