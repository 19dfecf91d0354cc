terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

provider "aws" {
  region = "eu-west-1"
}

variable "path" {
  default = "/"
}

resource "aws_iam_role" "app" {
  name                  = "app"
  path                  = var.path
  force_detach_policies = true
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "read" {
  role       = aws_iam_role.app.name
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}
