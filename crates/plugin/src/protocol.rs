//! The versions of the protocol, and what each calls its methods.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5,
    V6,
}

/// A call with one request and one response that tfprobe knows by name. Any other is only passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    GetSchema,
    GetIdentitySchemas,
    ValidateProvider,
    Configure,
    ValidateResource,
    UpgradeState,
    Read,
    Plan,
    Apply,
    Import,
    Move,
    ValidateDataSource,
    ReadDataSource,
    OpenEphemeral,
    RenewEphemeral,
    CloseEphemeral,
    Stop,
}

/// Each method, with its name in protocol 5 and in protocol 6.
const NAMES: [(Method, &str, &str); 17] = [
    (Method::GetSchema, "GetSchema", "GetProviderSchema"),
    (Method::GetIdentitySchemas, "GetResourceIdentitySchemas", "GetResourceIdentitySchemas"),
    (Method::ValidateProvider, "PrepareProviderConfig", "ValidateProviderConfig"),
    (Method::Configure, "Configure", "ConfigureProvider"),
    (Method::ValidateResource, "ValidateResourceTypeConfig", "ValidateResourceConfig"),
    (Method::UpgradeState, "UpgradeResourceState", "UpgradeResourceState"),
    (Method::Read, "ReadResource", "ReadResource"),
    (Method::Plan, "PlanResourceChange", "PlanResourceChange"),
    (Method::Apply, "ApplyResourceChange", "ApplyResourceChange"),
    (Method::Import, "ImportResourceState", "ImportResourceState"),
    (Method::Move, "MoveResourceState", "MoveResourceState"),
    (Method::ValidateDataSource, "ValidateDataSourceConfig", "ValidateDataResourceConfig"),
    (Method::ReadDataSource, "ReadDataSource", "ReadDataSource"),
    (Method::OpenEphemeral, "OpenEphemeralResource", "OpenEphemeralResource"),
    (Method::RenewEphemeral, "RenewEphemeralResource", "RenewEphemeralResource"),
    (Method::CloseEphemeral, "CloseEphemeralResource", "CloseEphemeralResource"),
    (Method::Stop, "Stop", "StopProvider"),
];

impl Protocol {
    pub fn from_number(number: u64) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|protocol| protocol.number() == number)
    }

    pub fn number(self) -> u64 {
        match self {
            Self::V5 => 5,
            Self::V6 => 6,
        }
    }

    fn service(self) -> &'static str {
        match self {
            Self::V5 => "/tfplugin5.Provider/",
            Self::V6 => "/tfplugin6.Provider/",
        }
    }

    fn names(self) -> impl Iterator<Item = (Method, &'static str)> {
        NAMES.into_iter().map(move |(method, v5, v6)| match self {
            Self::V5 => (method, v5),
            Self::V6 => (method, v6),
        })
    }

    /// Returns a method's gRPC path, such as `/tfplugin6.Provider/ReadResource`.
    pub(crate) fn path(self, method: Method) -> String {
        let (_, name) =
            self.names().find(|(known, _)| *known == method).expect("every method has a name");
        format!("{}{name}", self.service())
    }

    pub(crate) fn method(self, path: &str) -> Option<Method> {
        let name = path.strip_prefix(self.service())?;
        self.names().find(|(_, known)| *known == name).map(|(method, _)| method)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_known_only_to_its_own_version() {
        assert_eq!(Protocol::V5.path(Method::Stop), "/tfplugin5.Provider/Stop");
        for (method, ..) in NAMES {
            assert_eq!(Protocol::V5.method(&Protocol::V5.path(method)), Some(method));
            assert_eq!(Protocol::V6.method(&Protocol::V6.path(method)), Some(method));
            assert_eq!(Protocol::V6.method(&Protocol::V5.path(method)), None);
        }
    }
}
