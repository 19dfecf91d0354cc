question = "Does rewording an IAM policy's description take the policy away from its role?"
link     = "https://github.com/hashicorp/terraform-provider-aws/issues/5270"
simulate = true

step "create" {}

step "reword the description" {
  command   = "plan"
  variables = { description = "Reads the logs" }

  answer {
    actions = { "aws_iam_role_policy_attachment.logs" = "replace" }
  }

  expect {
    replace_paths = { "aws_iam_role_policy_attachment.logs" = ["policy_arn"] }
    actions       = { "aws_iam_policy.logs" = "replace" }
  }
}
