variable "keys" { default = ["a"] }
variable "linked" { default = true }

resource "stub_resource" "migration" {}

resource "stub_resource" "database" {
  force_value = var.linked ? stub_resource.migration.id : "fixed"
}

resource "terraform_data" "site" {
  for_each = toset(var.keys)
  input    = each.key
}

resource "terraform_data" "rack" {
  triggers_replace = try(terraform_data.site[one(["a"])].input, "")
}
