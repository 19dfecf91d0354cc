//! Keeps out of an explanation each value that neither the plan nor the source shows.
//!
//! A plan file holds more than the engine prints: what data sources were asked and gave, now and
//! before, and whatever is inside base64. No list of secrets can cover a value that has since left
//! the configuration, so a value is shown only if it is made of public words.

use std::cell::OnceCell;

use serde_json::Value as Json;
use tfprobe_analysis::{Explained, Hop, Layer, Redact};
use tfprobe_model::Address;
use tfprobe_results::{PublicText, Redactor, Vocabulary};

pub(super) struct Discreet<'a> {
    redactor: Redactor,
    public: &'a PublicText,
    vocabulary: OnceCell<Vocabulary<'a>>,
}

impl<'a> Discreet<'a> {
    pub fn new(redactor: Redactor, public: &'a PublicText) -> Self {
        Self { redactor, public, vocabulary: OnceCell::new() }
    }

    fn covers(&self, text: &str) -> bool {
        self.vocabulary.get_or_init(|| self.public.vocabulary()).covers(text)
    }

    fn covers_path(&self, path: &str) -> bool {
        self.covers(&path.replace('.', " "))
    }

    fn is_public(&self, value: &Json) -> bool {
        match value {
            Json::Null | Json::Bool(_) => true,
            Json::Number(number) => self.covers(&number.to_string()),
            Json::String(text) => self.covers(text),
            Json::Array(items) => items.iter().all(|item| self.is_public(item)),
            Json::Object(fields) => {
                fields.iter().all(|(key, field)| self.covers(key) && self.is_public(field))
            }
        }
    }

    fn withhold_values(&self, hop: &mut Hop) {
        // The keys of a data source's map are printed no more than its values are.
        let is_data_source = hop
            .address
            .parse::<Address>()
            .is_ok_and(|address| hop.action.is_some() && !address.is_managed());
        if let Some(path) = hop.attribute.as_mut().filter(|_| is_data_source)
            && !self.covers_path(path)
        {
            path.truncate(path.find(['.', '[']).unwrap_or(path.len()));
        }
        hop.values.take_if(|values| !values.iter().all(|value| self.is_public(value)));
        let Some(difference) = &mut hop.difference else { return };
        let has_keys = difference.within.last() != Some(&Layer::Text);
        for part in &mut difference.parts {
            if !part.old.iter().chain(&part.new).all(|value| self.is_public(value)) {
                (part.old, part.new) = (None, None);
            }
            part.at.take_if(|path| {
                has_keys && !self.covers_path(path.trim_start_matches("an item of"))
            });
        }
    }
}

impl Redact for Discreet<'_> {
    fn hop(&self, hop: &mut Hop) {
        self.withhold_values(hop);
        self.redactor.hop(hop);
    }

    fn explained(&self, explained: &mut Explained) {
        for hazard in &mut explained.hazards {
            let mut hops = Vec::from_iter(hazard.chain.hops().into_iter().cloned());
            hops.iter_mut().for_each(|hop| self.withhold_values(hop));
            hazard.chain = hops.into_iter().collect();
        }
        self.redactor.explained(explained);
    }

    fn keys_in(&self, text: &mut String) {
        self.redactor.keys_in(text);
    }
}
