//! Programs' output and command lines, as messages show them.

/// The last few lines of a program's output.
pub fn tail(text: &str) -> String {
    let lines: Vec<_> =
        text.trim().lines().map(|line| &line[..line.floor_char_boundary(400)]).collect();
    lines[lines.len().saturating_sub(15)..].join("\n")
}

/// A command line that can be pasted into a shell.
pub fn shell_words(words: &[String]) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=@:,+".contains(c))
    };
    let quoted = words.iter().map(|word| {
        if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    });
    quoted.collect::<Vec<_>>().join(" ")
}
