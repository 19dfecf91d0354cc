question = "After a failed create-first replacement, does reverting the change bring the old object back into use?"
link     = "https://github.com/hashicorp/terraform/issues/23107"

step "create" {}

step "the dependent's update fails" {
  variables = { release = "2" }

  fault "stub_resource.listener" {
    on = "update"
  }
}

# The listener still uses the first certificate, which is deposed and just what the configuration asks for.
step "revert" {
  variables = { release = "1" }

  answer {
    condition = state["stub_resource.certificate"].id == previous["stub_resource.listener"].value
  }

  expect {
    actions   = { "stub_resource.certificate" = "create-delete", "stub_resource.listener" = "update" }
    destroyed = ["stub_resource.certificate"]
    condition = state["stub_resource.certificate"].id != previous["stub_resource.listener"].value
    converges = true
  }
}
