question = "If the new object is tainted and the retry's create fails too, does the last good object survive?"
link     = "https://github.com/hashicorp/terraform/issues/5381"

step "create" {}

step "the new one is tainted" {
  variables = { release = "2" }

  fault "stub_resource.certificate" {
    on   = "create"
    with = "partial"
  }
}

step "the retry fails" {
  fault "stub_resource.certificate" {
    on = "create"
  }

  answer {
    destroyed = []
  }

  expect {
    destroyed = []
    tainted   = ["stub_resource.certificate"]
  }
}

step "the next retry works" {
  expect {
    destroyed      = ["stub_resource.certificate"]
    always_present = ["stub_resource.certificate"]
    order          = ["update stub_resource.listener", "delete stub_resource.certificate"]
    converges      = true
  }
}
