question = "If the API answers with a name in lower case, does an apply succeed and leave an empty plan?"
link     = "https://github.com/hashicorp/terraform-provider-tfe/issues/2038"

matrix {
  design = ["save the response", "save the plan", "semantic equality"]
}

resource_type "stub_project" {
  saves = matrix.design == "save the plan" ? "plan" : "response"

  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "organization" {
    required        = true
    normalise       = lower(value)
    semantic_equals = matrix.design == "semantic equality" && lower(prior) == lower(value)
  }
}

step "create" {
  answer {
    converges = true
  }

  expect {
    when  = matrix.design == "save the response"
    error = "Provider produced inconsistent result after apply"
  }

  # Each refresh brings the lower case back.
  expect {
    when      = matrix.design == "save the plan"
    converges = false
  }

  expect {
    when      = matrix.design == "semantic equality"
    state     = { "stub_project.a.organization" = "DevOps" }
    converges = true
  }
}

step "control: real drift still shows" {
  when = matrix.design == "semantic equality"

  drift "stub_project.a" {
    set = { organization = "sales" }
  }

  expect {
    actions   = { "stub_project.a" = "update" }
    converges = true
  }
}
