question = "If a replaced Service never gets a hostname, is what uses the hostname still there?"
cluster  = true

matrix {
  guard = ["none", "in-place", "create-first", "target-the-wait"]
}

step "create" {
  kube "patch_status" {
    object = "Service/web"
    status = { loadBalancer = { ingress = [{ hostname = "old.example.com" }] } }
    during = "wait"
  }
}

step "replace the Service" {
  variables = { revision = "2", timeout = "1s" }
  target    = matrix.guard == "target-the-wait" ? ["stub_wait.address"] : []

  answer {
    error          = { matches = "." }
    always_present = ["stub_resource.consumer"]
  }

  claim "service-can-be-replaced" {
    text    = "The Service is replaced, so that the apply fails only for the missing hostname."
    error   = "Wait timed out"
    objects = { "Service/web" = "new-uid" }
  }

  # The consumer is deleted first, before the old Service and long before the wait begins.
  expect {
    when      = matrix.guard == "none"
    error     = "Wait timed out"
    destroyed = ["stub_resource.consumer", "stub_object.service"]
  }

  expect {
    when      = contains(["in-place", "target-the-wait"], matrix.guard)
    error     = "Wait timed out"
    destroyed = ["stub_object.service"]
  }

  # The Service inherits create_before_destroy, and the new one wants the old one's name.
  expect {
    when      = matrix.guard == "create-first"
    error     = "already exists"
    destroyed = []
  }
}
