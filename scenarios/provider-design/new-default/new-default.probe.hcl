question = "Does a release that adds an attribute with a default and RequiresReplace replace existing objects?"
link     = "https://github.com/crossplane/upjet/issues/725"

matrix {
  upgrader = [false, true]
}

resource_type "stub_grant" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }
}

step "create with the old release" {}

step "plan with the new release" {
  command = "plan"

  resource_type "stub_grant" {
    version = matrix.upgrader ? 1 : 0

    attribute "id" {
      computed       = true
      plan_modifiers = ["use_state_for_unknown"]
    }

    attribute "grant_option" {
      type           = bool
      optional       = true
      computed       = true
      default        = false
      plan_modifiers = ["requires_replace"]
    }

    state_upgrader "0" {
      when = matrix.upgrader
      set  = { grant_option = false }
    }
  }

  answer {
    actions = { "stub_grant.a" = "replace" }
  }

  # The state has null, which differs from the default.
  expect {
    when          = !matrix.upgrader
    replace_paths = { "stub_grant.a" = ["grant_option"] }
  }

  expect {
    when    = matrix.upgrader
    actions = { "stub_grant.a" = "no-op" }
  }
}
