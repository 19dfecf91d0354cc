question = "If a create is done and its answer is lost, does the retry take that object over?"
link     = "https://github.com/terraform-provider-openstack/terraform-provider-openstack/issues/1011"

matrix {
  found_by = ["name", "id"]
  retry    = ["plain", "import"]
}

resource_type "stub_volume" {
  id_attribute = matrix.found_by

  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "name" {
    required = true
  }
}

step "the answer is lost" {
  fault "stub_volume.data" {
    on   = "create"
    with = "lost-response"
  }

  expect {
    condition = length(state) == 0
  }
}

step "retry" {
  import   = matrix.retry == "import" ? { "stub_volume.data" = matrix.found_by == "name" ? "data" : "volume-1" } : null
  may_fail = true

  answer {
    actions = { "stub_volume.data" = "no-op" }
  }

  # Where the API lets two objects share a name, the first one is left behind without a word.
  expect {
    actions = { "stub_volume.data" = matrix.retry == "import" ? "no-op" : "create" }
    error   = matrix.retry == "plain" && matrix.found_by == "name" ? "already exists" : false
  }
}
