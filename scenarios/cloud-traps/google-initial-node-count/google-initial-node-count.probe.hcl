question = "Does raising a node pool's initial_node_count replace the pool?"
link     = "https://github.com/hashicorp/terraform-provider-google/issues/6354"
simulate = true

step "create" {}

step "ask for one more node" {
  command   = "plan"
  variables = { nodes = 2 }

  answer {
    actions = { "google_container_node_pool.workers" = "replace" }
  }

  expect {
    replace_paths = { "google_container_node_pool.workers" = ["initial_node_count"] }
  }
}
