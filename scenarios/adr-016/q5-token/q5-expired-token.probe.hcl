question = "Q5. When the token in state has expired, can an apply with a new one succeed, and spare what is keyed on the status?"
cluster  = true

matrix {
  when_unreadable = ["drop", "keep", "error"]
}

step "create" {
  variables = { when_unreadable = matrix.when_unreadable }

  kube "patch_status" {
    object = "Service/web"
    status = { loadBalancer = { ingress = [{ hostname = "old.example.com" }] } }
    during = "wait"
  }
}

step "the token expires, and the configuration has a new one" {
  variables = { token = "second" }

  drift "stub_wait.address" {
    expire_token = true
  }

  answer {
    actions = { "stub_resource.keyed_on_hostname" = "no-op" }
    state   = { "stub_wait.address.token" = "second" }
  }

  claim "new-token-spares-the-module" {
    when    = matrix.when_unreadable == "keep"
    text    = "A new token leaves alone the database in a module that has a data source and depends on the wait."
    actions = { "module.app.stub_resource.database" = "no-op" }
  }

  expect {
    when    = matrix.when_unreadable == "drop"
    actions = { "stub_wait.address" = "create", "stub_resource.keyed_on_hostname" = "replace" }
  }

  # The new token is an update to the wait, which defers the module's data source.
  expect {
    when = matrix.when_unreadable == "keep"
    actions = {
      "stub_wait.address"                 = "update"
      "stub_resource.keyed_on_hostname"   = "no-op"
      "module.app.stub_resource.database" = "replace"
    }
    warning   = "(401)"
    converges = true
  }

  # Read is given the state and not the configuration, so it never sees the new token.
  expect {
    when  = matrix.when_unreadable == "error"
    error = "(401)"
  }
}

step "apply without refreshing" {
  when    = matrix.when_unreadable == "error"
  refresh = false

  claim "no-refresh-renews-the-token" {
    text      = "Where Read fails on an expired token, an apply with -refresh=false renews it."
    state     = { "stub_wait.address.token" = "second" }
    converges = true
  }
}
