question = "Is a misspelt address created?"
engines  = { terraform = ">= 1.6" }

step "plan" {
  command = "plan"
  claim "created" { actions = { "stub_resource.databse" = "create" } }
}
