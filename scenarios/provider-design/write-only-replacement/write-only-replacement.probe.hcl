question = "Does a new value for a write-only attribute with RequiresReplace replace the object?"
link     = "https://github.com/hashicorp/terraform-plugin-framework/issues/1226"
engines  = { tofu = ">= 1.11", terraform = ">= 1.11" }

resource_type "stub_secret" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "value_wo" {
    required       = true
    write_only     = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "value_wo_version" {
    type           = number
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "checksum" {
    computed = true
    returns  = md5(config.value_wo)
  }
}

step "create" {
  variables = { value = "the first secret", value_version = 1 }
}

# The modifier compares the plan with the state, and the attribute is null in both.
step "change the value" {
  variables = { value = "the second secret" }

  answer {
    actions = { "stub_secret.a" = "replace" }
  }

  expect {
    actions = { "stub_secret.a" = "no-op" }
    state   = { "stub_secret.a" = { value_wo = null, checksum = md5("the first secret") } }
  }
}

step "raise the version beside it" {
  variables = { value_version = 2 }

  expect {
    replace_paths = { "stub_secret.a" = ["value_wo_version"] }
    state         = { "stub_secret.a" = { value_wo = null, checksum = md5("the second secret") } }
  }
}
