# Resources of hashicorp/random 3.9.0, time 0.14.0 and tls 4.3.0, declared for the stub.

resource_type "stub_random_pet" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "keepers" {
    type     = map(string)
    optional = true
    # A new key whose value is null replaces nothing.
    requires_replace_if = anytrue(concat(
      [for key, value in coalesce(config_value, {}) : value != try(state_value[key], null)],
      [for key, value in coalesce(state_value, {}) : !contains(keys(coalesce(config_value, {})), key)],
    ))
  }

  attribute "length" {
    type           = number
    optional       = true
    computed       = true
    default        = 2
    plan_modifiers = ["requires_replace"]
  }

  attribute "prefix" {
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "separator" {
    optional       = true
    computed       = true
    default        = "-"
    plan_modifiers = ["requires_replace"]
  }
}

resource_type "stub_random_integer" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "keepers" {
    type     = map(string)
    optional = true
    # A new key whose value is null replaces nothing.
    requires_replace_if = anytrue(concat(
      [for key, value in coalesce(config_value, {}) : value != try(state_value[key], null)],
      [for key, value in coalesce(state_value, {}) : !contains(keys(coalesce(config_value, {})), key)],
    ))
  }

  attribute "min" {
    type           = number
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "max" {
    type           = number
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "seed" {
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "result" {
    type           = number
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }
}

resource_type "stub_random_shuffle" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "keepers" {
    type     = map(string)
    optional = true
    # A new key whose value is null replaces nothing.
    requires_replace_if = anytrue(concat(
      [for key, value in coalesce(config_value, {}) : value != try(state_value[key], null)],
      [for key, value in coalesce(state_value, {}) : !contains(keys(coalesce(config_value, {})), key)],
    ))
  }

  attribute "seed" {
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "input" {
    type           = list(string)
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "result_count" {
    type           = number
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "result" {
    type           = list(string)
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }
}

resource_type "stub_random_bytes" {
  attribute "keepers" {
    type           = map(string)
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "length" {
    type           = number
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "base64" {
    computed       = true
    sensitive      = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "hex" {
    computed       = true
    sensitive      = true
    plan_modifiers = ["use_state_for_unknown"]
  }
}

resource_type "stub_time_sleep" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "create_duration" { optional = true }

  attribute "destroy_duration" { optional = true }

  attribute "triggers" {
    type           = map(string)
    optional       = true
    plan_modifiers = ["requires_replace"]
  }
}

resource_type "stub_time_static" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "triggers" {
    type           = map(string)
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "rfc3339" {
    optional       = true
    computed       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "year" {
    type     = number
    computed = true
  }

  attribute "month" {
    type     = number
    computed = true
  }

  attribute "day" {
    type     = number
    computed = true
  }

  attribute "hour" {
    type     = number
    computed = true
  }

  attribute "minute" {
    type     = number
    computed = true
  }

  attribute "second" {
    type     = number
    computed = true
  }

  attribute "unix" {
    type     = number
    computed = true
  }
}

resource_type "stub_time_offset" {
  attribute "id" { computed = true }

  attribute "base_rfc3339" {
    optional = true
    computed = true
  }

  attribute "triggers" {
    type           = map(string)
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "offset_years" {
    type     = number
    optional = true
  }

  attribute "offset_months" {
    type     = number
    optional = true
  }

  attribute "offset_days" {
    type     = number
    optional = true
  }

  attribute "offset_hours" {
    type     = number
    optional = true
  }

  attribute "offset_minutes" {
    type     = number
    optional = true
  }

  attribute "offset_seconds" {
    type     = number
    optional = true
  }

  attribute "rfc3339" { computed = true }

  attribute "year" {
    type     = number
    computed = true
  }

  attribute "month" {
    type     = number
    computed = true
  }

  attribute "day" {
    type     = number
    computed = true
  }

  attribute "hour" {
    type     = number
    computed = true
  }

  attribute "minute" {
    type     = number
    computed = true
  }

  attribute "second" {
    type     = number
    computed = true
  }

  attribute "unix" {
    type     = number
    computed = true
  }
}

resource_type "stub_tls_private_key" {
  version = 1

  attribute "id" { computed = true }

  attribute "algorithm" {
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "rsa_bits" {
    type           = number
    optional       = true
    computed       = true
    default        = 2048
    plan_modifiers = ["requires_replace"]
  }

  attribute "ecdsa_curve" {
    optional       = true
    computed       = true
    default        = "P224"
    plan_modifiers = ["requires_replace"]
  }

  attribute "private_key_pem" {
    computed  = true
    sensitive = true
  }

  attribute "private_key_openssh" {
    computed  = true
    sensitive = true
  }

  attribute "private_key_pem_pkcs8" {
    computed  = true
    sensitive = true
  }

  attribute "public_key_pem" { computed = true }

  attribute "public_key_openssh" { computed = true }

  attribute "public_key_fingerprint_md5" { computed = true }

  attribute "public_key_fingerprint_sha256" { computed = true }
}

resource_type "stub_tls_self_signed_cert" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "private_key_pem" {
    required            = true
    sensitive           = true
    requires_replace_if = startswith(state_value, "-----BEGIN ")
  }

  attribute "validity_period_hours" {
    type           = number
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "allowed_uses" {
    type           = list(string)
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "dns_names" {
    type           = list(string)
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "ip_addresses" {
    type           = list(string)
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "uris" {
    type           = list(string)
    optional       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "early_renewal_hours" {
    type     = number
    optional = true
    computed = true
    default  = 0
  }

  attribute "is_ca_certificate" {
    type           = bool
    optional       = true
    computed       = true
    default        = false
    plan_modifiers = ["requires_replace"]
  }

  attribute "set_subject_key_id" {
    type           = bool
    optional       = true
    computed       = true
    default        = false
    plan_modifiers = ["requires_replace"]
  }

  attribute "set_authority_key_id" {
    type           = bool
    optional       = true
    computed       = true
    default        = false
    plan_modifiers = ["requires_replace"]
  }

  attribute "max_path_length" {
    type           = number
    optional       = true
    computed       = true
    plan_modifiers = ["use_state_for_unknown", "requires_replace"]
    returns        = null
  }

  attribute "ready_for_renewal" {
    type     = bool
    computed = true
    default  = false
  }

  attribute "cert_pem" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "validity_start_time" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "validity_end_time" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "key_algorithm" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  block "subject" {
    nested         = "list"
    plan_modifiers = ["requires_replace"]

    attribute "common_name" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "organization" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "organizational_unit" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "locality" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "province" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "country" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "postal_code" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "serial_number" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "email_address" {
      optional       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "street_address" {
      type           = list(string)
      optional       = true
      plan_modifiers = ["requires_replace"]
    }
  }
}
