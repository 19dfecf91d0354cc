resource "stub_volume" "data" {
  name = "data"
}
