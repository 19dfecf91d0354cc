question = "Does editing metadata_startup_script replace the instance?"
link     = "https://github.com/hashicorp/terraform-provider-google/issues/4824"
simulate = true

step "create" {}

step "edit the metadata key" {
  command   = "plan"
  variables = { key = "echo two" }

  claim "script-key-updates-in-place" {
    text          = "The same script under the metadata key startup-script is edited in place."
    destroys_only = []
  }

  expect {
    actions = { "google_compute_instance.with_key" = "update" }
  }
}

step "edit the argument" {
  command   = "plan"
  variables = { argument = "echo two" }

  answer {
    actions = { "google_compute_instance.with_argument" = "replace" }
  }

  expect {
    replace_paths = { "google_compute_instance.with_argument" = ["metadata_startup_script"] }
  }
}
