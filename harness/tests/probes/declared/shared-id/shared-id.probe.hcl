question = "Are objects of two declared types told apart when they have the same id?"

resource_type "stub_bucket" {
  attribute "id" { required = true }
}

resource_type "stub_policy" {
  attribute "id" { required = true }
}

step "create" {
  expect {
    order = ["create stub_bucket.a", "create stub_policy.a"]
  }
}

step "destroy" {
  command = "destroy"

  expect {
    order = ["delete stub_policy.a", "delete stub_bucket.a"]
  }
}
