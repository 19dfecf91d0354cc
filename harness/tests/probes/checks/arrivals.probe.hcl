question = "Are imports and moves seen, and can their ids come from the state?"
engines  = { terraform = ">= 1.5" }

step "create" {
  inline = <<-EOT
    resource "stub_resource" "old" { name = "first" }
  EOT

  expect {
    imported = []
    moved    = {}
    reimport "stub_resource.old" {}
    reimport "stub_resource.old" { id = state["stub_resource.old"].name }
  }
}

step "move" {
  inline = <<-EOT
    resource "stub_resource" "new" { name = "first" }

    moved {
      from = stub_resource.old
      to   = stub_resource.new
    }
  EOT

  expect { moved = { "stub_resource.old" = "stub_resource.new" } }
}

step "import by command" {
  exec       = ["test", previous["stub_resource.new"].name, "=", "first"]
  state_rm   = ["stub_resource.new"]
  import     = { "stub_resource.new" = previous["stub_resource.new"].id }
  exec_after = ["test", state["stub_resource.new"].name, "=", "first"]

  expect {
    imported  = ["stub_resource.new"]
    condition = state["stub_resource.new"] == previous["stub_resource.new"]
  }
}

step "import by block" {
  state_rm = ["stub_resource.new"]
  inline   = <<-EOT
    resource "stub_resource" "new" { name = "first" }

    import {
      to = stub_resource.new
      id = "first"
    }
  EOT

  expect {
    imported  = ["stub_resource.new"]
    others    = "no-op"
    converges = true
  }
}
