//! One name for several instances of a block, such as `aws_subnet.app[0-2] ×3`.

use std::collections::{HashMap, HashSet};

/// Keys that take more room than this are shown as `[*]`.
const MAX_LISTED_KEYS_BYTES: usize = 30;

/// The length of the key that `text` starts with, brackets included.
fn key_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let length = match inside.strip_prefix('"') {
        Some(quoted) => {
            let mut is_escaped = false;
            let is_end = |c: char| {
                let was_escaped = is_escaped;
                is_escaped = c == '\\' && !was_escaped;
                c == '"' && !was_escaped
            };
            quoted.bytes().map(char::from).position(is_end)? + 2
        }
        None => inside.find(|c: char| !c.is_ascii_digit()).filter(|digits| *digits > 0)?,
    };
    inside[length..].starts_with(']').then_some(length + 2)
}

/// Splits `a[0].b` into the names `a` and `.b`, and the key `0`. There is always one more name than keys.
fn split_at_keys(text: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut names, mut keys, mut done) = (Vec::new(), Vec::new(), 0);
    for (at, _) in text.match_indices('[') {
        if at >= done
            && let Some(length) = key_length(&text[at..])
        {
            names.push(&text[done..at]);
            keys.push(&text[at + 1..at + length - 1]);
            done = at + length;
        }
    }
    names.push(&text[done..]);
    (names, keys)
}

/// Puts `[*]` for each key. The text may be an address, a path or a sentence.
pub(super) fn without_keys(text: &str) -> String {
    split_at_keys(text).0.join("[*]")
}

/// Such as `module.a["x"].` for `module.a["x"].b.c`, and empty in the root module.
fn module_of(address: &str) -> &str {
    let mut rest = address;
    while let Some(call) = rest.strip_prefix("module.") {
        let after_name = &call[call.find(['.', '[']).unwrap_or(call.len())..];
        match after_name[key_length(after_name).unwrap_or(0)..].strip_prefix('.') {
            Some(inside) => rest = inside,
            None => break,
        }
    }
    &address[..address.len() - rest.len()]
}

fn keys_label<'a>(keys: impl Iterator<Item = &'a str>) -> String {
    let mut seen = HashSet::new();
    let mut keys = Vec::from_iter(keys.filter(|key| seen.insert(*key)));
    keys.sort_by_key(|key| (key.parse::<u64>().ok(), *key));
    let ends = [keys.first(), keys.last()].map(|key| key?.parse::<u64>().ok());
    match (ends, keys.join(", ")) {
        ([Some(low), Some(high)], _) if low < high && high - low == keys.len() as u64 - 1 => {
            format!("{low}-{high}")
        }
        (_, list) if keys.len() == 1 || list.len() <= MAX_LISTED_KEYS_BYTES => list,
        _ => "*".to_owned(),
    }
}

/// Returns one name for addresses that differ only in their keys. One that is given twice counts once.
pub(super) fn label<'a>(addresses: impl IntoIterator<Item = &'a str>) -> String {
    let mut seen = HashSet::new();
    let distinct = addresses.into_iter().filter(|address| seen.insert(*address));
    let parts = Vec::from_iter(distinct.map(split_at_keys));
    let mut out = String::new();
    for (position, name) in
        parts.first().into_iter().flat_map(|(names, _)| names.iter().enumerate())
    {
        if let Some(before) = position.checked_sub(1) {
            let keys = parts.iter().filter_map(|(_, keys)| keys.get(before).copied());
            out += &format!("[{}]", keys_label(keys));
        }
        out += name;
    }
    if parts.len() > 1 { format!("{out} ×{}", parts.len()) } else { out }
}

/// A label for each block, in the order of their first instances, with the number of those.
pub fn labels<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Vec<(String, usize)> {
    let (mut positions, mut blocks) = (HashMap::new(), Vec::<Vec<_>>::new());
    for address in addresses {
        let position = *positions.entry(without_keys(address)).or_insert(blocks.len());
        blocks.resize_with(blocks.len().max(position + 1), Vec::new);
        blocks[position].push(address);
    }
    blocks.iter().map(|block| (label(block.iter().copied()), block.len())).collect()
}

/// Lists as many labels as fit in about `room` bytes, and at least one. The rest are counted. A
/// module that all of them are in is named once.
pub fn listed(addresses: impl IntoIterator<Item: ToString>, room: usize) -> String {
    let addresses = Vec::from_iter(addresses.into_iter().map(|address| address.to_string()));
    let module = addresses.first().map_or("", |first| module_of(first));
    let is_shared = labels(addresses.iter().map(String::as_str)).len() > 1
        && addresses.iter().all(|address| address.starts_with(module));
    let module = if is_shared { module } else { "" };
    let (mut out, mut left) = (String::new(), addresses.len());
    for (label, count) in labels(addresses.iter().map(|address| &address[module.len()..])) {
        if !out.is_empty() && module.len() + out.len() + label.len() > room {
            out += &format!(" and {left} more");
            break;
        }
        out += &format!("{}{label}", if out.is_empty() { "" } else { ", " });
        left -= count;
    }
    match module.strip_suffix('.') {
        Some(module) => format!("{out}, in {module}"),
        None => out,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_keeps_the_keys_that_it_has_room_for() {
        assert_eq!(label(["a.b[10]", "a.b[9]", "a.b[11]", "a.b[9]"]), "a.b[9-11] ×3");
        assert_eq!(label(["a.b[0]", "a.b[2]"]), "a.b[0, 2] ×2");
        let inside = [r#"module.m["x"].a.b[0]"#, r#"module.m["y"].a.b[0]"#];
        assert_eq!(label(inside), r#"module.m["x", "y"].a.b[0] ×2"#);
        let many = Vec::from_iter((0..9).map(|n| format!("a.b[\"key{n}\"]")));
        assert_eq!(label(many.iter().map(String::as_str)), "a.b[*] ×9");
    }

    #[test]
    fn brackets_dots_and_quotes_in_a_key_are_part_of_it() {
        let address = r#"module.m["é\"].a[0]\\"].t.b[1]"#;
        assert_eq!(without_keys(address), "module.m[*].t.b[*]");
        assert_eq!(module_of(address), r#"module.m["é\"].a[0]\\"]."#);
        assert_eq!(label([address]), address);
        assert_eq!(without_keys("[x] [] [\"open"), "[x] [] [\"open");
    }

    #[test]
    fn a_list_counts_the_instances_that_it_leaves_out() {
        let all = ["module.m.a.b", "module.m.a.c[0]", "module.m.a.c[1]"];
        assert_eq!(listed(all, 80), "a.b, a.c[0-1] ×2, in module.m");
        assert_eq!(listed(all, 0), "a.b and 2 more, in module.m");
    }
}
