//! The values of the placeholders in templates. The head of `templates.txt` lists them.

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use tfprobe_model::PathStep;

use super::Draft;
use crate::values::keys;

impl Draft<'_> {
    /// Returns the text for `{name}`, or `None` if this object has none. `random` is a digest to draw
    /// from. `marker` is set to a piece of the text by which the ledger can recognise it.
    pub(super) fn placeholder(
        &mut self,
        name: &str,
        path: &[PathStep],
        random: &str,
        marker: &mut Option<String>,
    ) -> Option<String> {
        if let Some(other) = name.strip_prefix('.') {
            // Only a top-level attribute is made from another attribute of the object.
            let text = self.text(other);
            return if keys(path).count() == 1 { text } else { None };
        }
        let placement = self.subject.placement;
        let number = |at: usize| u64::from_str_radix(&random[at..at + 12], 16).unwrap_or_default();
        let index = match path.last() {
            Some(PathStep::Index(index)) => *index,
            _ => 0,
        };
        let attribute = keys(path).next_back().unwrap_or_default();
        let words = Vec::from_iter(self.subject.type_name.split('_'));
        let mut marked = |text: String| {
            *marker = text.get(..8).map(str::to_owned).or(marker.take());
            text
        };
        let text = match name {
            "account" => placement.account.clone(),
            "tenant" => placement.tenant.clone(),
            "region" => placement.region.clone(),
            "zone" => placement.zone.clone(),
            "partition" => placement.partition().to_owned(),
            "service" => (*words.get(1)?).to_owned(),
            "kind" => (*words.last()?).to_owned(),
            "stem" => match attribute.strip_suffix("_id") {
                Some(rest) => rest.rsplit('_').next()?.to_owned(),
                None => (*words.last()?).to_owned(),
            },
            "prefix" if path.len() == 1 => {
                self.attributes.get(&format!("{attribute}_prefix"))?.as_str()?.to_owned()
            }
            "md5" => BASE64_STANDARD.encode(Md5::digest(self.attributes.get("content")?.as_str()?)),
            "letter" => char::from(b'a' + (index % 26) as u8).to_string(),
            "number" => (index + 1).to_string(),
            "host" => format!("{}.{}", number(0) % 256, number(12) % 254 + 1),
            "policy" => format!(
                r#"{{"Version":"2012-10-17","Statement":[{{"Sid":"sim{}","Effect":"Deny","Action":"*","Resource":"*"}}]}}"#,
                marked(random[..12].to_owned())
            ),
            "network6" => {
                let start = format!("2001:db8:{:x}:ab", 0x1000 + number(0) % 0xf000);
                *marker = Some(start.clone());
                start
            }
            "large" => (49_153 + number(0) % 16_000).to_string(),
            "network" => {
                // Subnets that are computed from it start the same way.
                let start = format!("10.{}.", 129 + number(0) % 120);
                *marker = Some(start.clone());
                start
            }
            "uuid" => {
                let part = |from, to| &random[from..to];
                let parts = [part(0, 8), part(8, 12), part(13, 16), part(17, 20), part(20, 32)];
                marked(format!(
                    "{}-{}-4{}-8{}-{}",
                    parts[0], parts[1], parts[2], parts[3], parts[4]
                ))
            }
            _ => match (name.strip_prefix("hex"), name.strip_prefix("digits")) {
                (Some(length), _) => marked(random.get(..length.parse().ok()?)?.to_owned()),
                (_, Some(length)) => {
                    let digits = random.bytes().map(|byte| char::from(b'1' + byte % 9));
                    marked(digits.take(length.parse().ok()?).collect())
                }
                _ => return None,
            },
        };
        Some(text).filter(|text| !text.is_empty())
    }
}
