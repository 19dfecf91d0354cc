resource "stub_resource" "network" {}

resource "stub_resource" "database" {
  force_value = stub_resource.network.id
}

resource "stub_resource" "app" {
  force_value = stub_resource.database.id
}
