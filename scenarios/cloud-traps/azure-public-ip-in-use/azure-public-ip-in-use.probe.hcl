question = "Is a public address deleted while its network interface still has it?"
link     = "https://github.com/hashicorp/terraform-provider-azurerm/issues/27539"
simulate = true

step "create" {}

step "take the address away" {
  command   = "plan"
  variables = { is_public = false }

  answer {
    hazards = { "azurerm_network_interface.web" = "deleted-while-used" }
  }

  expect {
    actions = { "azurerm_public_ip.web[0]" = "delete", "azurerm_network_interface.web" = "update" }
  }
}
