question = "Does turning on secure boot replace a virtual machine?"
link     = "https://github.com/hashicorp/terraform-provider-azurerm/issues/25808"
simulate = true

step "create" {}

step "turn it on" {
  command   = "plan"
  variables = { secure_boot = true }

  answer {
    actions = { "azurerm_linux_virtual_machine.web" = "replace" }
  }

  expect {
    replace_paths = { "azurerm_linux_virtual_machine.web" = ["secure_boot_enabled"] }
  }
}
