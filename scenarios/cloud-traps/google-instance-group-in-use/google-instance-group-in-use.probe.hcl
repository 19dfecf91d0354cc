question = "Is an instance group deleted while it is still a backend?"
link     = "https://github.com/hashicorp/terraform-provider-google/issues/6376"
simulate = true

step "create" {}

step "leave a zone" {
  command   = "plan"
  variables = { zones = ["europe-west1-b"] }

  answer {
    hazards = { "google_compute_region_backend_service.web" = "deleted-while-used" }
  }

  expect {
    actions = { "google_compute_instance_group.web[1]" = "delete", "google_compute_region_backend_service.web" = "update" }
  }
}
