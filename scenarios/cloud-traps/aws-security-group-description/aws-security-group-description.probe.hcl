question = "Does rewording a security group's description replace it?"
link     = "https://github.com/hashicorp/terraform-provider-aws/issues/47102"
simulate = true

step "create" {}

step "reword the description" {
  command   = "plan"
  variables = { description = "The web servers" }

  answer {
    actions = { "aws_security_group.web" = "replace" }
  }

  expect {
    replace_paths = { "aws_security_group.web" = ["description"] }
  }
}
