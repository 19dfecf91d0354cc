question = "Do state rm and import move the objects from provisioners to kubernetes_manifest?"
cluster  = "exclusive"

step "the old configuration" {
  config = "before"
}

# The `kube` blocks do what the old provisioners' `kubectl apply` would have done.
step "make the provisioners' objects, and forget the provisioners" {
  command  = "plan"
  state_rm = ["null_resource.pool", "null_resource.advertisement"]

  kube "wait" {
    object    = "CustomResourceDefinition/ipaddresspools.metallb.io"
    condition = "Established"
  }
  kube "wait" {
    object    = "CustomResourceDefinition/l2advertisements.metallb.io"
    condition = "Established"
  }
  kube "apply" {
    manifest = {
      apiVersion = "metallb.io/v1beta1"
      kind       = "IPAddressPool"
      metadata   = { name = "lan" }
      spec       = { addresses = ["192.0.2.10-192.0.2.19"] }
    }
  }
  kube "apply" {
    manifest = {
      apiVersion = "metallb.io/v1beta1"
      kind       = "L2Advertisement"
      metadata   = { name = "lan" }
      spec       = { ipAddressPools = ["lan"] }
    }
  }
}

step "import into the new configuration" {
  config = "after"
  import = {
    "kubernetes_manifest.pool"          = "apiVersion=metallb.io/v1beta1,kind=IPAddressPool,namespace=${namespace},name=lan"
    "kubernetes_manifest.advertisement" = "apiVersion=metallb.io/v1beta1,kind=L2Advertisement,namespace=${namespace},name=lan"
  }

  answer {
    objects = { "IPAddressPool/lan" = "same-uid", "L2Advertisement/lan" = "same-uid" }
  }

  # An import leaves `manifest` empty in state, and the update fills it in.
  expect {
    actions = { "kubernetes_manifest.*" = "update", "time_sleep.crds" = "create" }
    others  = "no-op"
    objects = { "IPAddressPool/lan" = "same-uid", "L2Advertisement/lan" = "same-uid" }
  }

  expect {
    objects = {
      "IPAddressPool/lan"   = { "metadata.generation" = 1 }
      "L2Advertisement/lan" = { "metadata.generation" = 1 }
    }
  }

  claim "zero-downtime" {
    text           = "The pool and its advertisement exist at every moment."
    always_present = ["kubernetes_manifest.*"]
  }

  expect {
    always_present = ["kubernetes_manifest.*", "helm_release.metallb"]
    destroyed      = []
  }

  claim "import-migrates" {
    text    = "state rm and import migrate, and the objects keep their UIDs."
    objects = { "IPAddressPool/lan" = "same-uid", "L2Advertisement/lan" = "same-uid" }
  }
}

step "plan again" {
  command = "plan"

  expect {
    others = "no-op"
  }

  claim "next-plan-is-empty" {
    text   = "Once the manifests are applied, the next plan is empty."
    others = "no-op"
  }
}

step "change the range" {
  variables = { range = "192.0.2.10-192.0.2.29" }

  # Whoever made the object still owns its fields, together with the provider.
  expect {
    error   = "field manager conflict"
    actions = { "kubernetes_manifest.pool" = "update" }
    objects = { "IPAddressPool/lan" = { "spec.addresses" = ["192.0.2.10-192.0.2.19"] } }
  }

  claim "imported-range-applies" {
    text    = "After the import, a changed range applies without more ado."
    objects = { "IPAddressPool/lan" = { "spec.addresses" = ["192.0.2.10-192.0.2.29"] } }
  }
}

step "take the field over" {
  variables = { force_conflicts = true }

  expect {
    actions = { "kubernetes_manifest.pool" = "update" }
    others  = "no-op"
    objects = { "IPAddressPool/lan" = { "spec.addresses" = ["192.0.2.10-192.0.2.29"] } }
  }

  claim "zero-downtime" {
    always_present = ["kubernetes_manifest.*"]
  }

  claim "force-conflicts-takes-over" {
    text    = "With force_conflicts, a changed range applies to an imported pool."
    objects = { "IPAddressPool/lan" = { "spec.addresses" = ["192.0.2.10-192.0.2.29"] } }
  }
}
