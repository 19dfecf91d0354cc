question = "Does one more name in an instance's security_groups replace the instance?"
link     = "https://github.com/hashicorp/terraform/issues/2257"
simulate = true

step "create" {}

step "add a group by id" {
  command   = "plan"
  variables = { ids = ["sg-11111111", "sg-22222222"] }

  claim "group-ids-update-in-place" {
    text          = "With vpc_security_group_ids, a group is added in place."
    destroys_only = []
  }

  expect {
    actions = { "aws_instance.by_id" = "update" }
  }
}

step "add a group by name" {
  command   = "plan"
  variables = { names = ["web", "admin"] }

  answer {
    actions = { "aws_instance.by_name" = "replace" }
  }

  expect {
    replace_paths = { "aws_instance.by_name" = ["security_groups"] }
  }
}
