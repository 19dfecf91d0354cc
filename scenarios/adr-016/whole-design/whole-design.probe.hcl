question = "With all the decisions together, does one apply leave the record right, the database standing, the app behind the migration and nothing to do?"
cluster  = true

matrix {
  wiring = ["uid", "name"]
  event = [
    "hostname-changed", "hostname-lost",
    "service-deleted", "service-recreated", "service-replaced",
    "job-deleted", "job-recreated", "job-replaced",
    "timeout-edited", "waits-tainted",
    "token-expired", "token-expired-and-hostname-changed",
  ]
}

step "create" {
  variables = { wiring = matrix.wiring }

  kube "patch_status" {
    object = "Service/web"
    status = { loadBalancer = { ingress = [{ hostname = "old.example.com" }] } }
    during = "wait"
  }

  expect {
    warning = false
  }
}

step "the event" {
  taint = matrix.event == "waits-tainted" ? ["stub_wait.address", "stub_wait.migration"] : []
  variables = {
    release          = "2"
    service_revision = matrix.event == "service-replaced" ? "2" : "1"
    job_revision     = matrix.event == "job-replaced" ? "2" : "1"
    timeout          = matrix.event == "timeout-edited" ? "90s" : "60s"
    token            = startswith(matrix.event, "token-expired") ? "second" : "first"
  }

  kube "patch_status" {
    when   = endswith(matrix.event, "hostname-changed")
    object = "Service/web"
    status = { loadBalancer = { ingress = [{ hostname = "new.example.com" }] } }
  }
  kube "patch_status" {
    when   = matrix.event == "hostname-lost"
    object = "Service/web"
    status = { loadBalancer = { ingress = null } }
  }
  kube "hold" {
    when = startswith(matrix.event, "job-")
    job  = "migration"
  }
  kube "delete" {
    when   = endswith(matrix.event, "-deleted")
    object = matrix.event == "job-deleted" ? "Job/migration" : "Service/web"
  }
  kube "recreate" {
    when   = endswith(matrix.event, "-recreated")
    object = matrix.event == "job-recreated" ? "Job/migration" : "Service/web"
  }
  # Both waits have the same token.
  drift "stub_wait.address" {
    when         = startswith(matrix.event, "token-expired")
    expire_token = true
  }
  # A new Service gets a new load balancer.
  kube "patch_status" {
    when   = startswith(matrix.event, "service-")
    object = "Service/web"
    status = { loadBalancer = { ingress = [{ hostname = "new.example.com" }] } }
    during = "wait"
  }
  # A new Job ends only once something waits for it. So one that has ended has held the app back.
  kube "finish" {
    when   = startswith(matrix.event, "job-")
    job    = "migration"
    during = "wait"
  }

  answer {
    always_present = ["stub_resource.database"]
    state          = { "stub_resource.record.value" = can(regex("^service-|hostname-changed", matrix.event)) ? "new.example.com" : "old.example.com" }
    objects        = { "Job/migration" = { "status.succeeded" = 1 } }
    converges      = true
  }

  claim "design-holds-the-gate" {
    text    = "The app is rolled out only once the migration has finished."
    actions = { "stub_resource.app" = "update" }
    objects = { "Job/migration" = { "status.succeeded" = 1 } }
  }

  claim "design-spares-the-database" {
    text    = "The database that is ordered after the Job is left alone."
    actions = { "stub_resource.database" = "no-op" }
  }

  claim "design-spares-the-keyed" {
    when    = !can(regex("^service-|hostname-changed", matrix.event))
    text    = "While the hostname stays the same, what is keyed on it is left alone."
    actions = { "stub_resource.keyed_on_hostname" = "no-op" }
  }

  claim "design-follows-the-service" {
    when  = startswith(matrix.event, "service-")
    text  = "The record follows a new Service to its new hostname."
    state = { "stub_resource.record.value" = "new.example.com" }
  }

  claim "design-warns" {
    when    = matrix.event == "service-deleted" || startswith(matrix.event, "token-expired")
    text    = "When Read keeps a wait whose object it could not see, the user is told."
    warning = matrix.event == "service-deleted" ? "no longer exists" : "(401)"
  }

  expect {
    actions        = { "stub_resource.database" = "no-op", "stub_resource.app" = "update" }
    always_present = ["stub_resource.database", "stub_resource.record", "stub_resource.app"]
    converges      = matrix.event != "token-expired-and-hostname-changed"
    warning        = matrix.event == "service-deleted" ? "no longer exists" : startswith(matrix.event, "token-expired") ? "(401)" : false
  }

  expect {
    when    = matrix.event == "hostname-changed" || startswith(matrix.event, "service-") && matrix.wiring == "uid"
    actions = { "stub_resource.record" = "update", "stub_resource.keyed_on_hostname" = "replace" }
    state   = { "stub_resource.record.value" = "new.example.com" }
  }

  # The wait has no change, so nothing waits for the new Service, and the hostname is dead.
  expect {
    when    = startswith(matrix.event, "service-") && matrix.wiring == "name"
    actions = { "stub_wait.address" = "no-op", "stub_resource.record" = "no-op" }
    objects = { "Service/web" = { "status.loadBalancer.ingress" = null } }
  }

  expect {
    when    = can(regex("^(job|token|timeout)-|lost", matrix.event))
    actions = { "stub_resource.record" = "no-op", "stub_resource.keyed_on_hostname" = "no-op" }
  }

  expect {
    when    = matrix.event == "job-deleted" || startswith(matrix.event, "job-") && matrix.wiring == "uid"
    objects = { "Job/migration" = { "status.succeeded" = 1 } }
    order   = ["stub_wait.migration", "update stub_resource.app"]
  }

  expect {
    when    = can(regex("^job-re", matrix.event)) && matrix.wiring == "name"
    actions = { "stub_wait.migration" = "no-op" }
    objects = { "Job/migration" = { "status.succeeded" = null } }
  }

  # A replaced wait has an unknown status, whatever the provider does.
  expect {
    when    = matrix.event == "waits-tainted"
    actions = { "stub_resource.keyed_on_hostname" = "replace" }
    state   = { "stub_resource.record.value" = "old.example.com" }
  }

  # Read could not see the new hostname, so the plan promised the old one.
  expect {
    when    = matrix.event == "token-expired-and-hostname-changed"
    warning = "Status is out of date"
  }
}

step "apply again" {
  when = matrix.event == "token-expired-and-hostname-changed"

  claim "design-catches-up" {
    text      = "A hostname that changed while the token was expired reaches the record in the second apply."
    state     = { "stub_resource.record.value" = "new.example.com" }
    converges = true
  }

  expect {
    actions = { "stub_resource.record" = "update", "stub_resource.database" = "no-op" }
    warning = false
  }
}

step "the next release, with a new migration" {
  variables = { release = "3", job_revision = "3" }

  kube "hold" {
    job = "migration"
  }
  kube "finish" {
    job    = "migration"
    during = "wait"
  }

  claim "design-holds-the-next-gate" {
    text    = "After the event, the app of the next release still waits for its migration."
    actions = { "stub_resource.app" = "update" }
    objects = { "Job/migration" = { "status.succeeded" = 1 } }
  }

  expect {
    objects        = { "Job/migration" = { "status.succeeded" = matrix.wiring == "uid" ? 1 : null } }
    always_present = ["stub_resource.database"]
  }
}
