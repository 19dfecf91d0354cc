//! One template from which a value is invented. The head of `templates.txt` explains its parts.

use tfprobe_model::{PathStep, glob_matches};

use crate::values::keys;

/// The attributes that a template is used for, and how far its value can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// The template is for an attribute that only the provider sets.
    Guess,
    /// The template is also for an attribute that the configuration could have set.
    Always,
    /// The template is always used, and the real service gives the same value.
    Fact,
}

#[derive(Debug, PartialEq)]
pub struct Template {
    types: &'static str,
    attribute: &'static str,
    pub usage: Usage,
    pub text: &'static str,
    /// The number of items, if the value is a list of such values.
    pub length: Option<usize>,
}

impl Template {
    pub fn parse(
        types: &'static str,
        attribute: &'static str,
        usage: &str,
        text: &'static str,
    ) -> Option<Self> {
        let usage = match usage {
            "guess" => Usage::Guess,
            "always" => Usage::Always,
            "fact" => Usage::Fact,
            _ => return None,
        };
        let (length, text) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((length, text)) => (Some(length.parse().ok()?), text),
            None => (None, text),
        };
        Some(Self { types, attribute, usage, text, length })
    }

    /// Whether the template was written for certain types, and so knows better than what can be
    /// learned from the provider.
    pub fn is_special_case(&self) -> bool {
        self.types.trim_end_matches('*').trim_end_matches('_').contains('_')
    }

    /// Whether the template is for an attribute of any name, and so gives no format.
    pub fn fits_any_name(&self) -> bool {
        self.attribute == "*"
    }

    /// Whether the template is for the value at this path in an object of this type.
    pub fn fits(&self, is_data_source: bool, type_name: &str, path: &[PathStep]) -> bool {
        let types = match self.types.strip_prefix("data.") {
            Some(types) if is_data_source => types,
            _ => self.types,
        };
        if !glob_matches(types, type_name) {
            return false;
        }
        // An object's own id is not that of something nested in it.
        if self.attribute.contains('.') || self.attribute == "id" && self.is_special_case() {
            glob_matches(self.attribute, &Vec::from_iter(keys(path)).join("."))
        } else {
            glob_matches(self.attribute, keys(path).next_back().unwrap_or_default())
        }
    }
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
    use super::*;

    #[test]
    fn a_template_needs_all_of_its_placeholders() {
        let value = |name: &str| (name == "a").then(|| "1".to_owned());
        assert_eq!(expand("x{a}-{a}", value).as_deref(), Some("x1-1"));
        assert_eq!(expand("{a}{b}", value), None);
    }
}
