variable "wiring" {
  description = "Whether each wait is given its object's \"uid\", or knows it only by \"name\"."
}

variable "release" {
  default = "1"
}

variable "service_revision" {
  default = "1"
}

variable "job_revision" {
  default = "1"
}

variable "timeout" {
  default = "60s"
}

variable "token" {
  default = "first"
}

resource "stub_object" "service" {
  manifest    = jsondecode(file("../service.json"))
  force_value = var.service_revision
}

# The field wait follows its Service through `value`, which updates in place.
resource "stub_wait" "address" {
  object          = "Service/web"
  field           = "status.loadBalancer.ingress[0].hostname"
  value           = var.wiring == "uid" ? stub_object.service.uid : null
  timeout         = var.timeout
  token           = var.token
  on_read         = "refresh"
  when_gone       = "keep"
  when_unreadable = "keep"
  when_unmet      = "last"
  unmet_in        = "read"
  status_plan     = "follow"
  depends_on      = [stub_object.service]
}

resource "stub_resource" "record" {
  value = stub_wait.address.status.loadBalancer.ingress[0].hostname
}

resource "stub_resource" "keyed_on_hostname" {
  force_value = stub_wait.address.status.loadBalancer.ingress[0].hostname
}

# It comes second only so that `during = "wait"` always means the wait for the hostname.
resource "stub_object" "job" {
  manifest    = jsondecode(file("../job.json"))
  force_value = var.job_revision
  depends_on  = [stub_wait.address]
}

# The ordering wait has no status.
resource "stub_wait" "migration" {
  object          = "Job/migration"
  condition       = "Complete"
  value           = var.wiring == "uid" ? stub_object.job.uid : null
  timeout         = var.timeout
  token           = var.token
  on_read         = "refresh"
  when_gone       = "drop"
  when_unreadable = "keep"
  status_plan     = "follow"
  depends_on      = [stub_object.job]
}

resource "stub_resource" "database" {
  force_value = "orders"
  depends_on  = [stub_wait.migration]
}

# Each release updates the app, which must not happen while a migration runs.
resource "stub_resource" "app" {
  value      = var.release
  depends_on = [stub_wait.migration]
}
