//! Other texts of the same kind as a given one.

use std::sync::LazyLock;

use ipnet::IpNet;
use regex::Regex;
use serde_json::Value as Json;

/// A region or a zone of AWS or Google Cloud, with its zone's suffix apart.
static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    let aws = r"[a-z]{2}-[a-z]+-\d";
    let google = "(?:us|europe|asia|australia|[a-z]+america|africa|me)-[a-z]+\\d+";
    Regex::new(&format!("^(?:({aws})|({google}))(-?[a-z])?$")).expect("it is valid")
});

/// Returns other texts of the same kind. The likeliest to be accepted comes first.
pub fn similar_to(text: &str) -> Vec<String> {
    let special = other_network(text).or_else(|| other_location(text));
    let mut all = Vec::from_iter(special.or_else(|| other_document(text)));
    if all.is_empty() {
        let last_word = text.rsplit(['/', ':']).next().unwrap_or(text);
        let has_digit = last_word.contains(|c: char| c.is_ascii_digit());
        let suffix = if text.contains(char::is_lowercase) { "x" } else { "X" };
        let longer = match text.strip_suffix('/') {
            Some(folder) => format!("{folder}/{suffix}/"),
            None => format!("{text}{suffix}"),
        };
        let digit = with_another(text, |c| c.is_ascii_digit());
        let letter = with_another(text, |c| c.is_ascii_alphabetic());
        all.extend(
            match has_digit {
                true => [digit, Some(longer), letter],
                false => [Some(longer), letter, digit],
            }
            .into_iter()
            .flatten(),
        );
    }
    all.retain(|other| other != text);
    all
}

/// Replaces the last character of a kind with its neighbour, so that the length stays.
fn with_another(text: &str, is_of_the_kind: fn(char) -> bool) -> Option<String> {
    let at = text.rfind(is_of_the_kind)?;
    let old = text.as_bytes()[at];
    let new = if b"9fzFZ".contains(&old) { old - 1 } else { old + 1 };
    Some(format!("{}{}{}", &text[..at], char::from(new), &text[at + 1..]))
}

/// Returns the next network of the same size.
fn other_network(text: &str) -> Option<String> {
    let network: IpNet = text.parse().ok()?;
    let next = match network {
        _ if network.prefix_len() == 0 => {
            return Some(network.subnets(1).ok()?.next()?.to_string());
        }
        IpNet::V4(v4) => std::net::Ipv4Addr::from(u32::from(v4.broadcast()).wrapping_add(1)).into(),
        IpNet::V6(v6) => {
            std::net::Ipv6Addr::from(u128::from(v6.broadcast()).wrapping_add(1)).into()
        }
    };
    Some(IpNet::new(next, network.prefix_len()).ok()?.to_string())
}

fn other_location(text: &str) -> Option<String> {
    let found = LOCATION.captures(text)?;
    if found.get(3).is_some() {
        return with_another(text, |c| c.is_ascii_alphabetic());
    }
    let regions = match found.get(1) {
        Some(_) => ["us-west-2", "us-east-2"],
        None => ["us-west1", "us-east1"],
    };
    regions.into_iter().find(|region| *region != text).map(str::to_owned)
}

/// Changes the last string in a JSON document.
fn other_document(text: &str) -> Option<String> {
    fn last_string(json: &mut Json) -> Option<&mut String> {
        match json {
            Json::String(text) => Some(text),
            Json::Array(items) => items.iter_mut().rev().find_map(last_string),
            // A policy's version is one of two dates.
            Json::Object(all) => all
                .iter_mut()
                .rev()
                .filter(|(key, _)| *key != "Version")
                .find_map(|(_, value)| last_string(value)),
            _ => None,
        }
    }
    let mut json = serde_json::from_str::<Json>(text).ok().filter(|json| !json.is_string())?;
    last_string(&mut json)?.push('x');
    Some(json.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_keeps_its_format() {
        for (text, first) in [
            ("10.0.0.0/16", "10.1.0.0/16"),
            ("0.0.0.0/0", "0.0.0.0/1"),
            ("2001:db8::/56", "2001:db8:0:100::/56"),
            ("eu-west-1", "us-west-2"),
            ("eu-west-1a", "eu-west-1b"),
            ("europe-west4", "us-west1"),
            ("16.9", "16.8"),
            ("orders", "ordersx"),
            ("/team/", "/team/x/"),
            ("arn:aws:iam::123456789012:role/a", "arn:aws:iam::123456789012:role/ax"),
            (r#"{"Version":"1","A":["b"]}"#, r#"{"A":["bx"],"Version":"1"}"#),
            ("é", "éx"),
        ] {
            assert_eq!(similar_to(text)[0], first);
        }
    }
}
