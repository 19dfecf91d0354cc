//! Providers that the user has started, usually under a debugger.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde_json::{Value as Json, json};
use tfprobe_model::ProviderSource;
use tfprobe_plugin::Handshake;

use crate::providers::Serving;

/// The address and the protocol of each such provider.
#[derive(Clone, Debug, Default)]
pub struct Attachments(pub BTreeMap<ProviderSource, Handshake>);

/// Reads the value that a provider prints when it is started with `-debug`. The name of the
/// variable and the quotes around the value may be there too.
impl FromStr for Attachments {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let object = text.find('{').zip(text.rfind('}')).and_then(|(from, to)| text.get(from..=to));
        let usage = "give the JSON that the provider prints when it is started with -debug";
        let entries: BTreeMap<String, Json> = serde_json::from_str(object.ok_or(usage)?)
            .map_err(|error| format!("{error}; {usage}, in single quotes"))?;
        if entries.is_empty() {
            return Err(format!("it names no provider; {usage}"));
        }
        let read = |(name, entry): (String, Json)| {
            let source = name.parse().map_err(|()| format!("{name:?} is no provider's source"))?;
            if Serving::of(&source) == Serving::Stub {
                return Err("each case has a stub of its own, so none can be attached".to_owned());
            }
            let handshake = Handshake::from_reattach_entry(&entry);
            Ok((source, handshake.map_err(|error| format!("{name}: {error}"))?))
        };
        entries.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }
}

/// The shortest JSON that parses to the same attachments, for a rerun line.
impl fmt::Display for Attachments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.0.iter().map(|(source, handshake)| {
            let (protocol, entry) = (handshake.protocol.number(), handshake.reattach_entry());
            (source.to_string(), json!({ "ProtocolVersion": protocol, "Addr": entry["Addr"] }))
        });
        Json::from_iter(entries).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_printed_line_is_read_with_or_without_its_name() {
        let value = r#"{"registry.terraform.io/acme/x":{"Protocol":"grpc","ProtocolVersion":6,
            "Pid":1,"Test":true,"Addr":{"Network":"unix","String":"/tmp/plugin1"}}}"#;
        for text in [value.to_owned(), format!("\tNAME='{value}'\r\n")] {
            let read: Attachments = text.parse().unwrap();
            assert_eq!(read.0[&"acme/x".parse().unwrap()].protocol.number(), 6);
            assert_eq!(read.to_string().parse::<Attachments>().unwrap().0, read.0);
        }
        for wrong in ["", "}{", "{}", "{a}", r#"{"acme/x": 1}"#, &value.replace("/x", "/stub")] {
            assert!(wrong.parse::<Attachments>().is_err(), "{wrong}");
        }
    }
}
