question = "Is the old object kept until a dependent whose update failed has moved to the new one?"
link     = "https://github.com/hashicorp/terraform/issues/31635"

step "create" {}

step "the dependent's update fails" {
  variables = { release = "2" }

  fault "stub_resource.listener" {
    on = "update"
  }

  answer {
    destroyed = []
  }

  expect {
    destroyed = []
  }
}

step "it fails again" {
  fault "stub_resource.listener" {
    on = "update"
  }

  answer {
    destroyed = []
  }

  expect {
    destroyed = []
  }
}

step "retry" {
  expect {
    order     = ["update stub_resource.listener", "delete stub_resource.certificate"]
    converges = true
  }
}
