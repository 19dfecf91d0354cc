question = "Does RequiresReplace on an optional and computed name replace the object when something else is edited?"
link     = "https://github.com/hashicorp/terraform-plugin-framework/issues/187"

matrix {
  modifiers = ["replace", "replace, keep", "keep, replace", "replace if configured"]
}

resource_type "stub_function" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "name" {
    optional = true
    computed = true
    plan_modifiers = {
      "replace" = ["requires_replace"]
      "replace, keep"         = ["requires_replace", "use_state_for_unknown"]
      "keep, replace"         = ["use_state_for_unknown", "requires_replace"]
      "replace if configured" = ["requires_replace_if_configured"]
    }[matrix.modifiers]
  }

  attribute "description" { optional = true }
}

step "create, and let the API choose the name" {}

step "edit the description" {
  command   = "plan"
  variables = { description = "new" }

  answer {
    actions = { "stub_function.a" = "replace" }
  }

  # The edit makes the name unknown, and an unknown differs from the state.
  expect {
    when          = matrix.modifiers == "replace"
    actions       = { "stub_function.a" = "replace" }
    replace_paths = { "stub_function.a" = ["name"] }
  }

  # The order does not matter: the engine ignores a request to replace over an unchanged value.
  expect {
    when    = contains(["keep, replace", "replace, keep"], matrix.modifiers)
    actions = { "stub_function.a" = "update" }
    planned = { "stub_function.a.name" = known }
  }

  expect {
    when    = matrix.modifiers == "replace if configured"
    actions = { "stub_function.a" = "update" }
    planned = { "stub_function.a.name" = unknown }
  }
}

step "control: choose a name" {
  command   = "plan"
  variables = { name = "chosen" }

  expect {
    replace_paths = { "stub_function.a" = ["name"] }
  }
}
