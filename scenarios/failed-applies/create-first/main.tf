variable "release" {
  default = "1"
}

resource "stub_resource" "certificate" {
  force_value = var.release

  lifecycle {
    create_before_destroy = true
  }
}

resource "stub_resource" "listener" {
  value = stub_resource.certificate.id
}
