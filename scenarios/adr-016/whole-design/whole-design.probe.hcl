question = "With all the decisions together, does one apply leave the record right, the database standing and nothing to do?"
cluster  = true

matrix {
  event = [
    "hostname-changed", "hostname-lost",
    "service-deleted", "service-recreated", "service-replaced",
    "job-deleted", "job-recreated", "job-replaced",
    "timeout-edited", "waits-tainted",
    "token-expired", "token-expired-and-hostname-changed",
  ]
}

step "create" {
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
    when = matrix.event == "job-recreated"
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

  answer {
    actions   = { "stub_resource.database" = "no-op" }
    state     = { "stub_resource.record.value" = can(regex("^service-|hostname-changed", matrix.event)) ? "new.example.com" : "old.example.com" }
    converges = true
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

  claim "design-warns" {
    when    = endswith(matrix.event, "-deleted") || startswith(matrix.event, "token-expired")
    text    = "When Read could not see the object, the user is told."
    warning = endswith(matrix.event, "-deleted") ? "no longer exists" : "(401)"
  }

  expect {
    actions   = { "stub_resource.database" = "no-op" }
    converges = matrix.event != "token-expired-and-hostname-changed"
    warning   = endswith(matrix.event, "-deleted") ? "no longer exists" : startswith(matrix.event, "token-expired") ? "(401)" : false
  }

  expect {
    when    = matrix.event == "hostname-changed" || startswith(matrix.event, "service-")
    actions = { "stub_resource.record" = "update", "stub_resource.keyed_on_hostname" = "replace" }
    state   = { "stub_resource.record.value" = "new.example.com" }
  }

  expect {
    when    = can(regex("^(job|token|timeout)-|lost", matrix.event))
    actions = { "stub_resource.*" = "no-op" }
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
