variable "wiring" {
  description = "Whether the wait is given the Job's \"uid\", or knows it only by \"name\"."
  default     = "uid"
}

variable "when_gone" {
  default = "drop"
}

variable "release" {
  default = "1"
}

variable "job_revision" {
  default = "1"
}

variable "timeout" {
  default = "60s"
}

resource "stub_object" "job" {
  manifest    = jsondecode(file("../job.json"))
  force_value = var.job_revision
}

resource "stub_wait" "migration" {
  object     = "Job/migration"
  condition  = "Complete"
  value      = var.wiring == "uid" ? stub_object.job.uid : null
  timeout    = var.timeout
  on_read    = "refresh"
  when_gone  = var.when_gone
  depends_on = [stub_object.job]
}

resource "stub_resource" "database" {
  force_value = "orders"
  depends_on  = [stub_wait.migration]
}

resource "stub_resource" "app" {
  value      = var.release
  depends_on = [stub_wait.migration]
}
