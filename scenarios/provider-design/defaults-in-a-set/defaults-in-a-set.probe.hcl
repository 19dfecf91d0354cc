question = "Is the plan empty after an apply, if a nested object has two defaults and the configuration sets one?"
link     = "https://github.com/hashicorp/terraform-plugin-framework/issues/867"

matrix {
  nested = ["set", "list"]
}

resource_type "stub_policy" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "rules" {
    required = true
    nested   = matrix.nested

    attribute "name" { required = true }

    attribute "enabled" {
      type     = bool
      optional = true
      computed = true
      default  = false
    }

    attribute "logged" {
      type     = bool
      optional = true
      computed = true
      default  = false
    }
  }
}

step "create" {
  answer {
    converges = true
  }

  expect {
    state = { "stub_policy.a.rules" = [{ name = "ssh", enabled = true, logged = false }] }
  }

  expect {
    engines   = { tofu = "*", terraform = ">= 1.5" }
    converges = matrix.nested == "list"
  }

  expect {
    engines   = { terraform = "< 1.4" }
    converges = true
  }
}

# With `logged` from the state in it, the member equals none in the configuration. So the framework
# takes `enabled` as not configured, and plans its default.
step "apply again" {
  when = matrix.nested == "set"

  expect {
    engines = { tofu = "*", terraform = ">= 1.5" }
    actions = { "stub_policy.a" = "update" }
    state   = { "stub_policy.a.rules" = [{ name = "ssh", enabled = false, logged = false }] }
  }
}

step "and again" {
  when = matrix.nested == "set"

  expect {
    engines = { tofu = "*", terraform = ">= 1.5" }
    actions = { "stub_policy.a" = "update" }
    state   = { "stub_policy.a.rules" = [{ name = "ssh", enabled = true, logged = false }] }
  }
}
