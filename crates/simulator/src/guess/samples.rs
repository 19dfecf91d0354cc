//! Reads the table of samples, whose head explains it.

use std::sync::LazyLock;

struct Format {
    names: Vec<&'static str>,
    words: Vec<String>,
    values: Vec<&'static str>,
}

static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let lines = include_str!("samples.txt").lines();
    let format = |line: &'static str| {
        let mut fields = line.split_whitespace();
        let mut list = || Some(fields.next()?.split(',').filter(|it| *it != "-"));
        let names = list()?.collect();
        let words = list()?.map(|it| it.replace('_', " ")).collect();
        Some(Format { names, words, values: fields.collect() })
    };
    lines.filter(|line| !line.starts_with('#')).filter_map(format).collect()
});

/// Values for an argument or a variable of this name. The format with the longest fitting name comes
/// first.
pub fn samples_for(name: &str) -> Vec<&'static str> {
    let fit = |ending: &&str| match name.strip_suffix(ending) {
        _ if *ending == "*" => Some(0),
        Some(rest) if rest.is_empty() || rest.ends_with('_') => Some(ending.len()),
        _ => None,
    };
    let fitting =
        FORMATS.iter().filter_map(|it| Some((it.names.iter().filter_map(fit).max()?, it)));
    let mut fitting = Vec::from_iter(fitting);
    fitting.sort_by_key(|it| std::cmp::Reverse(it.0));
    fitting.into_iter().flat_map(|it| it.1.values.iter().copied()).collect()
}

/// Values in the formats that an error names.
pub(super) fn samples_named_in(error: &str) -> impl Iterator<Item = &'static str> {
    let error = error.to_lowercase();
    let is_named = move |word: &String| {
        error.match_indices(word).any(|(at, _)| {
            let is_in_a_word = |c: char| c.is_alphabetic() || c == '_';
            !error[..at].ends_with(is_in_a_word)
                && !error[at + word.len()..].starts_with(is_in_a_word)
        })
    };
    let named = FORMATS.iter().filter(move |it| it.words.iter().any(&is_named));
    named.flat_map(|it| it.values.iter().copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_ending_of_a_name_decides_and_only_whole_words_count() {
        assert!(samples_for("kms_key_arn")[0].starts_with("arn:aws:kms:"));
        assert!(samples_for("role_arn")[0].starts_with("arn:aws:iam:"));
        assert_eq!(samples_for("yarn")[0], "exampleone");
        assert_eq!(samples_named_in("it is no valid UUID").count(), 2);
        assert_eq!(samples_named_in("a warning about an update").count(), 0);
    }
}
