//! The catalogue of formats that values commonly have, and the templates that are special to a
//! cloud. The heads of `catalogue.txt` and `templates.txt` explain their lines.

use std::sync::LazyLock;

use tfprobe_model::PathStep;

use crate::template::Template;

/// One format, such as a CIDR block or a timestamp, with values in that format.
#[derive(Debug, Default, PartialEq)]
pub struct Format {
    pub title: &'static str,
    /// The endings of the names that suggest this format.
    names: Vec<&'static str>,
    /// The phrases, in lower case, by which a validator asks for this format.
    phrases: Vec<String>,
    /// The values to try in a configuration.
    pub samples: Vec<&'static str>,
    custom_type: Option<CustomType>,
    /// The templates from which a simulation invents values in this format.
    templates: Vec<Template>,
}

/// A string type of the plugin framework, which refuses a bad value even in a stored state.
#[derive(Debug, PartialEq)]
struct CustomType {
    /// The word by which its errors name the type.
    name: &'static str,
    valid_value: &'static str,
}

static FORMATS: LazyLock<Vec<Format>> =
    LazyLock::new(|| parse(include_str!("catalogue.txt")).expect("the catalogue is well formed"));

static CLOUD_TEMPLATES: LazyLock<Vec<Template>> = LazyLock::new(|| {
    let parse = |line: &'static str| match Vec::from_iter(line.split_whitespace())[..] {
        [types, attribute, usage, text] => Template::parse(types, attribute, usage, text),
        _ => None,
    };
    let templates = lines(include_str!("templates.txt")).map(parse);
    templates.collect::<Option<_>>().expect("the templates are well formed")
});

/// Returns the lines that are neither empty nor comments.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn parse(text: &'static str) -> Option<Vec<Format>> {
    let mut formats = Vec::new();
    for line in lines(text) {
        if let Some(heading) = line.strip_prefix('[') {
            formats.push(Format { title: heading.strip_suffix(']')?, ..Format::default() });
            continue;
        }
        let format = formats.last_mut()?;
        match Vec::from_iter(line.split_whitespace())[..] {
            ["names", ref names @ ..] => format.names.extend(names),
            ["errors", ref phrases @ ..] => {
                format.phrases.extend(phrases.iter().map(|phrase| phrase.replace('_', " ")));
            }
            ["samples", ref samples @ ..] => format.samples.extend(samples),
            ["type", name, valid_value] => {
                format.custom_type = Some(CustomType { name, valid_value });
            }
            ["invent", usage, text, ref attributes @ ..] => {
                for attribute in attributes {
                    format.templates.push(Template::parse("*", attribute, usage, text)?);
                }
            }
            _ => return None,
        }
    }
    Some(formats)
}

impl Format {
    /// Returns the length of the longest ending that fits the name, or `None` if none fits.
    fn fit(&self, name: &str) -> Option<usize> {
        let length_if_fitting = |ending: &&str| match name.strip_suffix(ending) {
            _ if *ending == "*" => Some(0),
            Some(rest) if rest.is_empty() || rest.ends_with('_') => Some(ending.len()),
            _ => None,
        };
        self.names.iter().filter_map(length_if_fitting).max()
    }
}

/// Returns values for an argument or a variable of this name. The format with the longest fitting
/// name comes first.
pub fn samples_for(name: &str) -> Vec<&'static str> {
    let mut fitting =
        Vec::from_iter(FORMATS.iter().filter_map(|format| Some((format.fit(name)?, format))));
    fitting.sort_by_key(|(length, _)| std::cmp::Reverse(*length));
    fitting.into_iter().flat_map(|(_, format)| format.samples.iter().copied()).collect()
}

/// Returns the values of the format that fits this name best, unless that fits any name.
pub fn special_samples_for(name: &str) -> &'static [&'static str] {
    let fitting = FORMATS.iter().filter(|format| format.fit(name).is_some_and(|length| length > 0));
    fitting.rev().max_by_key(|format| format.fit(name)).map_or(&[], |format| &format.samples)
}

/// Returns the formats that an error asks for, in whole words.
pub fn formats_named_in(error: &str) -> impl Iterator<Item = &'static Format> {
    let error = error.to_lowercase();
    FORMATS.iter().filter(move |format| format.phrases.iter().any(|phrase| says(&error, phrase)))
}

fn says(text: &str, phrase: &str) -> bool {
    let is_in_a_word = |c: char| c.is_alphabetic() || c == '_';
    text.match_indices(phrase).any(|(at, _)| {
        !text[..at].ends_with(is_in_a_word) && !text[at + phrase.len()..].starts_with(is_in_a_word)
    })
}

/// Returns a valid value of the first custom type that an error names.
pub fn value_of_type_named_in(error: &str) -> Option<&'static str> {
    let mut types = FORMATS.iter().filter_map(|format| format.custom_type.as_ref());
    types.find(|ty| error.contains(ty.name)).map(|ty| ty.valid_value)
}

/// Returns the templates that fit one value of an object, the best first.
pub fn templates_for(
    is_data_source: bool,
    type_name: &str,
    path: &[PathStep],
) -> Vec<&'static Template> {
    let general = FORMATS.iter().flat_map(|format| &format.templates);
    let all = CLOUD_TEMPLATES.iter().chain(general);
    all.filter(|template| template.fits(is_data_source, type_name, path)).collect()
}

#[cfg(test)]
mod tests {
    use tfprobe_model::AttributePath;

    use super::*;

    #[test]
    fn the_longest_ending_of_a_name_decides_and_only_whole_words_count() {
        assert!(samples_for("kms_key_arn")[0].starts_with("arn:aws:kms:"));
        assert!(samples_for("role_arn")[0].starts_with("arn:aws:iam:"));
        assert_eq!(samples_for("yarn")[0], "exampleone");
        let titles = |error| Vec::from_iter(formats_named_in(error).map(|format| format.title));
        assert_eq!(titles("it is no valid UUID"), ["UUID"]);
        assert!(titles("a warning about an update").is_empty());
    }

    #[test]
    fn the_most_special_line_comes_first() {
        let first = |is_data_source, type_name, path: &str| {
            let path: AttributePath = path.parse().unwrap();
            let mut all = templates_for(is_data_source, type_name, &path.0).into_iter();
            all.find(|template| !template.text.contains("{prefix}")).unwrap().text
        };
        assert_eq!(first(false, "aws_instance", "id"), "i-{hex17}");
        assert_eq!(first(true, "aws_instance", "id"), "i-{hex17}");
        assert_eq!(first(false, "aws_instance", "launch_template[0].id"), "{stem}-{hex17}");
        assert_eq!(first(true, "aws_availability_zones", "names[1]"), "{region}{letter}");
        assert_eq!(first(false, "aws_availability_zones", "names[1]"), "sim{hex13}");
    }

    #[test]
    fn a_line_that_is_misspelt_or_under_no_heading_is_refused() {
        for text in ["names a", "[A]\nname a", "[A]\ntype A", "[A]\ninvent seldom x a", "[A"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
