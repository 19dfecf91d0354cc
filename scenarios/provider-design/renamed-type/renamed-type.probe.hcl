question = "Can a moved block take an object to a renamed resource type?"
link     = "https://github.com/ubiquiti-community/terraform-provider-unifi/issues/222"

matrix {
  mover = [false, true]
}

resource_type "stub_account" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "name" { required = true }
}

resource_type "stub_user" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "login" {
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  state_mover "stub_account" {
    when = matrix.mover
    set  = { login = prior.name }
  }
}

step "create" {}

step "move" {
  config = "after"

  answer {
    actions = { "stub_user.a" = "no-op" }
  }

  expect {
    engines = { tofu = "< 1.10", terraform = "< 1.8" }
    error   = "Resource type mismatch"
  }

  expect {
    when    = !matrix.mover
    engines = { tofu = ">= 1.10", terraform = ">= 1.8" }
    error   = "Unable to Move Resource State"
  }

  expect {
    when      = matrix.mover
    engines   = { tofu = ">= 1.10", terraform = ">= 1.8" }
    actions   = { "stub_user.a" = "no-op" }
    condition = state["stub_user.a"].id == previous["stub_account.a"].id
    converges = true
  }
}
