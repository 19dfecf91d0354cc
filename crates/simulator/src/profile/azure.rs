//! The `azurerm` provider, and the others that sign in through Azure's command line.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::json;
use tfprobe_model::Value;

use super::{Arguments, Placement, text};

const INVENTED_SUBSCRIPTION: &str = "51940273-6851-4000-8000-000000000001";
const INVENTED_TENANT: &str = "51940273-6851-4000-8000-000000000002";
const INVENTED_USER: &str = "51940273-6851-4000-8000-000000000003";
const INVENTED_CLIENT: &str = "51940273-6851-4000-8000-000000000004";

pub(super) fn default_placement() -> Placement {
    let (account, tenant) = (INVENTED_SUBSCRIPTION.to_owned(), INVENTED_TENANT.to_owned());
    Placement { account, tenant, ..Placement::default() }
}

/// Whether the text is a UUID. No other text is written into the script.
fn is_uuid(text: &str) -> bool {
    text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

pub(super) fn configure(arguments: &mut Arguments<'_>) -> Placement {
    arguments.keep(&[
        "features",
        "storage_use_azuread",
        "default_tags",
        "default_location",
        "default_name",
        "disable_default_output",
    ]);
    // Otherwise azapi reads the real object to plan any edit to its `body` or its `type`.
    if arguments.set("ignore_no_op_changes", false)
        && arguments.given.get("ignore_no_op_changes") != Some(&false.into())
    {
        arguments.cloud.note("azapi was not asked whether the real object already has an edited `body`, so a change may be overstated.".to_owned());
    }
    if let Some(features) = arguments.schema.blocks.get("features")
        && arguments.values.get("features").is_none_or(Value::is_blank)
    {
        let empty = features.block.empty_value();
        arguments.values.insert("features".into(), Value::list(empty.ty(), [empty]));
    }
    let id = |name, invented: &str| {
        let given = text(arguments.given, name).filter(|id| is_uuid(id)).map(str::to_owned);
        let id = given.unwrap_or_else(|| {
            arguments.mocked_or_invented("azurerm_client_config", name, invented)
        });
        if is_uuid(&id) { id } else { invented.to_owned() }
    };
    let (account, tenant) =
        (id("subscription_id", INVENTED_SUBSCRIPTION), id("tenant_id", INVENTED_TENANT));
    arguments.mocked_or_invented("azurerm_client_config", "object_id", INVENTED_USER);
    arguments.set("subscription_id", account.as_str());
    arguments.set("use_cli", true);
    arguments.set("use_msi", false);
    if !arguments.set("resource_provider_registrations", "none") {
        arguments.set("skip_provider_registration", true);
    }
    Placement { account, tenant, ..Placement::default() }
}

/// Returns a stand-in for `az`, whose token is unsigned. The provider only reads the claims in it.
pub(super) fn cli(placement: &Placement) -> String {
    let Placement { account, tenant, .. } = placement;
    let claims = json!({"oid": INVENTED_USER, "tid": tenant, "appid": INVENTED_CLIENT});
    let [header, claims] = [json!({"alg": "none"}), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let token = json!({
        "accessToken": format!("{header}.{claims}.none"),
        "expiresOn": "2099-01-01 00:00:00.000000",
        "subscription": account,
        "tenant": tenant,
        "tokenType": "Bearer",
    });
    let shown = json!({
        "environmentName": "AzureCloud",
        "id": account,
        "isDefault": true,
        "name": "simulated",
        "state": "Enabled",
        "tenantId": tenant,
        "user": {"name": "simulated@example.com", "type": "user"},
    });
    // Early releases of azurerm 3 ask for the user, whose key the command line renamed in 2.37.
    let user = json!({"id": INVENTED_USER, "objectId": INVENTED_USER});
    format!(
        r#"#!/bin/sh
case "$*" in
  version*) echo '{{"azure-cli": "2.70.0"}}' ;;
  "account show"*) echo '{shown}' ;;
  "account list"*) echo '[{shown}]' ;;
  "ad signed-in-user show"*) echo '{user}' ;;
  "account get-access-token"*) echo '{token}' ;;
  *) echo "az is simulated, and cannot run: $*" >&2; exit 1 ;;
esac
"#
    )
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn az(arguments: &str) -> Option<serde_json::Value> {
        let script = cli(&default_placement());
        let ran =
            Command::new("sh").args(["-c", &script, "az"]).args(arguments.split(' ')).output();
        serde_json::from_slice(&ran.unwrap().stdout).ok()
    }

    #[test]
    fn the_command_line_says_who_is_signed_in_and_knows_no_resource() {
        assert_eq!(az("account show -o=json").unwrap()["id"], INVENTED_SUBSCRIPTION);
        assert_eq!(az("ad signed-in-user show -o=json").unwrap()["id"], INVENTED_USER);
        assert_eq!(az("group list"), None);
    }
}
