question = "Is the database left alone?"
engines  = { terraform = ">= 1.6" }

step "create" {}

step "replace" {
  command = "plan"
  replace = ["stub_resource.migration"]
  expect { actions = { "stub_resource.database" = "no-op" } }
}
