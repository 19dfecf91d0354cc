variable "engine" {
  default = "14"
}

variable "size" {
  default = "small"
}

resource "stub_resource" "database" {
  force_value = var.engine
  value       = var.size
}

output "engine" {
  value = stub_resource.database.force_value
}
