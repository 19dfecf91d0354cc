# What generated expressions refer to. `local.unknown` is added beside these, which may use it.
locals {
  index    = tonumber(local.unknown)
  flag     = tobool(local.unknown)
  text     = tostring(local.unknown)
  greeting = "Hello, $${a}!"
  bare     = "$${a}"
  loop     = "%%{ for v in a }<$${v}>%%{ endfor }"
}

terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}
