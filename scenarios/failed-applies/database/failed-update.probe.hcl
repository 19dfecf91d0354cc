question = "After an update has ended in an error, does the retry make it again?"
link     = "https://github.com/hashicorp/terraform-plugin-sdk/issues/476"

matrix {
  with = ["error", "partial", "lost-response"]
}

step "create" {}

step "the update fails" {
  variables = { size = "large" }

  fault "stub_resource.database" {
    on   = "update"
    with = matrix.with
  }

  # Unlike a create, an update that fails halfway leaves no mark.
  expect {
    tainted = []
    state   = { "stub_resource.database.value" = matrix.with == "partial" ? "large" : "small" }
  }
}

step "retry" {
  answer {
    actions = { "stub_resource.database" = "update" }
  }

  expect {
    actions = { "stub_resource.database" = matrix.with == "error" ? "update" : "no-op" }
    state   = { "stub_resource.database.value" = "large" }
  }
}
