question = "If the delete of the old object fails, does the next apply delete the deposed object?"
link     = "https://github.com/hashicorp/terraform/issues/9844"

step "create" {}

step "the delete fails" {
  variables = { release = "2" }

  fault "stub_resource.certificate" {
    on = "delete"
  }

  expect {
    destroyed = []
    tainted   = []
    converges = false
  }
}

step "retry" {
  answer {
    destroyed = ["stub_resource.certificate"]
    converges = true
  }

  expect {
    actions        = { "stub_resource.*" = "no-op" }
    destroyed      = ["stub_resource.certificate"]
    always_present = ["stub_resource.certificate"]
    converges      = true
  }
}
