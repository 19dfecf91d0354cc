variable "image" {
  default = "site:1"
}

variable "app_label" {
  default = "site"
}

variable "autoscale" {
  default = true
}

module "site" {
  source    = "../modules/site"
  image     = var.image
  app_label = var.app_label
  autoscale = var.autoscale
}

resource "stub_resource" "route" {
  name       = "www"
  value      = module.site.hostname
  depends_on = [module.site]
}
