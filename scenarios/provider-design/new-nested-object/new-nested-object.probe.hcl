question = "Can an object be added to a nested attribute whose computed id keeps its state?"
link     = "https://github.com/hashicorp/terraform-plugin-framework/issues/1197"

matrix {
  modifier = ["use_state_for_unknown", "use_non_null_state_for_unknown"]
}

resource_type "stub_pipeline" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "tables" {
    required = true
    nested   = "map"

    attribute "name" { required = true }

    attribute "uuid" {
      computed       = true
      plan_modifiers = [matrix.modifier]
      returns        = "uuid-of-${object.name}"
    }
  }
}

step "create" {
  variables = { tables = ["account"] }
}

step "add a table" {
  variables = { tables = ["account", "order"] }

  answer {
    error = false
  }

  # The new table has no state, and the modifier plans that null as if it were the id.
  expect {
    when    = matrix.modifier == "use_state_for_unknown"
    planned = { "stub_pipeline.a.tables.order.uuid" = null }
    error   = "Provider produced inconsistent result after apply"
  }

  expect {
    when      = matrix.modifier == "use_non_null_state_for_unknown"
    planned   = { "stub_pipeline.a" = { "tables.account.uuid" = "uuid-of-account", "tables.order.uuid" = unknown } }
    converges = true
  }
}
