question = "Does a target group that is made first need the name that the old one still has?"
link     = "https://github.com/terraform-aws-modules/terraform-aws-alb/issues/251"
simulate = true

step "create" {}

step "change the target type" {
  command   = "plan"
  variables = { target_type = "instance" }

  answer {
    hazards = { "aws_lb_target_group.web" = "same-name" }
  }

  expect {
    actions = { "aws_lb_target_group.web" = "create-delete" }
  }
}
