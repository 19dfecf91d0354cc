question = "Is a misspelt attribute in replace_triggered_by accepted, so that the replacement never happens?"
link     = "https://github.com/hashicorp/terraform/issues/36740"
engines  = { terraform = ">= 1.4" }

step "create" {
  variables = { image = "one" }
}

step "control: change the image" {
  command   = "plan"
  variables = { image = "two" }

  expect {
    actions = { "terraform_data.release" = "update", "terraform_data.worker" = "replace" }
  }
}

step "change it with the attribute misspelt" {
  command = "plan"
  config  = "after"

  answer {
    actions = { "terraform_data.worker" = "no-op" }
  }

  expect {
    engines = { tofu = "< 1.12", terraform = "< 1.15" }
    actions = { "terraform_data.release" = "update", "terraform_data.worker" = "no-op" }
  }

  # For OpenTofu this was read in its source (pull request 3967), and has not been run.
  expect {
    engines = { tofu = ">= 1.12", terraform = ">= 1.15" }
    error   = "Unsupported attribute"
  }

  claim "misspelt-trigger-is-refused" {
    text  = "The engine refuses a replace_triggered_by that names an attribute which does not exist."
    error = "Unsupported attribute"
  }
}
