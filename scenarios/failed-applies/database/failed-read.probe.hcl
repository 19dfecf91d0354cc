question = "Can an object be destroyed while its refresh fails?"
link     = "https://github.com/Arubacloud/terraform-provider-arubacloud/pull/117"

step "create" {}

step "destroy" {
  command = "destroy"

  fault "stub_resource.database" {
    on = "read"
  }

  answer {
    destroyed = ["stub_resource.database"]
  }

  expect {
    destroyed = []
  }
}
