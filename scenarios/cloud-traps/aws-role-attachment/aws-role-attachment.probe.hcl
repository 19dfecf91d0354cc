question = "Does the plan hide that a role which is replaced under its name loses its attachment?"
link     = "https://github.com/hashicorp/terraform-provider-aws/issues/46270"
simulate = true

step "create" {}

step "move the role to another path" {
  command   = "plan"
  variables = { path = "/services/" }

  answer {
    hazards = { "aws_iam_role_policy_attachment.read" = "lost-with-parent" }
  }

  expect {
    actions = { "aws_iam_role.app" = "replace", "aws_iam_role_policy_attachment.read" = "no-op" }
  }
}
