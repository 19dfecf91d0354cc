question = "Is a backend service deleted while the URL map still routes to it?"
link     = "https://github.com/hashicorp/terraform-provider-google/issues/8284"
simulate = true

step "create" {}

step "remove a site" {
  command   = "plan"
  variables = { sites = ["shop"] }

  answer {
    hazards = { "google_compute_url_map.sites" = "deleted-while-used" }
  }

  expect {
    actions = { "google_compute_backend_service.site[\"blog\"]" = "delete", "google_compute_url_map.sites" = "update" }
  }
}
