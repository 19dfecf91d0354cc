question = "After a destroy has failed, are the outputs of what is left still there?"
link     = "https://github.com/hashicorp/terraform/issues/29270"

step "create" {}

step "the destroy fails" {
  command = "destroy"

  fault "stub_resource.database" {
    on = "delete"
  }

  answer {
    outputs = { engine = "14" }
  }

  expect {
    destroyed = []
    outputs   = { engine = null }
  }
}
