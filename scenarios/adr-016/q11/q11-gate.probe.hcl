question = "Does the ordering wait hold the app back until a new migration has finished?"
cluster  = true

matrix {
  wiring    = ["uid", "name"]
  when_gone = ["keep", "drop"]
  event     = ["job-deleted", "job-replaced"]
}

step "create" {
  variables = { wiring = matrix.wiring, when_gone = matrix.when_gone }
}

step "release" {
  variables = { release = "2", job_revision = matrix.event == "job-replaced" ? "2" : "1" }

  kube "hold" {
    job = "migration"
  }
  # As the Job's time to live would.
  kube "delete" {
    when   = matrix.event == "job-deleted"
    object = "Job/migration"
  }
  # The new Job ends only once something waits for it.
  kube "finish" {
    job    = "migration"
    during = "wait"
  }

  answer {
    objects = { "Job/migration" = { "status.succeeded" = 1 } }
  }

  expect {
    actions = { "stub_resource.app" = "update", "stub_resource.database" = "no-op" }
    objects = {
      "Job/migration" = {
        "status.succeeded" = matrix.wiring == "uid" || matrix.when_gone == "drop" && matrix.event == "job-deleted" ? 1 : null
      }
    }
  }
}
