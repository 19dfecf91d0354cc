- id: tfprobe
  name: tfprobe check
  description: Stops a change that destroys something in any Terraform root that it reaches.
  entry: tfprobe check
  language: system
  pass_filenames: false
  # A deleted file or a data file can destroy too, so no list of file names decides whether it runs.
  always_run: true
