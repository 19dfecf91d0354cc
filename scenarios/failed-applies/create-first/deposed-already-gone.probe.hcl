question = "If the old object was deleted and the engine never heard, does the next apply get over it?"
link     = "https://github.com/hashicorp/terraform/issues/10905"

step "create" {}

step "the answer to the delete is lost" {
  variables = { release = "2" }

  fault "stub_resource.certificate" {
    on   = "delete"
    with = "lost-response"
  }

  expect {
    destroyed = ["stub_resource.certificate"]
  }
}

step "retry" {
  answer {
    converges = true
  }

  # The refresh finds the deposed object gone, so the provider is not asked to delete it again.
  expect {
    destroyed      = []
    always_present = ["stub_resource.certificate"]
    converges      = true
  }
}
