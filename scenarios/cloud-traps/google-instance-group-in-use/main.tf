terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "7.33.0" }
  }
}

provider "google" {
  project = "example-project"
  region  = "europe-west1"
}

variable "zones" {
  default = ["europe-west1-b", "europe-west1-c"]
}

resource "google_compute_instance_group" "web" {
  count = length(var.zones)
  name  = "web-${count.index}"
  zone  = var.zones[count.index]
}

resource "google_compute_region_backend_service" "web" {
  name = "web"

  dynamic "backend" {
    for_each = google_compute_instance_group.web

    content {
      group          = backend.value.self_link
      balancing_mode = "CONNECTION"
    }
  }
}
