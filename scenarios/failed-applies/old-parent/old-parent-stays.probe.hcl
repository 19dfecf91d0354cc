question = "Is an object that moves to a new parent made again when its old parent cannot be deleted?"
link     = "https://github.com/hashicorp/terraform/issues/35481"

matrix {
  order = ["delete-first", "create-first"]
}

step "create" {}

step "the old parent's delete fails" {
  variables = { parent = "new" }

  fault "stub_resource.old[0]" {
    on = "delete"
  }

  answer {
    condition = contains(keys(state), "stub_resource.child")
  }

  expect {
    destroyed = ["stub_resource.child"]
  }
}

step "retry" {
  expect {
    actions = { "stub_resource.child" = matrix.order == "delete-first" ? "create" : "no-op" }
  }
}
