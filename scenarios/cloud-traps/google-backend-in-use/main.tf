terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "7.33.0" }
  }
}

provider "google" {
  project = "example-project"
  region  = "europe-west1"
}

variable "sites" {
  type    = set(string)
  default = ["blog", "shop"]
}

resource "google_compute_backend_service" "site" {
  for_each = var.sites
  name     = each.key
}

resource "google_compute_url_map" "sites" {
  name            = "sites"
  default_service = google_compute_backend_service.site["shop"].id

  dynamic "host_rule" {
    for_each = var.sites

    content {
      hosts        = ["${host_rule.key}.example.com"]
      path_matcher = host_rule.key
    }
  }

  dynamic "path_matcher" {
    for_each = google_compute_backend_service.site

    content {
      name            = path_matcher.key
      default_service = path_matcher.value.id
    }
  }
}
