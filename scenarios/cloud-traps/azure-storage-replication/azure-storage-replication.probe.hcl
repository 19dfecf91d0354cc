question = "Does going from LRS to ZRS replace a storage account?"
link     = "https://github.com/hashicorp/terraform-provider-azurerm/issues/32049"
simulate = true

step "create" {}

step "go to GRS" {
  command   = "plan"
  variables = { replication = "GRS" }

  claim "grs-updates-in-place" {
    text          = "Going from LRS to GRS is done in place."
    destroys_only = []
  }

  expect {
    actions = { "azurerm_storage_account.files" = "update" }
  }
}

step "go to ZRS" {
  command   = "plan"
  variables = { replication = "ZRS" }

  answer {
    actions = { "azurerm_storage_account.files" = "replace" }
  }

  expect {
    replace_paths = { "azurerm_storage_account.files" = ["account_replication_type"] }
  }
}
