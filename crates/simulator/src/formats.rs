//! Reads the table of formats, whose head explains it.

use std::sync::LazyLock;

use tfprobe_model::{PathStep, glob_matches};

use crate::values::keys;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Guess,
    Always,
    Fact,
}

pub struct Format {
    types: &'static str,
    attribute: &'static str,
    pub usage: Usage,
    pub template: &'static str,
    /// The number of items, if the value is a list of such values.
    pub length: Option<usize>,
}

static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let lines = include_str!("formats.txt").lines();
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| parse(line).expect("the table is well formed")).collect()
});

fn parse(line: &'static str) -> Option<Format> {
    let [types, attribute, usage, template] = Vec::from_iter(line.split_whitespace())[..] else {
        return None;
    };
    let usage = match usage {
        "guess" => Usage::Guess,
        "always" => Usage::Always,
        "fact" => Usage::Fact,
        _ => return None,
    };
    let (length, template) = match template.strip_prefix('[').and_then(|rest| rest.split_once(']'))
    {
        Some((length, template)) => (Some(length.parse().ok()?), template),
        None => (None, template),
    };
    Some(Format { types, attribute, usage, template, length })
}

impl Format {
    /// Whether the line was written for certain types, and so knows better than what can be
    /// learned.
    pub fn is_special_case(&self) -> bool {
        self.types.trim_end_matches('*').trim_end_matches('_').contains('_')
    }
}

/// Returns the lines that fit one value, the best first.
pub fn for_value(is_data_source: bool, type_name: &str, path: &[PathStep]) -> Vec<&'static Format> {
    let dotted = Vec::from_iter(keys(path)).join(".");
    let name = keys(path).next_back().unwrap_or_default();
    let fitting = FORMATS.iter().filter(|format| {
        let types = match format.types.strip_prefix("data.") {
            Some(types) if is_data_source => types,
            _ => format.types,
        };
        // An object's own id is not that of something nested in it.
        let is_whole =
            format.attribute.contains('.') || format.attribute == "id" && format.is_special_case();
        glob_matches(types, type_name)
            && glob_matches(format.attribute, if is_whole { &dotted } else { name })
    });
    fitting.collect()
}

/// Replaces each `{placeholder}`. Returns `None` if one has no value.
pub fn expand(template: &str, mut value: impl FnMut(&str) -> Option<String>) -> Option<String> {
    let (mut written, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('{') {
        let (name, after) = after.split_once('}')?;
        written.push_str(before);
        written.push_str(&value(name)?);
        rest = after;
    }
    Some(written + rest)
}

#[cfg(test)]
mod tests {
    use tfprobe_model::AttributePath;

    use super::*;

    #[test]
    fn the_most_special_line_comes_first() {
        let first = |is_data_source, type_name, path: &str| {
            let path: AttributePath = path.parse().unwrap();
            let mut all = for_value(is_data_source, type_name, &path.0).into_iter();
            all.find(|format| !format.template.contains("{prefix}")).unwrap().template
        };
        assert_eq!(first(false, "aws_instance", "id"), "i-{hex17}");
        assert_eq!(first(true, "aws_instance", "id"), "i-{hex17}");
        assert_eq!(first(false, "aws_instance", "launch_template[0].id"), "{stem}-{hex17}");
        assert_eq!(first(true, "aws_availability_zones", "names[1]"), "{region}{letter}");
        assert_eq!(first(false, "aws_availability_zones", "names[1]"), "sim{hex13}");
    }

    #[test]
    fn a_format_needs_all_of_its_placeholders() {
        let value = |name: &str| (name == "a").then(|| "1".to_owned());
        assert_eq!(expand("x{a}-{a}", value).as_deref(), Some("x1-1"));
        assert_eq!(expand("{a}{b}", value), None);
    }
}
