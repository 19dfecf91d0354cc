//! How each provider is configured without the user's credentials. Its configuration is built anew
//! from the few arguments that are known to be harmless and to matter to a plan.

mod aws;
mod azure;
mod generic;
mod google;

pub use aws::INVENTED_ACCOUNT;

use std::collections::BTreeMap;

use tfprobe_model::schema::BlockSchema;
use tfprobe_model::{Reach, Value};

use crate::cloud::Cloud;
use crate::inventions::{Entry, Invention};
use crate::values::{key, text, unknowns_as_null};

/// The name of the provider, and of its one data source, that runs a program of the user's.
pub const RUNS_PROGRAMS: &str = "external";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Aws,
    Google,
    Azure,
    Other,
}

/// The place where a configuration of a provider puts its objects. A field that does not apply is
/// empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// An account of AWS, a project of Google or a subscription of Azure.
    pub account: String,
    pub tenant: String,
    pub region: String,
    pub zone: String,
}

impl Placement {
    /// Returns a place that suits a type's cloud, for a value that no provider's configuration is behind.
    pub fn usual_for(type_name: &str) -> Self {
        let (account, region, zone) = match type_name.split('_').next() {
            Some("google") => ("simulated-project", "us-central1", "us-central1-a"),
            Some("azurerm" | "azuread" | "azapi") => return azure::default_placement(),
            _ => (INVENTED_ACCOUNT, "us-east-1", "us-east-1a"),
        };
        Self {
            account: account.into(),
            tenant: String::new(),
            region: region.into(),
            zone: zone.into(),
        }
    }

    pub fn key(&self) -> String {
        format!("{}/{}", self.account, self.region)
    }

    pub fn partition(&self) -> &'static str {
        match &self.region {
            region if region.starts_with("cn-") => "aws-cn",
            region if region.starts_with("us-gov-") => "aws-us-gov",
            _ => "aws",
        }
    }
}

pub struct Setup {
    /// The arguments to configure the provider with, to be tried in this order. There is at least
    /// one set.
    pub attempts: Vec<Value>,
    pub placement: Placement,
    /// The advice for the user if no attempt works.
    pub advice: String,
}

/// A provider's new configuration, which starts empty.
struct Arguments<'a> {
    schema: &'a BlockSchema,
    given: &'a Value,
    cloud: &'a Cloud,
    values: BTreeMap<String, Value>,
}

impl Arguments<'_> {
    fn keep(&mut self, names: &[&str]) {
        for name in names {
            if let Some(value) = self.given.get(name).filter(|value| !value.is_null()) {
                self.values.insert((*name).to_owned(), value.clone());
            }
        }
    }

    /// Sets an argument, and returns whether this release of the provider has it.
    fn set(&mut self, name: &str, value: impl Into<Value>) -> bool {
        let ty = self.schema.attributes.get(name).map(|attribute| attribute.implied_type());
        let value = ty.and_then(|ty| value.into().convert(&ty).ok());
        value.map(|value| self.values.insert(name.to_owned(), value)).is_some()
    }

    /// Returns an id that only the real service knows, unless a mock of this data source or the
    /// user's state supplies it.
    fn mocked_or_invented(&self, data_source: &str, attribute: &str, invented: &str) -> String {
        if let Some(mocked) = text(&self.cloud.defaults(true, data_source), attribute) {
            self.cloud.assume(mocked);
            return mocked.to_owned();
        }
        if let Some(stored) = self.cloud.stored_place(data_source, attribute) {
            return stored;
        }
        self.cloud.assume(invented);
        let invention = Invention {
            is_data_source: true,
            type_name: data_source.to_owned(),
            path: tfprobe_model::AttributePath(vec![key(attribute)]),
            value: invented.into(),
        };
        let entry = Entry { invention, marker: None, owner: String::new() };
        self.cloud.ledger().add(entry);
        invented.to_owned()
    }

    fn to_value(&self) -> Value {
        Value::object(self.values.clone())
    }
}

pub struct Profile {
    pub name: String,
    major_version: Option<u64>,
    pub family: Family,
}

impl Profile {
    pub fn new(source: &str, version: Option<&str>) -> Self {
        let name = source.rsplit('/').next().unwrap_or_default().to_owned();
        let family = match name.as_str() {
            "aws" | "awscc" => Family::Aws,
            "google" | "google-beta" => Family::Google,
            "azurerm" | "azuread" | "azapi" => Family::Azure,
            _ => Family::Other,
        };
        let major_version = version.and_then(|version| version.split('.').next()?.parse().ok());
        Self { name, major_version, family }
    }

    /// Whether only the provider's data sources reach a service, so that its resources can be real.
    pub fn has_local_resources(&self) -> bool {
        Reach::of_official(&self.name) == Reach::StateAndLookups
    }

    /// Returns the placement of a process that has not been configured yet.
    pub fn default_placement(&self) -> Placement {
        if self.family == Family::Azure { azure::default_placement() } else { Placement::default() }
    }

    pub fn environment(&self, api_url: &str) -> Vec<(String, String)> {
        let mut all = vec![("HTTP_PROXY", api_url), ("HTTPS_PROXY", api_url)];
        match self.family {
            Family::Aws => all.push(("AWS_ENDPOINT_URL", api_url)),
            // The provider asks the metadata server even when it is given a token.
            Family::Google => {
                all.push(("GCE_METADATA_HOST", api_url.trim_start_matches("http://")))
            }
            // It would fetch the list of locations. Release 5 does not, and rejects the variable.
            Family::Azure if self.major_version.is_none_or(|major| major < 5) => {
                all.push(("ARM_PROVIDER_ENHANCED_VALIDATION", "false"));
            }
            Family::Azure | Family::Other => {}
        }
        all.push(("AWS_EC2_METADATA_DISABLED", "true"));
        all.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    pub fn programs(&self, placement: &Placement) -> Vec<(&'static str, String)> {
        Vec::from_iter((self.family == Family::Azure).then(|| ("az", azure::cli(placement))))
    }

    pub fn setup(&self, schema: &BlockSchema, given: &Value, cloud: &Cloud) -> Setup {
        let given = &unknowns_as_null(given);
        let values = schema.empty_value().entries().cloned().unwrap_or_default();
        let mut arguments = Arguments { schema, given, cloud, values };
        let placement = match self.family {
            Family::Aws => aws::configure(&self.name, &mut arguments),
            Family::Google => google::configure(&mut arguments),
            Family::Azure => azure::configure(&mut arguments),
            Family::Other => return generic::setup(&self.name, arguments),
        };
        let advice = format!(
            "The {} provider was given stand-in credentials, and from its block only the region, \
             project, default tags and similar settings. Check those against the error above.",
            self.name
        );
        // These providers retry nothing here, so a busy machine can fail one attempt.
        let mut attempts = vec![arguments.to_value(); 2];
        // Older releases do not read AWS_ENDPOINT_URL, and so cannot ask the mock who they are.
        if self.family == Family::Aws {
            aws::skip_identity_checks(&mut arguments);
            attempts.push(arguments.to_value());
        }
        Setup { attempts, placement, advice }
    }
}
