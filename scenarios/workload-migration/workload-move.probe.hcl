question = "Can a site move from another scheduler to Kubernetes, destroying nothing but its old module?"
cluster  = "exclusive"

step "run on the old scheduler" {
  config = "before"

  kube "apply" {
    manifest = {
      apiVersion = "apiextensions.k8s.io/v1"
      kind       = "CustomResourceDefinition"
      metadata   = { name = "autoscalers.scaling.tfprobe.example" }
      spec = {
        group = "scaling.tfprobe.example"
        scope = "Namespaced"
        names = { kind = "Autoscaler", plural = "autoscalers" }
        versions = [{
          name         = "v1"
          served       = true
          storage      = true
          subresources = { status = {} }
          schema       = { openAPIV3Schema = { type = "object", "x-kubernetes-preserve-unknown-fields" = true } }
        }]
      }
    }
  }
  kube "wait" {
    object    = "CustomResourceDefinition/autoscalers.scaling.tfprobe.example"
    condition = "Established"
  }

  expect {
    state = { "stub_resource.route.value" = "site.legacy.example" }
  }
}

step "control: disturb the old module" {
  command   = "plan"
  variables = { datacenter = "south" }

  expect {
    actions = { "module.legacy.stub_resource.*" = "replace", "stub_resource.route" = "update" }
  }
}

step "add the new module" {
  config    = "both"
  variables = { datacenter = "north" }

  answer {
    destroys_only = []
  }

  expect {
    actions = {
      "module.site.kubernetes_*.site"         = "create"
      "module.site.stub_object.autoscaler[0]" = "create"
      "module.legacy.stub_resource.*"         = "no-op"
      "stub_resource.route"                   = "no-op"
    }
    objects = {
      "Deployment/site" = { "status.availableReplicas" = 1 }
      "Service/site"    = "exists"
      "Ingress/site"    = "exists"
      "Autoscaler/site" = { "spec.target" = "site" }
    }
  }

  claim "move-has-zero-downtime" {
    text           = "At every moment of the move, the route and what it points to exist."
    always_present = ["stub_resource.route", "module.legacy.stub_resource.*"]
  }

  claim "adding-touches-nothing-old" {
    text    = "Adding the new module touches nothing old."
    actions = { "module.legacy.stub_resource.*" = "no-op", "stub_resource.route" = "no-op" }
  }
}

step "switch the route" {
  variables = { serve_from = "cluster" }

  answer {
    destroys_only = []
  }

  claim "move-has-zero-downtime" {
    always_present = ["stub_resource.route", "module.legacy.stub_resource.*", "module.site.kubernetes_*.site"]
  }

  expect {
    actions = { "stub_resource.route" = "update" }
    others  = "no-op"
    state   = { "stub_resource.route.value" = "site.cluster.example" }
  }
}

step "remove the old module" {
  config = "after"

  answer {
    destroys_only = ["module.legacy.stub_resource.*"]
  }

  expect {
    actions = { "module.legacy.stub_resource.*" = "delete" }
    others  = "no-op"
    objects = { for kind in ["Deployment", "Service", "Ingress", "Autoscaler"] : "${kind}/site" => "same-uid" }
  }

  claim "move-has-zero-downtime" {
    always_present = ["stub_resource.route", "module.site.kubernetes_*.site"]
  }

  expect {
    destroyed      = ["module.legacy.stub_resource.*"]
    always_present = ["stub_resource.route", "module.site.kubernetes_*.site"]
  }

  claim "removal-destroys-old-module-alone" {
    text    = "Removing the old module destroys that module alone."
    actions = { "module.legacy.stub_resource.*" = "delete" }
    others  = "no-op"
  }
}

step "change the image" {
  variables = { image = "site:2" }

  expect {
    actions = { "module.site.kubernetes_deployment_v1.site" = "update" }
    others  = "no-op"
    objects = { "Deployment/site" = "same-uid" }
  }

  expect {
    objects = { "Deployment/site" = { "spec.template.spec.containers[0].image" = "site:2" } }
  }

  claim "image-change-is-in-place" {
    text    = "An image change updates the Deployment in place."
    actions = { "module.site.kubernetes_deployment_v1.site" = "update" }
    others  = "no-op"
    objects = { "Deployment/site" = "same-uid" }
  }
}

step "change the selector" {
  variables = { app_label = "web" }

  claim "selector-change-has-zero-downtime" {
    text           = "The Deployment exists at every moment of a change to its selector."
    always_present = ["module.site.kubernetes_deployment_v1.site"]
  }

  expect {
    actions   = { "module.site.kubernetes_deployment_v1.site" = "delete-create" }
    destroyed = ["module.site.kubernetes_deployment_v1.site"]
    objects   = { "Deployment/site" = "new-uid" }
  }
}
