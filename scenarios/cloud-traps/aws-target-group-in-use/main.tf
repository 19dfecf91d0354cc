terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

provider "aws" {
  region = "eu-west-1"
}

variable "port" {
  default = 80
}

resource "aws_lb_target_group" "web" {
  name_prefix = "web-"
  port        = var.port
  protocol    = "HTTP"
  vpc_id      = "vpc-0123456789abcdef0"
}

resource "aws_lb_listener" "web" {
  load_balancer_arn = "arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/app/web/0123456789abcdef"
  port              = 80

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
}
