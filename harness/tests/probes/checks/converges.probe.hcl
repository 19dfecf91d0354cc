question = "Does `converges` see what a further plan would do?"

step "create" {
  inline = <<-EOT
    variable "value" { default = "a" }
    variable "fail_on" { default = [] }
    variable "clock" { default = false }

    resource "stub_resource" "a" {
      value   = var.value
      fail_on = var.fail_on
    }
    resource "stub_resource" "b" { value = var.value }

    output "unset" { value = null }
    output "time" { value = var.clock ? timestamp() : "noon" }
  EOT

  expect {
    converges = true
    warning   = false
  }
}

step "a plan leaves its changes undone" {
  command   = "plan"
  variables = { value = "b" }
  expect { converges = false }
}

step "a target leaves the rest undone" {
  target = ["stub_resource.a"]

  expect {
    converges = false
    warning   = { matches = "targeting is in effect" }
    condition = state["stub_resource.b"] == previous["stub_resource.b"]
  }
}

step "the further plan has applied nothing" {
  replace = ["stub_resource.a"]

  expect {
    actions   = { "stub_resource.a" = "replace", "stub_resource.b" = "update" }
    converges = true
    condition = state["stub_resource.a"].id != previous["stub_resource.a"].id
  }
}

step "the further plan refreshes" {
  refresh = false
  drift "stub_resource.b" { set = { value = "drifted" } }

  expect {
    others    = "no-op"
    converges = false
  }
}

step "and stores nothing of what it read" {
  command = "refresh"

  expect {
    condition = [previous["stub_resource.b"].value, state["stub_resource.b"].value] == ["b", "drifted"]
    converges = false
  }
}

step "an output alone" {
  variables = { clock = true }
  expect { converges = false }
}

step "a failed apply" {
  variables = { clock = false, value = "c", fail_on = ["update"] }

  expect {
    error     = { matches = "(?i)update" }
    converges = false
  }
}

step "destroy" {
  command = "destroy"
  expect { converges = true }
}
