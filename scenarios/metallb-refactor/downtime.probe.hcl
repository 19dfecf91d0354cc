question = "Do the pool and its advertisement stay in the cluster through every change to the chart?"
cluster  = "exclusive"

matrix {
  change = ["replace-the-sleep", "replace-the-chart"]
}

step "install the chart alone" {
  config = "after"
  target = ["time_sleep.crds"]
}

step "apply the rest" {}

step "the change" {
  replace = [matrix.change == "replace-the-chart" ? "helm_release.metallb" : "time_sleep.crds"]

  answer {
    always_present = ["kubernetes_manifest.*"]
  }

  claim "zero-downtime" {
    text           = "The pool and its advertisement exist at every moment."
    always_present = ["kubernetes_manifest.*"]
  }

  expect {
    actions   = { "kubernetes_manifest.*" = "no-op" }
    destroyed = [matrix.change == "replace-the-chart" ? "helm_release.metallb" : "time_sleep.crds"]
  }

  # The chart owns the definitions, and deleting a definition deletes its objects. No plan shows that.
  expect {
    objects = { for kind in ["IPAddressPool", "L2Advertisement"] : "${kind}/lan" => matrix.change == "replace-the-chart" ? "gone" : "same-uid" }
  }
}
