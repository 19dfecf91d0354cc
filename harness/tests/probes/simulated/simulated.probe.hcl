question = "Does a simulated provider plan a replacement by its own logic, with no provisioner run?"
simulate = ["null"]

step "create" {
  expect { actions = { "null_resource.server" = "create" } }
}

step "resize" {
  variables = { size = "large" }
  expect { replace_paths = { "null_resource.server" = ["triggers"] } }
}
