terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "4.74.0" }
  }
}

provider "azurerm" {
  features {}
}

variable "is_public" {
  default = true
}

resource "azurerm_public_ip" "web" {
  count               = var.is_public ? 1 : 0
  name                = "web"
  location            = "westeurope"
  resource_group_name = "app"
  allocation_method   = "Static"
}

resource "azurerm_network_interface" "web" {
  name                = "web"
  location            = "westeurope"
  resource_group_name = "app"

  ip_configuration {
    name                          = "main"
    subnet_id                     = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/app/providers/Microsoft.Network/virtualNetworks/app/subnets/web"
    private_ip_address_allocation = "Dynamic"
    public_ip_address_id          = one(azurerm_public_ip.web[*].id)
  }
}
