question = "Does removing an argument from the configuration clear it?"
link     = "https://github.com/gravitational/teleport/issues/69670"

matrix {
  logins = ["optional and computed", "with a default"]
}

resource_type "stub_role" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "logins" {
    type     = list(string)
    optional = true
    computed = true
    default  = matrix.logins == "with a default" ? [] : null
  }
}

step "create" {
  variables = { logins = ["root"] }
}

step "remove the argument" {
  variables = { logins = null }

  answer {
    state = { "stub_role.a.logins" = [] }
  }

  # The engine proposes the value in state, so nothing looks changed.
  expect {
    when    = matrix.logins == "optional and computed"
    actions = { "stub_role.a" = "no-op" }
    state   = { "stub_role.a.logins" = ["root"] }
  }

  expect {
    when      = matrix.logins == "with a default"
    actions   = { "stub_role.a" = "update" }
    converges = true
  }
}
