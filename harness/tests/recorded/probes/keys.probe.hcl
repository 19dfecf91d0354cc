question = "Does a new key replace what reads another one?"

step "create" {}

step "add a key" {
  variables = { keys = ["a", "b"] }
  answer { actions = { "terraform_data.rack" = "replace" } }
}
