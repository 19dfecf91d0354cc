question = "If the create of a replacement fails, is there still an object?"
link     = "https://github.com/aliyun/terraform-provider-alicloud/issues/42"

step "create" {}

step "the new one cannot be made" {
  variables = { engine = "15" }

  fault "stub_resource.database" {
    on = "create"
  }

  answer {
    always_present = ["stub_resource.database"]
  }

  claim "output-follows-the-loss" {
    text      = "The output no longer describes the database that is gone."
    condition = outputs.engine != "14"
  }

  expect {
    destroyed = ["stub_resource.database"]
  }
}
