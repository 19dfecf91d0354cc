//! How a provider says where it listens: in its first line of output, or in `TF_REATTACH_PROVIDERS`.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;

use serde_json::{Value as Json, json};

use crate::Protocol;

/// The variables that a provider needs in its environment to start serving. The cookie is a public
/// constant. No client certificate is offered, so the provider serves without TLS.
pub const LAUNCH_VARIABLES: [(&str, &str); 2] = [
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handshake {
    pub protocol: Protocol,
    pub address: ListenAddress,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListenAddress {
    Unix(PathBuf),
    Tcp(SocketAddr),
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unix(path) => path.display().fmt(f),
            Self::Tcp(address) => address.fmt(f),
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum HandshakeError {
    #[error("{0:?} is not the first line of a provider, which looks like 1|5|unix|PATH|grpc|")]
    NotAHandshake(String),
    #[error("the entry has no {0}")]
    Missing(&'static str),
    #[error("it speaks version {0} of the plugin protocol, and only 5 and 6 are supported")]
    UnsupportedProtocol(u64),
    #[error("it listens at {network} address {address:?}, which is no unix socket or TCP port")]
    UnsupportedAddress { network: String, address: String },
    #[error("it serves only over TLS")]
    NeedsTls,
}

impl Handshake {
    fn new(protocol: u64, network: &str, address: &str) -> Result<Self, HandshakeError> {
        let protocol =
            Protocol::from_number(protocol).ok_or(HandshakeError::UnsupportedProtocol(protocol))?;
        let address = match (network, address.parse()) {
            ("unix", _) => ListenAddress::Unix(address.into()),
            ("tcp", Ok(address)) => ListenAddress::Tcp(address),
            _ => {
                let (network, address) = (network.to_owned(), address.to_owned());
                return Err(HandshakeError::UnsupportedAddress { network, address });
            }
        };
        Ok(Self { protocol, address })
    }

    /// Reads one provider's entry in `TF_REATTACH_PROVIDERS`.
    pub fn from_reattach_entry(entry: &Json) -> Result<Self, HandshakeError> {
        let text = |key| entry["Addr"][key].as_str().ok_or(HandshakeError::Missing("Addr"));
        // The engines take an entry without a version for protocol 5.
        let protocol =
            entry["ProtocolVersion"].as_u64().filter(|version| *version != 0).unwrap_or(5);
        Self::new(protocol, text("Network")?, text("String")?)
    }

    /// Returns the entry that tells an engine to attach to a provider which this process serves.
    pub fn reattach_entry(&self) -> Json {
        let (network, address) = match &self.address {
            ListenAddress::Unix(path) => ("unix", path.to_string_lossy().into_owned()),
            ListenAddress::Tcp(address) => ("tcp", address.to_string()),
        };
        json!({
            "Protocol": "grpc",
            "ProtocolVersion": self.protocol.number(),
            "Pid": std::process::id(),
            // Without this the engine takes the process for its own, and crashes.
            "Test": true,
            "Addr": { "Network": network, "String": address },
        })
    }
}

impl FromStr for Handshake {
    type Err = HandshakeError;

    fn from_str(line: &str) -> Result<Self, HandshakeError> {
        let other_text = || HandshakeError::NotAHandshake(line.trim().to_owned());
        let parts = Vec::from_iter(line.trim().split('|'));
        let ["1", protocol, network, address, rest @ ..] = parts.as_slice() else {
            return Err(other_text());
        };
        let handshake = Self::new(protocol.parse().map_err(|_| other_text())?, network, address)?;
        match rest {
            ["grpc"] | ["grpc", "", ..] => Ok(handshake),
            ["grpc", ..] => Err(HandshakeError::NeedsTls),
            _ => Err(other_text()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_line_gives_the_protocol_and_the_address() {
        let unix: Handshake = "1|5|unix|/tmp/plugin1|grpc|\n".parse().unwrap();
        assert_eq!(unix.protocol, Protocol::V5);
        assert_eq!(unix.address, ListenAddress::Unix("/tmp/plugin1".into()));
        let tcp: Handshake = "1|6|tcp|127.0.0.1:1234|grpc".parse().unwrap();
        for handshake in [unix, tcp] {
            assert_eq!(Handshake::from_reattach_entry(&handshake.reattach_entry()), Ok(handshake));
        }
    }

    #[test]
    fn any_other_line_is_refused_with_its_cause() {
        let error = |line: &str| line.parse::<Handshake>().unwrap_err();
        assert_eq!(error("starting up\n"), HandshakeError::NotAHandshake("starting up".into()));
        assert_eq!(error("1|4|unix|/tmp/p|netrpc|"), HandshakeError::UnsupportedProtocol(4));
        assert_eq!(error("1|5|unix|/tmp/p|grpc|MIIC"), HandshakeError::NeedsTls);
        assert!(matches!(error("1|5|tcp|far|grpc|"), HandshakeError::UnsupportedAddress { .. }));
        let entry = json!({ "Protocol": "grpc" });
        assert_eq!(Handshake::from_reattach_entry(&entry), Err(HandshakeError::Missing("Addr")));
    }
}
