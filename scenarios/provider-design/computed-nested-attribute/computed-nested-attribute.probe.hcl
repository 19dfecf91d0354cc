question = "Is the plan empty after the API fills in an optional and computed nested attribute?"
link     = "https://github.com/hashicorp/terraform-plugin-framework/issues/898"

matrix {
  name = ["required", "optional and computed"]
}

resource_type "stub_server" {
  attribute "id" { computed = true }

  attribute "ports" {
    optional       = true
    computed       = true
    nested         = "set"
    plan_modifiers = ["use_state_for_unknown"]
    returns        = [{ name = "http" }]

    attribute "name" {
      required = matrix.name == "required"
      optional = matrix.name != "required"
      computed = matrix.name != "required"
    }
  }
}

step "create" {
  answer {
    converges = true
  }
}

step "plan again" {
  command = "plan"

  # A state with a value that only a configuration can set makes the engine think that `ports` was
  # removed. It proposes null, so the framework sees a change, and the id turns unknown.
  expect {
    when    = matrix.name == "required"
    engines = { tofu = "*", terraform = ">= 1.5" }
    actions = { "stub_server.a" = "update" }
    planned = { "stub_server.a" = { id = unknown, ports = [{ name = "http" }] } }
  }

  expect {
    when    = matrix.name == "required"
    engines = { terraform = "< 1.4" }
    actions = { "stub_server.a" = "no-op" }
  }

  expect {
    when    = matrix.name != "required"
    actions = { "stub_server.a" = "no-op" }
  }
}
