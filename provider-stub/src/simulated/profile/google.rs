//! The `google` and `google-beta` providers.

use super::{Arguments, Scope, text};

const INVENTED_PROJECT: &str = "simulated-519402";
const DEFAULT_REGION: &str = "us-central1";

pub(super) fn configure(arguments: &mut Arguments<'_>) -> Scope {
    arguments.keep(&[
        "zone",
        "default_labels",
        "add_terraform_attribution_label",
        "terraform_attribution_label_addition_strategy",
        "deletion_policy",
    ]);
    let given = arguments.given;
    let account = text(given, "project").map(str::to_owned).unwrap_or_else(|| {
        arguments.mocked_or_invented("google_project", "project_id", INVENTED_PROJECT)
    });
    let of_zone = || Some(text(given, "zone")?.rsplit_once('-')?.0);
    let region = text(given, "region").or_else(of_zone).unwrap_or(DEFAULT_REGION).to_owned();
    // No real zone has this letter, so it is recognised as invented wherever it turns up.
    let zone = text(given, "zone").map_or_else(|| format!("{region}-z"), str::to_owned);
    arguments.set("project", account.as_str());
    arguments.set("region", region.as_str());
    arguments.set("zone", zone.as_str());
    arguments.set("access_token", "simulated");
    Scope { account, region, zone, ..Scope::default() }
}
