question = "Does the retry keep a database whose create finished with an error, such as a timeout?"
link     = "https://github.com/hashicorp/terraform-provider-aws/issues/37026"

matrix {
  retry = ["plain", "untaint"]
}

step "the create times out" {
  fault "stub_resource.database" {
    on   = "create"
    with = "partial"
  }

  expect {
    tainted = ["stub_resource.database"]
  }
}

step "retry" {
  untaint = matrix.retry == "untaint" ? ["stub_resource.database"] : []

  answer {
    always_present = ["stub_resource.database"]
  }

  expect {
    destroyed = matrix.retry == "untaint" ? [] : ["stub_resource.database"]
  }
}
