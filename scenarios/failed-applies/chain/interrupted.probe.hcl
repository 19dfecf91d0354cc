question = "After Ctrl-C during a create, does the retry go on where the apply stopped?"
link     = "https://github.com/hashicorp/terraform/issues/27814"

step "interrupt" {
  fault "stub_resource.database" {
    on   = "create"
    with = "interrupt"
  }

  expect {
    tainted = []
  }
}

step "retry" {
  answer {
    actions = { "stub_resource.app" = "create" }
    others  = "no-op"
  }

  expect {
    actions = { "stub_resource.app" = "create" }
    others  = "no-op"
  }
}
