question = "Does naming a newer snapshot replace a database that was restored from one?"
link     = "https://github.com/hashicorp/terraform/issues/8793"
simulate = true

step "create" {}

step "name a newer snapshot" {
  command   = "plan"
  variables = { snapshot = "orders-tuesday" }

  answer {
    actions = { "aws_db_instance.orders" = "replace" }
  }

  expect {
    replace_paths = { "aws_db_instance.orders" = ["snapshot_identifier"] }
  }
}
