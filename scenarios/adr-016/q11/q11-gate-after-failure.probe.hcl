question = "After a release has failed, does its retry still wait for the migration?"
cluster  = true

matrix {
  failure = ["timeout", "job-create", "wait-update", "interrupt"]
}

step "create" {}

step "the release fails" {
  variables = { release = "2", job_revision = "2", timeout = matrix.failure == "timeout" ? "1s" : "60s" }

  kube "hold" {
    job = "migration"
  }
  fault "stub_object.job" {
    when = matrix.failure == "job-create"
    on   = "create"
  }
  fault "stub_wait.migration" {
    when = contains(["wait-update", "interrupt"], matrix.failure)
    on   = "update"
    with = matrix.failure == "interrupt" ? "interrupt" : "error"
  }

  # The wait's state keeps the old UID, so it still has a change to make.
  expect {
    error          = matrix.failure == "timeout" ? "Wait timed out" : "Injected fault"
    state          = { "stub_resource.app.value" = "1" }
    condition      = state["stub_wait.migration"].value == previous["stub_wait.migration"].value
    always_present = ["stub_resource.database", "stub_resource.app"]
  }
}

step "retry" {
  variables = { timeout = "60s" }

  kube "finish" {
    job    = "migration"
    during = "wait"
  }

  answer {
    objects   = { "Job/migration" = { "status.succeeded" = 1 } }
    destroyed = []
  }

  expect {
    order     = ["stub_wait.migration", "update stub_resource.app"]
    destroyed = []
    converges = true
  }
}
