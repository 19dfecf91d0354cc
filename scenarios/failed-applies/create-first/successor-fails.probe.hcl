question = "Under create_before_destroy, does the old object survive when the create of the new one fails?"
link     = "https://github.com/hashicorp/terraform/issues/6058"

matrix {
  with = ["error", "partial"]
}

step "create" {}

step "the new one fails" {
  variables = { release = "2" }

  fault "stub_resource.certificate" {
    on   = "create"
    with = matrix.with
  }

  answer {
    destroyed = []
  }

  claim "old-object-stays-current" {
    text      = "After a failed create, the address still means the old object."
    condition = state["stub_resource.certificate"].id == previous["stub_resource.certificate"].id
  }

  # A create that returns an object with its error takes the address, and the old one stays deposed.
  expect {
    destroyed      = []
    always_present = ["stub_resource.certificate"]
    tainted        = matrix.with == "partial" ? ["stub_resource.certificate"] : []
    condition      = state["stub_resource.listener"].value == previous["stub_resource.certificate"].id
  }
}
