question = "Can checks find an object whose name the cluster chose, and see its identity?"
cluster  = true

step "create" {
  expect {
    objects = {
      "ConfigMap/${state["kubernetes_config_map_v1.it"].metadata[0].name}" = {
        "data.source"  = state["stub_resource.source"].id
        "metadata.uid" = known
      }
    }
  }

  expect {
    engines   = { terraform = ">= 1.12" }
    condition = identity["kubernetes_config_map_v1.it"].kind == "ConfigMap"
    state     = { "kubernetes_config_map_v1.it.metadata[0].name" = identity["kubernetes_config_map_v1.it"].name }
  }
}

step "update" {
  taint = ["stub_resource.source"]

  expect {
    objects = { "ConfigMap/${state["kubernetes_config_map_v1.it"].metadata[0].name}" = "same-uid" }
  }
}

step "replace" {
  variables = { prefix = "second-" }

  expect {
    objects = {
      "ConfigMap/${previous["kubernetes_config_map_v1.it"].metadata[0].name}" = "gone"
      "ConfigMap/${state["kubernetes_config_map_v1.it"].metadata[0].name}"    = "exists"
    }
  }
}
