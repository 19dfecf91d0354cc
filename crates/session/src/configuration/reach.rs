//! How far from the root module a configuration's paths may lead.
//!
//! This never says which files are needed. It gives an upper bound from the strings that a path
//! could be made of, so that everything within the bound is copied or the gap is named.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use tfprobe_config::syntax::{Body, Expression, ExpressionKind, Operator};
use tfprobe_config::tree::expressions;
use tfprobe_model::Value;

use super::literals::text;
use super::tree::climb;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Reach {
    /// The paths with a known start, and how many folders above the root module each climbs.
    from_known_start: BTreeSet<(usize, String)>,
    /// The strings that climb from the end of some other path, and may thus add up.
    continuations: BTreeSet<String>,
    /// Whether some path that climbs is more than a literal that names a file or a folder.
    pub is_computed: bool,
    /// Whether the source calls a function that can read a file.
    pub calls_file_functions: bool,
    /// The strings that start like an absolute path, or with `~/`.
    pub absolute: BTreeSet<String>,
}

fn climbs(path: &str) -> usize {
    path.split('/').filter(|part| *part == "..").count()
}

/// Whether a path climbs first and then names something, as `../data/a.json` does.
fn is_plain(path: &str) -> bool {
    let rest = path.trim_start_matches("./").trim_start_matches("../");
    climbs(rest) == 0 && Path::new(rest).file_name().is_some()
}

/// Returns the `module` of `path.module`.
fn path_attribute(expression: &Expression) -> Option<&str> {
    match &expression.kind {
        ExpressionKind::Operation(Operator::Attribute, both) => match &both[..] {
            [Expression { kind: ExpressionKind::Variable(name), .. }, key] if name == "path" => {
                text(key)
            }
            _ => None,
        },
        _ => None,
    }
}

impl Reach {
    /// Returns the most folders above the root module that a path may climb.
    pub fn levels(&self) -> usize {
        let continued: usize = self.continuations.iter().map(|path| climbs(path)).sum();
        self.from_known_start.last().map_or(0, |(levels, _)| *levels) + continued
    }

    /// Whether some path climbs from a start that is computed.
    pub fn climbs_from_anywhere(&self) -> bool {
        !self.continuations.is_empty()
    }

    /// Returns the strings by which a path may climb more than `levels` folders above the root
    /// module.
    pub fn beyond(&self, levels: usize) -> Vec<&String> {
        let alone =
            self.from_known_start.iter().filter(|climb| climb.0 > levels).map(|climb| &climb.1);
        if self.levels() > levels {
            alone.chain(&self.continuations).collect()
        } else {
            alone.collect()
        }
    }

    /// Adds a file of the module at `place`, or a variable file if that is `root`.
    pub fn add_body(&mut self, body: &Body, place: &Path, root: &Path) {
        self.start_at(place, ".", root);
        // A literal source is followed by the loader, and the parts of a template are added with it.
        let sources = body.blocks_of("module").filter_map(|call| call.body.attribute("source"));
        let sources = sources.map(|source| &source.value).filter(|source| text(source).is_some());
        // A description is never a path, though it may hold a link.
        let described =
            body.blocks().filter(|block| matches!(block.kind.as_str(), "variable" | "output"));
        let descriptions =
            described.filter_map(|block| Some(&block.body.attribute("description")?.value));
        let mut seen: HashSet<*const Expression> =
            sources.chain(descriptions).map(std::ptr::from_ref).collect();
        for expression in expressions(body) {
            match &expression.kind {
                ExpressionKind::Operation(Operator::Template, parts) => {
                    seen.extend(parts.iter().map(std::ptr::from_ref));
                    self.add_template(parts, place, root);
                }
                ExpressionKind::Operation(Operator::Call { name, .. }, _) => {
                    let name = name.strip_prefix("core::").unwrap_or(name);
                    self.calls_file_functions |= name.contains("file") || name == "templatestring";
                    if name == "dirname" {
                        self.climb_once(expression);
                    }
                }
                _ if seen.contains(&std::ptr::from_ref(expression)) => {}
                _ => match text(expression) {
                    // `join` may put several of these in a row.
                    Some("..") => self.climb_once(expression),
                    Some(path) => self.add_string(path, place == root, place, root),
                    None => {}
                },
            }
        }
    }

    /// Adds every string in the value of a root variable.
    pub fn add_value(&mut self, value: &Value, root: &Path) {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            pending.extend(value.items().into_iter().flatten());
            pending.extend(value.entries().into_iter().flat_map(|entries| entries.values()));
            if let Some(path) = value.as_str() {
                self.add_string(path, false, root, root);
            }
        }
    }

    /// Adds a string that may be a path. `is_gathered` says whether a plain path of this kind is
    /// copied without this bound.
    fn add_string(&mut self, path: &str, is_gathered: bool, place: &Path, root: &Path) {
        if path.starts_with('/') || path.starts_with("~/") {
            self.absolute.insert(path.to_owned());
            self.continue_with(path);
        } else if climbs(path) > 0 {
            // It may be read from the root module, or be put after `path.module`.
            self.start_at(root, path, root);
            self.start_at(place, path, root);
            self.is_computed |= !(is_gathered && is_plain(path));
        }
    }

    fn add_template(&mut self, parts: &[Expression], place: &Path, root: &Path) {
        let Some((first, rest)) = parts.split_first() else { return };
        let rest = Vec::from_iter(rest.iter().map(|part| text(part).unwrap_or("*")));
        let path = rest.concat();
        let is_whole = rest.len() == 1;
        match (text(first), path_attribute(first)) {
            (Some(start), _) => self.add_string(&format!("{start}{path}"), false, place, root),
            (_, Some(start)) if climbs(&path) > 0 => {
                let start = if start == "module" { place } else { root };
                self.start_at(start, path.trim_start_matches('/'), root);
                let is_plain = is_whole && path.strip_prefix('/').is_some_and(is_plain);
                self.is_computed |= !(is_plain && start == place);
            }
            _ => self.continue_with(&path),
        }
    }

    fn start_at(&mut self, start: &Path, path: &str, root: &Path) {
        let levels = match start.ancestors().nth(climbs(path)) {
            Some(reached) => climb(root, reached).0,
            None => root.components().count() + 1,
        };
        self.from_known_start.insert((levels, path.to_owned()));
    }

    /// Counts an expression that climbs one folder. Each counts by itself, even if another is
    /// written alike.
    fn climb_once(&mut self, expression: &Expression) {
        let span = &expression.span;
        self.continue_with(&format!("../ (byte {} of {})", span.range.start, span.source.name()));
    }

    fn continue_with(&mut self, path: &str) {
        if climbs(path) > 0 {
            self.continuations.insert(path.to_owned());
            self.is_computed = true;
        }
    }

    /// Returns the absolute paths, or the folders that they start with, that are on this machine.
    pub fn existing_absolute_paths(&self) -> BTreeSet<PathBuf> {
        let existing = |path: &String| {
            let known = match path.split_once('*') {
                Some((start, _)) => Path::new(&start[..start.rfind('/')?]),
                None => Path::new(path),
            };
            let is_there = known.starts_with("~") || known.parent().is_some() && known.exists();
            is_there.then(|| known.to_owned())
        };
        self.absolute.iter().filter_map(existing).collect()
    }
}

#[cfg(test)]
mod tests {
    use tfprobe_config::syntax::{Source, parse_body};

    use super::*;

    #[test]
    fn the_bound_covers_every_way_to_climb() {
        for (place, expression, levels, is_computed) in [
            ("", r#"file("a/b")"#, 0, false),
            ("", r#"file("../../a.json")"#, 2, false),
            ("", r#"file("${path.module}/../a.json")"#, 1, false),
            ("", r#"fileset("${path.module}/..", "*")"#, 1, true),
            ("", r#"file("${path.module}/../${var.a}")"#, 1, true),
            ("", r#"file("../${var.a}/b")"#, 1, true),
            ("", r#"["../a", "${local.b}/../c"]"#, 2, true),
            ("", r#"join("/", ["..", "..", "a"])"#, 2, true),
            ("", "dirname(dirname(path.cwd))", 2, true),
            ("m", r#"file("${path.module}/../a")"#, 0, false),
            ("m", r#"file("${path.root}/../a")"#, 1, true),
            ("m", r#"file("../a")"#, 1, true),
        ] {
            let body = parse_body(&Source::new("", format!("a = {expression}"))).unwrap();
            let mut reach = Reach::default();
            let root = Path::new("a/b/c/root");
            reach.add_body(&body, &root.join(place), root);
            assert_eq!((reach.levels(), reach.is_computed), (levels, is_computed), "{expression}");
        }
    }
}
