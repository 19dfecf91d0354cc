question = "Does going back to an older Redis version replace the cache?"
link     = "https://github.com/hashicorp/terraform-provider-aws/issues/2421"
simulate = true

step "create" {}

step "take a newer version" {
  command   = "plan"
  variables = { redis = "7.1" }

  claim "redis-upgrades-in-place" {
    text          = "A newer Redis version is taken in place."
    destroys_only = []
  }

  expect {
    actions = { "aws_elasticache_cluster.sessions" = "update" }
  }
}

step "take an older version" {
  command   = "plan"
  variables = { redis = "6.2" }

  answer {
    actions = { "aws_elasticache_cluster.sessions" = "replace" }
  }

  expect {
    replace_paths = { "aws_elasticache_cluster.sessions" = ["engine_version"] }
  }
}
