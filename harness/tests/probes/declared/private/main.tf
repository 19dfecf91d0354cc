variable "revision" {
  default = "1"
}

variable "password" {
  default = "first"
}

resource "stub_resource" "source" {
  force_value = var.revision
}

resource "stub_login" "it" {
  password = var.password
  source   = stub_resource.source.id
}
