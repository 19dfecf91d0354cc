name: tfprobe
description: Says why a plan replaces something, or whether an upgrade would destroy something, in the step summary.

inputs:
  command:
    description: why, upgrade or impact
    required: true
  arguments:
    description: Its arguments, one on each line. No shell reads them.
    default: ""
  working-directory:
    description: The folder to run it in
    default: "."

runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: '"$GITHUB_ACTION_PATH/.github/action.sh"'
