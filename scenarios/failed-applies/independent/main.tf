resource "stub_resource" "broken" {
  name = "broken"
}

# The delay puts the create of `later` after the failure.
resource "stub_resource" "slow" {
  name  = "slow"
  delay = "300ms"
}

resource "stub_resource" "later" {
  name       = "later"
  depends_on = [stub_resource.slow]
}
