question = "Is a replaced target group deleted while its listener still uses it?"
link     = "https://github.com/hashicorp/terraform-provider-aws/issues/636"
simulate = true

step "create" {}

step "change the port" {
  command   = "plan"
  variables = { port = 8080 }

  answer {
    hazards = { "aws_lb_listener.web" = "deleted-while-used" }
  }

  expect {
    actions = { "aws_lb_target_group.web" = "delete-create", "aws_lb_listener.web" = "update" }
  }
}
