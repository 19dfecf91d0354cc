question = "Q8. After an update to the wait, is the consumer on the right hostname, and replaced only if that changed?"
cluster  = true

matrix {
  # `follow` holds the status unless the wait's object changes, and then plans it as unknown.
  status_plan = ["unknown", "hold", "follow"]
  event       = ["timeout-edited", "service-replaced", "service-replaced-same-hostname"]
}

step "create" {
  variables = { status_plan = matrix.status_plan }

  kube "patch_status" {
    object = "Service/web"
    status = { loadBalancer = { ingress = [{ hostname = "old.example.com" }] } }
    during = "wait"
  }
}

step "update the wait" {
  variables = matrix.event == "timeout-edited" ? { timeout = "90s" } : { revision = "2" }

  kube "patch_status" {
    object = "Service/web"
    status = { loadBalancer = { ingress = [{ hostname = matrix.event == "service-replaced" ? "new.example.com" : "old.example.com" }] } }
    during = "wait"
  }

  answer {
    actions   = { "stub_resource.keyed_on_hostname" = matrix.event == "service-replaced" ? "replace" : "no-op" }
    outputs   = { hostname = matrix.event == "service-replaced" ? "new.example.com" : "old.example.com" }
    converges = true
  }

  claim "update-converges" {
    text      = "After the apply, the next plan is empty."
    converges = true
  }

  # Even where the hostname has gone with the old Service, the apply succeeds without a word.
  expect {
    when    = matrix.status_plan == "hold" || matrix.status_plan == "follow" && matrix.event == "timeout-edited"
    actions = { "stub_wait.address" = "update", "stub_resource.keyed_on_hostname" = "no-op" }
    outputs = { hostname = "old.example.com" }
    warning = false
  }

  expect {
    when    = matrix.status_plan == "unknown" || matrix.status_plan == "follow" && matrix.event != "timeout-edited"
    actions = { "stub_wait.address" = "update", "stub_resource.keyed_on_hostname" = "replace" }
  }

  expect {
    converges = matrix.status_plan != "hold" || matrix.event != "service-replaced"
  }
}
