//! Edits some fields of a message, and keeps the bytes of all others.

use bytes::Bytes;
use prost::DecodeError;
use prost::encoding::{self, DecodeContext};

/// A protobuf message as its fields, each with its tag and all of its bytes.
#[derive(Clone, Debug, Default)]
pub struct RawMessage(Vec<(u32, Bytes)>);

impl RawMessage {
    pub fn parse(mut message: Bytes) -> Result<Self, DecodeError> {
        let mut fields = Vec::new();
        while !message.is_empty() {
            let mut rest = &message[..];
            let (tag, wire_type) = encoding::decode_key(&mut rest)?;
            encoding::skip_field(wire_type, tag, &mut rest, DecodeContext::default())?;
            let length = message.len() - rest.len();
            fields.push((tag, message.split_to(length)));
        }
        Ok(Self(fields))
    }

    pub fn remove(&mut self, tag: u32) {
        self.0.retain(|field| field.0 != tag);
    }

    /// Takes over each field that `changed` encodes, in place of those with the same tag. Protobuf
    /// encodes no empty value, so a field can be emptied only with [`Self::remove`].
    pub fn overlay(&mut self, changed: &impl prost::Message) {
        let changed = Self::parse(changed.encode_to_vec().into()).expect("prost wrote it");
        self.0.retain(|field| changed.0.iter().all(|new| new.0 != field.0));
        self.0.extend(changed.0);
    }

    /// Keeps, of the maps in these fields, only the entries whose key is wanted.
    pub fn retain_entries(&mut self, tags: &[u32], is_wanted: impl Fn(&str) -> bool) {
        #[derive(prost::Message)]
        struct Entry {
            #[prost(string, tag = "1")]
            key: String,
        }
        self.0.retain(|(tag, field)| {
            let mut rest = &field[..];
            let entry = encoding::decode_key(&mut rest)
                .and_then(|_| <Entry as prost::Message>::decode_length_delimited(rest));
            !tags.contains(tag) || entry.is_ok_and(|entry| is_wanted(&entry.key))
        });
    }

    pub fn to_bytes(&self) -> Bytes {
        Vec::from_iter(self.0.iter().map(|field| &field.1[..])).concat().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::messages::ImportRequest;

    #[test]
    fn fields_that_nobody_knows_survive_an_edit() {
        // Fields 1 and 2 are "a" and "b", and field 99 is the number 7.
        let mut message = RawMessage::parse(b"\x0a\x01a\x12\x01b\x98\x06\x07"[..].into()).unwrap();
        message.overlay(&ImportRequest { id: "new".into(), ..Default::default() });
        assert_eq!(message.to_bytes(), b"\x0a\x01a\x98\x06\x07\x12\x03new"[..]);
        message.remove(1);
        assert_eq!(message.to_bytes(), b"\x98\x06\x07\x12\x03new"[..]);
        assert!(RawMessage::parse(b"\x0a\x05a"[..].into()).is_err());
    }
}
