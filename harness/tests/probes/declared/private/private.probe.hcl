question = "Can a declared type plan from an unknown, and from its private state?"

resource_type "stub_login" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "password" { required = true }

  attribute "source" {
    required            = true
    requires_replace_if = is_known(plan_value) && private.checksum == null
  }

  attribute "label" {
    computed = true
    plans    = "of-${config.source}"
  }

  attribute "status" {
    computed = true
    plans    = prior == null || sha256(config.password) != private.checksum ? unknown : state_value
    returns  = prior == null || sha256(config.password) != private.checksum ? "set-${revision}" : prior.status
  }

  attribute "seen" {
    computed = true
    returns  = "${coalesce(private.planned, "nothing")}, ${coalesce(private.reads, 0)} read"
  }

  private "checksum" { on_apply = sha256(config.password) }
  private "planned" { on_plan = "planned ${config.password}" }
  private "reads" { on_read = coalesce(private.reads, 0) + 1 }
}

step "create" {
  expect {
    planned = { "stub_login.it" = { label = unknown, status = unknown } }
    state = {
      "stub_login.it" = { label = "of-${state["stub_resource.source"].id}", status = "set-1", seen = "nothing, 0 read" }
    }
    converges = true
  }
}

step "the source becomes unknown" {
  variables = { revision = "2" }

  expect {
    actions   = { "stub_login.it" = "update" }
    planned   = { "stub_login.it" = { label = unknown, status = previous["stub_login.it"].status } }
    state     = { "stub_login.it.seen" = "planned first, 1 read" }
    condition = !is_known(planned["stub_login.it"].source) && is_known(planned["stub_login.it"].id)
  }
}

step "the password changes" {
  variables = { password = "second" }

  expect {
    planned   = { "stub_login.it" = { label = previous["stub_login.it"].label, status = unknown } }
    state     = { "stub_login.it" = { status = "set-3", seen = "planned second, 2 read" } }
    converges = true
  }
}
