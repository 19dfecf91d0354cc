terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "2.38.0" }
  }
}

variable "namespace" {}

variable "prefix" {
  default = "first-"
}

resource "stub_resource" "source" {}

resource "kubernetes_config_map_v1" "it" {
  metadata {
    generate_name = var.prefix
    namespace     = var.namespace
  }
  data = { source = stub_resource.source.id }
}
