question = "Can the site move in one apply, without a moment in which the route points to nothing?"
cluster  = true

step "run on the old scheduler" {
  config = "before"
}

step "add the new module, switch and remove the old one" {
  config    = "after"
  variables = { autoscale = false }

  answer {
    order = ["update stub_resource.route", "delete module.legacy.stub_resource.job"]
  }

  claim "shortcut-keeps-the-route" {
    text           = "The route itself exists at every moment."
    always_present = ["stub_resource.route"]
  }

  # The old site is deleted first, and the route is switched only after the new one has rolled out.
  expect {
    destroyed = ["module.legacy.stub_resource.*"]
    order     = ["delete module.legacy.stub_resource.job", "update stub_resource.route"]
  }
}
