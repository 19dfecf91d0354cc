question = "Do provider arguments, import and drift work on a declared type?"

provider_schema {
  attribute "region" { required = true }
}

resource_type "stub_bucket" {
  attribute "name" {
    required       = true
    plan_modifiers = ["requires_replace"]
  }

  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
    returns        = "${provider.region}/${self.name}"
  }

  attribute "url" {
    computed = true
    returns  = "https://${self.id}?v=${revision}"
  }

  attribute "password" {
    optional = true
    readable = false
  }

  attribute "extra" {
    type     = any
    optional = true
  }

  block "rule" {
    nested = "set"

    attribute "port" {
      type           = number
      required       = true
      plan_modifiers = ["requires_replace"]
    }

    attribute "id" { computed = true }
  }
}

step "create" {
  expect {
    state     = { "stub_bucket.east.url" = "https://east/logs?v=1", "stub_bucket.west.id" = "west/logs" }
    condition = length(distinct(state["stub_bucket.east"].rule[*].id)) == 2
    converges = true
  }
}

step "drift" {
  drift "stub_bucket.east" {
    set = { extra = { size = "large" } }
  }

  drift "stub_bucket.west" {
    delete = true
  }

  expect {
    actions   = { "stub_bucket.east" = "update", "stub_bucket.west" = "create" }
    state     = { "stub_bucket.east" = { url = "https://east/logs?v=2", extra = [1, "two"] } }
    condition = state["stub_bucket.east"].rule == previous["stub_bucket.east"].rule
  }
}

step "import, which cannot bring the password" {
  state_rm = ["stub_bucket.east"]
  import   = { "stub_bucket.east" = "east/logs" }

  expect {
    actions   = { "stub_bucket.east" = "update" }
    others    = "no-op"
    state     = { "stub_bucket.east.url" = "https://east/logs?v=3" }
    converges = true
  }
}

step "a path into a set ends at the set" {
  variables = { port = 8443 }

  expect {
    replace_paths = { "stub_bucket.east" = ["rule"] }
    order         = ["delete stub_bucket.east", "create stub_bucket.east"]
  }
}

step "a null for a required attribute" {
  variables = { port = null }

  expect {
    error = "Missing Configuration for Required Attribute"
  }
}

step "an id that is taken" {
  variables = { port = 8443, second_region = "east" }
  replace   = ["stub_bucket.west"]

  expect {
    error = "Object already exists"
  }
}

step "unreadable" {
  drift "stub_bucket.east" {
    unreadable = true
  }

  expect {
    error = "Cannot read the object"
  }
}
