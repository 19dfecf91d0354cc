question = "Is a tainted object still tainted after its delete has failed?"
link     = "https://github.com/hashicorp/terraform/issues/22011"

step "create" {}

step "the delete fails" {
  taint = ["stub_resource.database"]

  fault "stub_resource.database" {
    on = "delete"
  }

  answer {
    tainted = ["stub_resource.database"]
  }

  expect {
    tainted   = ["stub_resource.database"]
    destroyed = []
  }
}
