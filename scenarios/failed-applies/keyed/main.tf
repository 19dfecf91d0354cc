variable "release" {
  default = "1"
}

resource "stub_resource" "repository" {
  for_each = toset(["payment", "test"])
  name     = each.key
  value    = each.key == "test" ? var.release : "1"
}

resource "stub_resource" "policy" {
  for_each    = stub_resource.repository
  name        = each.value.name
  force_value = var.release
}
