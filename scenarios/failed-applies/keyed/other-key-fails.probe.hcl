question = "Is a replaced instance made again when only another key of the block that it depends on fails?"
link     = "https://github.com/hashicorp/terraform/issues/38624"

step "create" {}

step "the test repository fails" {
  variables = { release = "2" }

  fault "stub_resource.repository[\"test\"]" {
    on = "update"
  }

  answer {
    condition = contains(keys(state), "stub_resource.policy[\"payment\"]")
  }

  # Dependencies are between blocks, so every policy waits for every repository.
  expect {
    actions   = { "stub_resource.repository[\"payment\"]" = "no-op" }
    destroyed = ["stub_resource.policy[*]"]
    order     = ["delete stub_resource.policy[*]", "update stub_resource.repository[\"test\"]"]
  }
}

step "retry" {
  expect {
    actions = { "stub_resource.policy[*]" = "create" }
  }
}
