//! Each error here was recorded from aws 6.46.0, azurerm 4.74.0 or google 7.33.0. They are the
//! `refusal`s that `TFPROBE_LOG=debug tfprobe forces` logs. The long one of Azure's is cut short.

use super::*;

fn texts(all: &[&str]) -> Vec<String> {
    all.iter().map(|text| text.to_string()).collect()
}

fn format(phrase: &str) -> Clue {
    Clue::Format(catalogue::formats_named_in(phrase).next().unwrap())
}

fn given(value: &str) -> Clue {
    Clue::Given(value.into())
}

fn custom_type(valid_value: &str) -> Clue {
    Clue::CustomType { valid_value: valid_value.into() }
}

#[track_caller]
fn assert_clues(error: &str, expected: &[Clue]) {
    assert_eq!(clues_in(error, ""), expected, "{error}");
}

#[test]
fn an_enumeration_is_read_from_both_sdks() {
    assert_clues(
        r#"expected address_type to be one of ["INTERNAL" "EXTERNAL" ""], got onebx"#,
        &[Clue::OneOf(texts(&["INTERNAL", "EXTERNAL"])), given("onebx")],
    );
    assert_clues(
        "expected ipv6_netmask_length to be one of [44 48 52 56 60 64], got 10",
        &[Clue::OneOf(texts(&["44", "48", "52", "56", "60", "64"])), given("10")],
    );
    assert_clues(
        "Invalid String Enum Value: The provided value does not match any valid values.\n\n\
         Path: auto_update\nGiven Value: onebx\nValid Values: [ENABLED DISABLED ]",
        &[Clue::OneOf(texts(&["ENABLED", "DISABLED"])), custom_type("ENABLED"), given("onebx")],
    );
}

#[test]
fn a_format_is_found_in_the_catalogue() {
    assert_clues(
        "Invalid RFC3339 String Value: A string value was provided that is not valid RFC3339 \
         string format.\n\nGiven Value: oneex\nError: parsing time \"oneex\" as \
         \"2006-01-02T15:04:05Z07:00\": cannot parse \"oneex\" as \"2006\"",
        &[format("rfc3339"), custom_type("2020-01-02T03:04:05Z"), given("oneex")],
    );
    assert_clues(
        r#""permissions_boundary" (onebx) is an invalid ARN: arn: invalid prefix"#,
        &[format("arn"), custom_type("arn:aws:iam::000000000000:role/simulated")],
    );
    assert_clues(
        "Invalid Attribute Value: Attribute cidr_ipv4 value must be a valid IPv4 CIDR that \
         represents a network address, got: onebx",
        &[format("cidr"), format("ipv4"), custom_type("198.18.0.0/24"), given("onebx")],
    );
}

#[test]
fn bounds_prefixes_and_patterns_are_read() {
    assert_clues(
        "expected max_message_size to be in the range (1024 - 1048576), got 10",
        &[Clue::Bounds(1024.0, Some(1_048_576.0)), given("10")],
    );
    assert_clues(
        r#""account_id" ("a") must be between 6 and 30 characters long"#,
        &[Clue::Length(6)],
    );
    assert_clues(
        "Not enough list items: Attribute ip_address requires 2 item minimum, but config has only \
         1 declared.",
        &[Clue::LeastItems(2), Clue::Missing],
    );
    assert_clues(
        r#""name" must begin with 'alias/' and only contain [0-9A-Za-z_/-]"#,
        &[Clue::Prefix("alias/".into())],
    );
    assert_clues(
        r#""account_id" ("123456789012") must match regex "^[a-z]([-a-z0-9]*[a-z0-9])?$""#,
        &[Clue::Pattern("^[a-z]([-a-z0-9]*[a-z0-9])?$".into())],
    );
    assert_clues("invalid queue name: exampletwo", &[]);
}

#[test]
fn azure_shows_an_example_of_an_id() {
    let example = "/subscriptions/12345678-1234-9876-4563-123456789012/resourceGroups/\
                   example-resource-group/providers/Microsoft.KeyVault/vaults/vaultValue";
    let error = format!(
        "parsing \"onedx\": parsing the KeyVault ID: the number of segments didn't match\n\n\
         Expected a KeyVault ID that matched (containing 8 segments):\n\n> {example}\n\n\
         However this value was provided (which was parsed into 0 segments):\n\n> onedx\n"
    );
    assert_clues(&error, &[Clue::IdLike(example.into()), format("keyvault")]);
}

#[test]
fn an_error_about_several_arguments_is_a_conflict_or_a_lack() {
    let conflict = r#"Conflicting configuration arguments: "name": conflicts with name_prefix"#;
    assert_clues(conflict, &[Clue::Conflict]);
    assert_clues("content-based deduplication can only be set for FIFO queue", &[Clue::Conflict]);
    assert_clues(
        "Missing required argument: \"customer_owned_ipv4_pool\": all of \
         `customer_owned_ipv4_pool,map_customer_owned_ip_on_launch,outpost_arn` must be specified",
        &[Clue::Missing, Clue::AllOf],
    );
}

#[test]
fn paths_are_given_without_their_indices() {
    let error = "invalid value for ip_address_pool.0.number_of_ip_addresses \
                 (`number_of_ip_addresses` must be a string that represents a positive number)";
    assert!(paths_in(error).contains(&"ip_address_pool.number_of_ip_addresses".to_owned()));
}
