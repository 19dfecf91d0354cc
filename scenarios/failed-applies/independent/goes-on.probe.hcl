question = "Does the engine start new work after a call has failed?"
link     = "https://github.com/hashicorp/terraform/issues/34593"

step "one create fails" {
  fault "stub_resource.broken" {
    on = "create"
  }

  answer {
    order = ["create stub_resource.broken", "create stub_resource.later"]
  }

  expect {
    state = { "stub_resource.later.id" = known }
  }
}
