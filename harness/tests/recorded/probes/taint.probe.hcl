question = "Does a tainted migration replace the database?"

matrix { linked = [true, false] }

step "create" {
  variables = { linked = matrix.linked }
}

step "taint" {
  taint = ["stub_resource.migration"]

  answer { actions = { "stub_resource.database" = "replace" } }
  expect { reasons = { "stub_resource.migration" = "tainted" } }

  claim "only-itself" {
    text          = "Nothing else is destroyed."
    destroys_only = ["stub_resource.migration"]
  }
  claim "in-place" {
    text    = "The migration is updated in place."
    actions = { "stub_resource.migration" = "update" }
  }
}
