//! The `aws` and `awscc` providers.

use tfprobe_model::Value;

use super::{Arguments, Placement, text};

/// The account of AWS that a configuration is taken to be in if it names none.
pub const INVENTED_ACCOUNT: &str = "519402736851";
const DEFAULT_REGION: &str = "us-east-1";

pub(super) fn configure(name: &str, arguments: &mut Arguments<'_>) -> Placement {
    arguments.keep(&["default_tags", "ignore_tags", "skip_region_validation"]);
    let region = text(arguments.given, "region").map(str::to_owned).unwrap_or_else(|| {
        let region = arguments.mocked_or_invented("aws_region", "name", DEFAULT_REGION);
        if arguments.cloud.assumed().contains(&region) {
            arguments
                .cloud
                .note(format!("An {name} provider block sets no region, so {region} is assumed."));
        }
        region
    });
    arguments.set("region", region.as_str());
    arguments.set("access_key", "AKIASIMULATED0000000");
    arguments.set("secret_key", "simulated");
    // awscc reads this argument the wrong way round, and would turn the metadata client on.
    if name == "aws" {
        arguments.set("skip_metadata_api_check", true);
    }
    arguments.set("s3_use_path_style", true);
    // Zero would mean the default, which retries for minutes.
    arguments.set("max_retries", 1_i64);
    let account = stated_account(arguments.given).map(str::to_owned).unwrap_or_else(|| {
        arguments.mocked_or_invented("aws_caller_identity", "account_id", INVENTED_ACCOUNT)
    });
    Placement { account, region, ..Placement::default() }
}

/// Keeps the provider from asking its API who it is.
pub(super) fn skip_identity_checks(arguments: &mut Arguments<'_>) {
    arguments.set("skip_credentials_validation", true);
    arguments.set("skip_requesting_account_id", true);
}

/// Returns the account that the configuration names. No role is assumed, but the last one in the
/// chain says which account the objects are in.
fn stated_account(given: &Value) -> Option<&str> {
    // What is a list of blocks in aws is one object in awscc.
    let items = |name| {
        given
            .get(name)
            .map_or(&[][..], |value| value.items().unwrap_or(std::slice::from_ref(value)))
    };
    let roles = items("assume_role_with_web_identity").iter().chain(items("assume_role"));
    let of_role = roles.rev().find_map(|role| text(role, "role_arn")?.split(':').nth(4));
    let allowed = match items("allowed_account_ids") {
        [only] => only.as_str(),
        _ => None,
    };
    of_role
        .or(allowed)
        .filter(|account| account.len() == 12 && account.bytes().all(|byte| byte.is_ascii_digit()))
}
