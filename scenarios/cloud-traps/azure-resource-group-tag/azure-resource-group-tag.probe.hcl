question = "Does a new tag on a resource group replace a storage account that looks the group up?"
link     = "https://github.com/hashicorp/terraform-provider-azurerm/issues/11437"
simulate = true

step "create" {}

step "change a tag of the group" {
  command   = "plan"
  variables = { owner = "data" }

  answer {
    actions = { "azurerm_storage_account.looked_up" = "replace" }
  }

  expect {
    replace_paths = { "azurerm_storage_account.looked_up" = ["location"] }
    actions       = { "azurerm_resource_group.app" = "update", "azurerm_storage_account.direct" = "no-op" }
  }
}
