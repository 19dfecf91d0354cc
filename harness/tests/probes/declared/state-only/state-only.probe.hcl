question = "Does a declared type work without an id, through two new releases?"

resource_type "stub_key" {
  attribute "size" {
    type     = number
    required = true
  }

  attribute "value" { computed = true }

  attribute "writes" {
    type     = number
    computed = true
    returns  = revision
  }

  attribute "token" {
    optional   = true
    write_only = true
  }
}

step "create" {
  expect {
    condition = state["stub_key.a[0]"].value != state["stub_key.a[1]"].value
  }
}

step "update" {
  variables = { size = 2 }

  expect {
    planned   = { "stub_key.a[*].value" = unknown }
    state     = { "stub_key.a[*].writes" = 2 }
    condition = state["stub_key.a[0]"].value == previous["stub_key.a[0]"].value
  }
}

step "a write-only value" {
  command = "plan"
  config  = "with-token"

  expect {
    engines = { tofu = "< 1.11", terraform = "< 1.11" }
    error   = "WriteOnly Attribute Not Allowed"
  }

  expect {
    engines = { tofu = ">= 1.11", terraform = ">= 1.11" }
    actions = { "stub_key.a[*]" = "no-op" }
  }
}

step "a stored number is read as a string" {
  config = "."

  resource_type "stub_key" {
    attribute "size" { required = true }

    attribute "token" { optional = true }
  }

  expect {
    actions = { "stub_key.a[*]" = "no-op" }
    state   = { "stub_key.a[*].size" = "2" }
  }
}

step "an upgrader" {
  resource_type "stub_key" {
    version = 3

    attribute "size" { required = true }

    attribute "token" { optional = true }

    attribute "bits" {
      type     = number
      computed = true
    }

    state_upgrader "0" {
      set = { bits = prior.size * 8 }
    }
  }

  expect {
    state = { "stub_key.a[*].bits" = 16 }
  }
}

step "destroy" {
  command = "destroy"

  expect {
    actions = { "stub_key.a[*]" = "delete" }
  }
}
