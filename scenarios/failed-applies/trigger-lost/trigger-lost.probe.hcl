question = "If an apply fails before the replacement that an update called for, does the retry make it?"

# The nearest report: there too the plan has no change of the trigger left to see.
link = "https://github.com/opentofu/opentofu/issues/3714"

matrix {
  link  = ["trigger", "argument"]
  order = ["create-first", "delete-first"]
}

step "create" {}

step "release, and fail" {
  variables = { release = "2" }

  fault "stub_resource.server" {
    on = matrix.order == "create-first" ? "create" : "delete"
  }

  # The old server is deleted before anything that it depends on is updated.
  expect {
    actions   = { "stub_resource.image" = "update", "stub_resource.server" = "replace" }
    destroyed = []
    state     = { "stub_resource.image.value" = matrix.order == "create-first" ? "2" : "1" }
  }
}

step "retry" {
  answer {
    destroyed = ["stub_resource.server"]
  }

  # The trigger is the image's change in the plan, and that change has been applied.
  expect {
    destroyed = matrix.link == "trigger" && matrix.order == "create-first" ? [] : ["stub_resource.server"]
    converges = true
  }
}
