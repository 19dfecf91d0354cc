//! Any other provider. Nothing says which of its strings are secret, so a string is passed on only
//! if its name says that it is a place.

use tfprobe_model::schema::AttributeSchema;
use tfprobe_model::{Type, Value};

use super::{Arguments, Placement, Setup, text};

/// The last words of arguments that say where objects go.
const PLACES: [&str; 10] = [
    "region",
    "zone",
    "location",
    "project",
    "namespace",
    "owner",
    "organization",
    "org",
    "datacenter",
    "environment",
];
/// The last words of arguments that say where the service is. Such an address may hold a password.
const ADDRESSES: [&str; 7] = ["url", "uri", "endpoint", "host", "hostname", "address", "server"];
/// The last words of arguments that a provider commonly takes from the environment.
const TOKENS: [&str; 2] = ["token", "api_key"];
/// Arguments and blocks that say what to put on every object.
const LABELLING: [&str; 5] =
    ["default_tags", "default_labels", "ignore_tags", "ignore_labels", "ignore_annotations"];

const STAND_IN_ADDRESS: &str = "https://simulated.invalid/";
/// Some providers check that a token has 40 characters.
const STAND_IN_SECRET: &str = "simulated0000000000000000000000000000000";

fn ends_in(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name == *word || name.ends_with(&format!("_{word}")))
}

fn is_harmless(name: &str, attribute: &AttributeSchema) -> bool {
    !attribute.sensitive
        && match attribute.implied_type() {
            Type::Bool | Type::Number => true,
            Type::String => ends_in(name, &PLACES),
            _ => false,
        }
}

fn stand_in(name: &str, given: Option<&str>) -> &'static str {
    match given {
        _ if !ends_in(name, &ADDRESSES) => STAND_IN_SECRET,
        Some(address) if !address.contains("://") => "simulated.invalid",
        _ => STAND_IN_ADDRESS,
    }
}

pub(super) fn setup(provider: &str, mut arguments: Arguments<'_>) -> Setup {
    let (schema, given) = (arguments.schema, arguments.given);
    let mut withheld = Vec::new();
    arguments.keep(&LABELLING);
    for (name, attribute) in &schema.attributes {
        let is_given = given.get(name).is_some_and(|value| !value.is_blank());
        if is_harmless(name, attribute) || LABELLING.contains(&name.as_str()) {
            arguments.keep(&[name]);
        } else if is_given || attribute.presence.is_required() {
            withheld.push(name.as_str());
            // A stand-in for a path or a certificate would only fail to load.
            let is_loaded =
                ["path", "file", "cert", "client_key"].iter().any(|word| name.contains(word));
            if !is_loaded || attribute.presence.is_required() {
                arguments.set(name, stand_in(name, text(given, name)));
            }
        }
    }
    for (name, nested) in
        schema.blocks.iter().filter(|(name, _)| !LABELLING.contains(&name.as_str()))
    {
        if given.get(name).is_some_and(|value| !value.is_blank()) {
            withheld.push(name);
        }
        let empty = nested.block.empty_value();
        if nested.min_items > 0
            && let Ok(one) = Value::tuple([empty]).convert(&nested.implied_type())
        {
            arguments.values.insert(name.clone(), one);
        }
    }
    let plain = arguments.to_value();
    if !withheld.is_empty() {
        let names = withheld.join(", ");
        arguments.cloud.note(format!("The {provider} provider was not given the real {names}."));
    }

    for (name, attribute) in &schema.attributes {
        if name.starts_with("skip_") && attribute.implied_type() == Type::Bool {
            arguments.set(name, true);
        } else if ends_in(name, &TOKENS) && arguments.values.get(name).is_some_and(Value::is_blank)
        {
            arguments.set(name, STAND_IN_SECRET);
        }
    }
    let region = text(&plain, "region").unwrap_or_default().to_owned();
    let open = schema.attributes.iter().filter(|(name, attribute)| {
        is_harmless(name, attribute) && plain.get(name).is_some_and(Value::is_null)
    });
    let advice = advice(provider, &withheld, &Vec::from_iter(open.map(|(name, _)| name.as_str())));
    let placement = Placement { region, ..Placement::default() };
    Setup { attempts: vec![plain, arguments.to_value()], placement, advice }
}

fn advice(provider: &str, withheld: &[&str], open: &[&str]) -> String {
    let mut advice = format!(
        "A simulated provider has no network, no environment variables and none of your credentials, \
         and {provider} did not start that way."
    );
    if !withheld.is_empty() {
        advice += &format!(" These arguments were withheld or replaced: {}.", withheld.join(", "));
    }
    advice += " Supply in its provider block what it would take from the environment (a secret may \
               have any value), and whatever turns off its checks against the service.";
    if !open.is_empty() {
        advice += &format!(" These are not set, and would be passed on: {}.", open.join(", "));
    }
    advice + " If it cannot start without its service, name only the other providers in `simulate`."
}
