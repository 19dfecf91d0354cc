terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

provider "aws" {
  region = "eu-west-1"
}

variable "target_type" {
  default = "ip"
}

resource "aws_lb_target_group" "web" {
  name        = "web"
  port        = 80
  protocol    = "HTTP"
  target_type = var.target_type
  vpc_id      = "vpc-0123456789abcdef0"

  lifecycle {
    create_before_destroy = true
  }
}
