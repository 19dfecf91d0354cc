question = "Can a release turn a list of one block into a single nested attribute, and still read old state?"
link     = "https://github.com/mongodb/terraform-provider-mongodbatlas/pull/2957"

matrix {
  release = ["same version", "new version", "new version and upgrader"]
}

resource_type "stub_cluster" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  block "backup" {
    nested = "list"

    attribute "days" {
      type     = number
      required = true
    }
  }
}

step "create with the old release" {}

step "apply with the new release" {
  config = "after"

  resource_type "stub_cluster" {
    version = matrix.release == "same version" ? 0 : 1

    attribute "id" {
      computed       = true
      plan_modifiers = ["use_state_for_unknown"]
    }

    attribute "backup" {
      optional = true
      nested   = "single"

      attribute "days" {
        type     = number
        required = true
      }
    }

    state_upgrader "0" {
      when = matrix.release == "new version and upgrader"
      set  = { backup = one(prior.backup) }
    }
  }

  answer {
    actions = { "stub_cluster.a" = "no-op" }
  }

  expect {
    when  = matrix.release == "same version"
    error = "Unable to Read Previously Saved State for UpgradeResourceState"
  }

  expect {
    when  = matrix.release == "new version"
    error = "Unable to Upgrade Resource State"
  }

  expect {
    when    = matrix.release == "new version and upgrader"
    actions = { "stub_cluster.a" = "no-op" }
    state   = { "stub_cluster.a.backup.days" = 7 }
  }
}
