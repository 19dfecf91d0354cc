question = "When the first nested object is removed, does UseStateForUnknown give the second its own id?"
link     = "https://github.com/hashicorp/terraform-plugin-framework/issues/709"

matrix {
  nested = ["list", "set", "map"]
}

resource_type "stub_lab" {
  attribute "id" {
    computed       = true
    plan_modifiers = ["use_state_for_unknown"]
  }

  attribute "groups" {
    required = true
    nested   = matrix.nested

    attribute "name" { required = true }

    attribute "id" {
      computed       = true
      plan_modifiers = ["use_state_for_unknown"]
      returns        = "id-of-${object.name}"
    }
  }
}

step "create" {
  variables = { groups = ["admins", "students"] }
}

step "remove the first group" {
  variables = { groups = ["students"] }

  answer {
    error = false
  }

  # A modifier is given the state at the same index.
  expect {
    when    = matrix.nested == "list"
    planned = { "stub_lab.a.groups" = [{ name = "students", id = "id-of-admins" }] }
    error   = "Provider produced inconsistent result after apply"
  }

  # The engine has matched the member with its state, and the framework never makes its id unknown.
  expect {
    when      = matrix.nested == "set"
    planned   = { "stub_lab.a.groups" = [{ name = "students", id = "id-of-students" }] }
    converges = true
  }

  expect {
    when      = matrix.nested == "map"
    planned   = { "stub_lab.a.groups.students.id" = "id-of-students" }
    converges = true
  }
}
