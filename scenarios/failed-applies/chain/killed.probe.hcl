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

  # The database of the first apply exists, and no state will ever have it.
  expect {
    actions = { "stub_resource.database" = "create", "stub_resource.app" = "create" }
  }
}
