//! The `google` and `google-beta` providers.

use super::{Arguments, Placement, text};

const INVENTED_PROJECT: &str = "simulated-519402";
const DEFAULT_REGION: &str = "us-central1";

pub(super) fn configure(arguments: &mut Arguments<'_>) -> Placement {
    arguments.keep(&[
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
    let assumed =
        |name, value: &str| arguments.mocked_or_invented("google_client_config", name, value);
    let region = text(given, "region").or_else(of_zone).map(str::to_owned);
    let region = region.unwrap_or_else(|| assumed("region", DEFAULT_REGION));
    // No real zone has this letter, so it is not mistaken for one that the user wrote.
    let zone = text(given, "zone").map(str::to_owned);
    let zone = zone.unwrap_or_else(|| assumed("zone", &format!("{region}-z")));
    arguments.set("project", account.as_str());
    arguments.set("region", region.as_str());
    arguments.set("zone", zone.as_str());
    // The provider reads the token from a file if one has this name, so the name is an unlikely one.
    arguments.set("access_token", "simulated-519402736851");
    Placement { account, region, zone, ..Placement::default() }
}
