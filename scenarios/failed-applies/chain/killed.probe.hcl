question = "After the engine is killed during a create, does a local state have the objects that were finished before?"
link     = "https://github.com/hashicorp/terraform/issues/16615"

step "kill" {
  fault "stub_resource.database" {
    on   = "create"
    with = "kill"
  }
}

step "retry" {
  answer {
    actions = { "stub_resource.network" = "no-op" }
  }

  expect {
    engines = { terraform = "*" }
    actions = { "stub_resource.network" = "no-op" }
  }

  # OpenTofu writes a local state at the end of an apply, and not after each object.
  expect {
    engines = { tofu = ">= 1.9" }
    actions = { "stub_resource.network" = "create" }
  }

  # The database of the first apply exists, and no state will ever have it.
  expect {
    actions = { "stub_resource.database" = "create", "stub_resource.app" = "create" }
  }
}
