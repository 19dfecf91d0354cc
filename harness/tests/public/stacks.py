"""Root modules that call public modules, and the edits that are made to each.

`@NAME@` stands for the git address of a module. A plan is a name and its edits. An edit is a file, the old
text, the new text, and a pattern of the victims that it leads to; one without a pattern leads to none.
Every plan also gets its stack's decoys. The patterns are model-labelled.
"""

MODULES = {
    "vpc": "terraform-aws-modules/terraform-aws-vpc",
    "sg": "terraform-aws-modules/terraform-aws-security-group",
    "s3": "terraform-aws-modules/terraform-aws-s3-bucket",
    "sqs": "terraform-aws-modules/terraform-aws-sqs",
    "sns": "terraform-aws-modules/terraform-aws-sns",
    "ecr": "terraform-aws-modules/terraform-aws-ecr",
    "efs": "terraform-aws-modules/terraform-aws-efs",
    "kms": "terraform-aws-modules/terraform-aws-kms",
    "table": "terraform-aws-modules/terraform-aws-dynamodb-table",
    "label": "cloudposse/terraform-null-label",
    "network": "terraform-google-modules/terraform-google-network",
    "buckets": "terraform-google-modules/terraform-google-cloud-storage",
    "accounts": "terraform-google-modules/terraform-google-service-accounts",
    "pubsub": "terraform-google-modules/terraform-google-pubsub",
    "bigquery": "terraform-google-modules/terraform-google-bigquery",
    "keyring": "terraform-google-modules/terraform-google-kms",
    "vnet": "CloudNationHQ/terraform-azure-vnet",
    "logs": "equinor/terraform-azurerm-log-analytics",
    "storage": "equinor/terraform-azurerm-storage",
    "spoke": "equinor/terraform-azurerm-network",
}

ALL = "."

AWS_NETWORK = {
    "files": {
        "terraform.tfvars": 'owner = "platform"\nstage = "prod"\n',
        "main.tf": """provider "aws" {
  region = "eu-west-1"
}
variable "owner" {}
variable "stage" {}
variable "nat" {
  default = true
}
locals {
  cidr = "10.0.0.0/16"
  zones = [
    "eu-west-1a",
    "eu-west-1b",
  ]
  tags = { Owner = var.owner, Tier = "gold" }
}
module "label" {
  source    = "@label@?ref=0.25.0"
  namespace = "acme"
  stage     = var.stage
  name      = "assets"
  tags      = local.tags
}
module "vpc" {
  source             = "@vpc@?ref=v6.6.0"
  name               = "main"
  cidr               = local.cidr
  azs                = local.zones
  private_subnets    = [for i, zone in local.zones : cidrsubnet(local.cidr, 8, i)]
  public_subnets     = [for i, zone in local.zones : cidrsubnet(local.cidr, 8, i + 100)]
  enable_nat_gateway = var.nat
  single_nat_gateway = true
  tags               = local.tags
}
module "web" {
  source = "@sg@?ref=v5.3.1"
  name   = "web"
  vpc_id = module.vpc.vpc_id
  ingress_with_cidr_blocks = [
    { rule = "https-443-tcp", cidr_blocks = "0.0.0.0/0" },
    { rule = "ssh-tcp", cidr_blocks = "192.168.0.0/24" },
    { rule = "http-80-tcp", cidr_blocks = "0.0.0.0/0" },
  ]
}
module "assets" {
  source     = "@s3@?ref=v5.9.0"
  bucket     = module.label.id
  versioning = { enabled = true }
  tags       = module.label.tags
}
""",
    },
    "decoys": [("main.tf", '"gold"', '"silver"'), ("terraform.tfvars", "platform", "web")],
    "plans": {
        "cidr": [("main.tf", "10.0.0.0/16", "10.1.0.0/16", ALL)],
        "zone": [("main.tf", '    "eu-west-1a",\n', "", ALL)],
        "flag-and-stage": [
            ("main.tf", "default = true", "default = false", "module.vpc"),
            ("terraform.tfvars", '"prod"', '"live"', "module.assets"),
        ],
        "rule-and-offset": [
            ("main.tf", '    { rule = "ssh-tcp", cidr_blocks = "192.168.0.0/24" },\n', "", "module.web"),
            ("main.tf", "i + 100", "i + 50", "module.vpc"),
        ],
        "rename": [("main.tf", 'module "web"', 'module "frontend"', ALL)],
        "rollback": [("main.tf", "v5.9.0", "v3.8.2", ALL)],
    },
}

GOOGLE_NETWORK = {
    "files": {
        "subnets.yaml": "- name: apps\n  range: 10.10.0.0/20\n- name: data\n  range: 10.10.16.0/20\n",
        "main.tf": """provider "google" {
  project = "acme-prod"
  region  = "europe-west1"
}
variable "site" {
  default = {}
  type = object({
    region = optional(string, "europe-west1")
    team   = optional(string, "core")
  })
}
resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}
module "subnets" {
  source       = "@network@//modules/subnets?ref=v18.1.0"
  project_id   = "acme-prod"
  network_name = google_compute_network.main.name
  subnets = [for it in yamldecode(file("subnets.yaml")) : {
    subnet_name           = it.name
    subnet_ip             = it.range
    subnet_region         = var.site.region
    subnet_private_access = "false"
  }]
}
module "buckets" {
  source     = "@buckets@?ref=v12.3.0"
  project_id = "acme-prod"
  prefix     = "acme"
  location   = "EU"
  names = [
    "logs",
    "media",
    "backups",
  ]
  labels = { team = var.site.team }
}
module "accounts" {
  source        = "@accounts@?ref=v4.7.0"
  project_id    = "acme-prod"
  prefix        = "svc"
  names         = ["deployer", "reader"]
  project_roles = ["acme-prod=>roles/viewer", "acme-prod=>roles/logging.logWriter"]
}
""",
    },
    "decoys": [("main.tf", '"core"', '"edge"'), ("main.tf", 'access = "false"', 'access = "true"')],
    "plans": {
        "network-name": [("main.tf", '= "main"', '= "shared"', ALL)],
        "optional-default": [("main.tf", 'string, "europe-west1"', 'string, "europe-west4"', ALL)],
        "yaml-and-prefix": [
            ("subnets.yaml", "name: data", "name: store", "module.subnets"),
            ("main.tf", '"svc"', '"bot"', "module.accounts"),
        ],
        "bucket-and-role": [
            ("main.tf", '    "media",\n', "", "module.buckets"),
            ("main.tf", "roles/viewer", "roles/browser", "module.accounts"),
        ],
        "location": [("main.tf", '"EU"', '"US"', ALL)],
    },
}

AZURE_NETWORK = {
    "files": {
        "prod.auto.tfvars": 'location = "westeurope"\ncost     = "1001"\n',
        "main.tf": """provider "azurerm" {
  features {}
}
variable "location" {}
variable "cost" {}
resource "azurerm_resource_group" "main" {
  name     = "rg-main"
  location = var.location
  tags     = { cost = var.cost }
}
module "vnet" {
  source = "@vnet@?ref=v9.7.0"
  vnet = {
    name                = "vnet-main"
    location            = azurerm_resource_group.main.location
    resource_group_name = azurerm_resource_group.main.name
    address_space       = ["10.18.0.0/16"]
    subnets = {
      apps = {
        name                   = "snet-apps"
        address_prefixes       = ["10.18.1.0/24"]
        network_security_group = { name = "nsg-apps" }
      }
      data = {
        name             = "snet-data"
        address_prefixes = ["10.18.2.0/24"]
      }
    }
  }
}
module "logs" {
  source              = "@logs@?ref=v2.5.0"
  workspace_name      = "log-main"
  resource_group_name = azurerm_resource_group.main.name
  location            = var.location
  retention_in_days   = 90
}
""",
    },
    "decoys": [("prod.auto.tfvars", "1001", "1002"), ("main.tf", "= 90", "= 120")],
    "plans": {
        "location": [("prod.auto.tfvars", "westeurope", "northeurope", ALL)],
        "group-name": [("main.tf", "rg-main", "rg-core", ALL)],
        "subnet-and-workspace": [
            ("main.tf", "snet-apps", "snet-web", "module.vnet"),
            ("main.tf", "log-main", "log-core", "module.logs"),
        ],
        "key": [("main.tf", "      data = {", "      store = {", ALL)],
        "no-nsg": [("main.tf", '        network_security_group = { name = "nsg-apps" }\n', "", ALL)],
    },
}

AWS_SERVICES = {
    "files": {
        "services.json": '{\n  "orders": {"key": "id"},\n  "users": {"key": "email"}\n}\n',
        "service/main.tf": """variable "name" {}
variable "key" {}
variable "topic" {}
variable "fifo" {
  default = false
}
module "table" {
  source     = "@table@?ref=v5.5.0"
  name       = "${var.name}-table"
  hash_key   = var.key
  attributes = [{ name = var.key, type = "S" }]
}
module "queue" {
  source                     = "@sqs@?ref=v5.2.1"
  name                       = "${var.name}-jobs"
  fifo_queue                 = var.fifo
  create_dlq                 = true
  visibility_timeout_seconds = 30
}
resource "aws_sns_topic_subscription" "jobs" {
  topic_arn = var.topic
  protocol  = "sqs"
  endpoint  = module.queue.queue_arn
}
""",
        "main.tf": """provider "aws" {
  region = "us-east-1"
  default_tags {
    tags = { Team = "shop" }
  }
}
locals {
  names = {
    topic      = "events"
    repository = "shop/api"
    unused     = "nothing"
  }
}
module "topic" {
  source              = "@sns@?ref=v7.1.0"
  name                = local.names.topic
  create_topic_policy = false
}
module "service" {
  source   = "./service"
  for_each = jsondecode(file("${path.module}/services.json"))
  name     = each.key
  key      = each.value.key
  topic    = module.topic.topic_arn
}
module "images" {
  source                  = "@ecr@?ref=v3.2.0"
  repository_name         = local.names.repository
  create_lifecycle_policy = false
}
module "files" {
  source                = "@efs@?ref=v1.8.1"
  name                  = "files"
  attach_policy         = false
  security_group_vpc_id = "vpc-0123456789abcdef0"
  mount_targets         = { a = { subnet_id = "subnet-0123456789abcdef0" } }
  security_group_rules  = { vpc = { cidr_blocks = ["10.0.0.0/16"] } }
}
""",
    },
    "decoys": [("main.tf", "nothing", "still nothing"), ("service/main.tf", "= 30", "= 60")],
    "plans": {
        "topic-and-repository": [
            ("main.tf", '"events"', '"bus"', "module.(topic|service)"),
            ("main.tf", "shop/api", "shop/backend", "module.images"),
        ],
        "json": [("services.json", '"email"', '"login"', ALL)],
        "module-default": [("service/main.tf", "default = false", "default = true", ALL)],
        "template-and-argument": [
            ("service/main.tf", "-table", "-data", "module.table"),
            ("main.tf", '  attach_policy         = false\n', '  performance_mode      = "maxIO"\n  attach_policy = false\n', "module.files"),
        ],
        "region": [("main.tf", "us-east-1", "us-east-2", ALL)],
        "upgrade": [
            ("main.tf", "v1.8.1", "v2.0.0", ALL),
            ("main.tf", '  security_group_rules  = { vpc = { cidr_blocks = ["10.0.0.0/16"] } }\n', ""),
        ],
    },
}

GOOGLE_DATA = {
    "files": {
        "terraform.tfvars": 'tables = {\n  clicks = "day"\n  orders = "day"\n}\n',
        "main.tf": """provider "google" {
  project = "acme-data"
}
variable "tables" {
  type = map(string)
}
locals {
  project = "acme-data"
  domain  = "sales"
  filter  = <<-END
    attributes.kind = "order"
    AND attributes.region = "eu"
  END
}
module "events" {
  source              = "@pubsub@?ref=v8.6.0"
  project_id          = local.project
  topic               = format("%s-events", local.domain)
  grant_token_creator = false
  pull_subscriptions = [
    {
      name                 = "loader"
      ack_deadline_seconds = 20
      filter               = replace(trimspace(local.filter), "\\n", " ")
    },
    { name = "audit" },
  ]
}
module "warehouse" {
  source     = "@bigquery@?ref=v10.2.1"
  project_id = local.project
  dataset_id = local.domain
  location   = "EU"
  tables = [for name, period in var.tables : {
    table_id          = name
    schema            = jsonencode([{ name = "at", type = "TIMESTAMP", mode = "NULLABLE" }])
    time_partitioning = { type = upper(period), field = "at", expiration_ms = null }
  }]
  dataset_labels = { owner = "bi" }
}
module "keys" {
  source          = "@keyring@?ref=v4.1.0"
  project_id      = local.project
  location        = "europe"
  keyring         = "warehouse"
  keys            = ["tables", "exports", "backups"]
  prevent_destroy = false
}
""",
    },
    "decoys": [("main.tf", "= 20", "= 40"), ("main.tf", '"bi"', '"analytics"')],
    "plans": {
        "domain": [("main.tf", '"sales"', '"retail"', ALL)],
        "heredoc-and-period": [
            ("main.tf", '= "eu"', '= "us"', "module.events"),
            ("terraform.tfvars", 'orders = "day"', 'orders = "month"', "module.warehouse"),
        ],
        "three-removals": [
            ("main.tf", '"tables", "exports"', '"exports"', "module.keys"),
            ("main.tf", '    { name = "audit" },\n', "", "module.events"),
            ("terraform.tfvars", '  clicks = "day"\n', "", "module.warehouse"),
        ],
        "format-and-location": [
            ("main.tf", "%s-events", "%s-stream", "module.events"),
            ("main.tf", '"europe"', '"europe-west1"', "module.keys"),
        ],
        "count": [("main.tf", 'module "keys" {\n', 'module "keys" {\n  count = 0\n', ALL)],
    },
}

AZURE_STORAGE = {
    "files": {
        "main.tf": """provider "azurerm" {
  features {}
}
variable "environment" {
  default = "dev"
}
locals {
  group = "rg-${var.environment}"
  places = {
    dev  = "norwayeast"
    prod = "westeurope"
  }
  subnets = {
    vm = 1
    db = 2
  }
}
module "logs" {
  source              = "@logs@?ref=v2.5.0"
  workspace_name      = "log-shared"
  resource_group_name = "rg-shared"
  location            = "norwayeast"
}
module "storage" {
  source                     = "@storage@?ref=v12.14.0"
  account_name               = "stacme${var.environment}"
  resource_group_name        = local.group
  location                   = local.places[var.environment]
  log_analytics_workspace_id = module.logs.workspace_id
  tags                       = { owner = "ops" }
}
module "spoke" {
  source              = "@spoke@?ref=v3.2.1"
  vnet_name           = "vnet-spoke"
  resource_group_name = local.group
  location            = local.places[var.environment]
  address_spaces      = ["10.0.0.0/16"]
  subnets = { for key, at in local.subnets : key => {
    name             = "snet-${key}"
    address_prefixes = [cidrsubnet("10.0.0.0/16", 8, at)]
  } }
}
""",
    },
    "decoys": [("main.tf", '"ops"', '"sre"')],
    "plans": {
        "environment": [("main.tf", 'default = "dev"', 'default = "prod"', ALL)],
        "place": [
            ("main.tf", 'dev  = "norwayeast"', 'dev  = "norwaywest"', ALL),
            ("main.tf", '"westeurope"', '"swedencentral"'),
        ],
        "kind-and-subnet": [
            ("main.tf", "  tags      ", '  is_hns_enabled = true\n  tags      ', "module.storage"),
            ("main.tf", "    vm = 1\n", "", "module.spoke"),
        ],
        "template": [("main.tf", "snet-${key}", "subnet-${key}", ALL)],
        "group": [("main.tf", '"rg-${var.environment}"', '"rg-acme-${var.environment}"', ALL)],
    },
}

TUNED = {"aws-network": AWS_NETWORK, "google-network": GOOGLE_NETWORK, "azure-network": AZURE_NETWORK}
HELD_OUT = {"aws-services": AWS_SERVICES, "google-data": GOOGLE_DATA, "azure-storage": AZURE_STORAGE}
