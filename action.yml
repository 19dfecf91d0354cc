name: tfprobe
description: Says what a pull request destroys in every Terraform root that it reaches, in one comment.

inputs:
  command:
    description: check, report, why, upgrade or impact
    default: check
  arguments:
    description: Its arguments, one on each line. No shell reads them.
    default: ""
  working-directory:
    description: The folder to run it in
    default: "."
  comment:
    description: Whether the answer of check or report goes into a comment on the pull request
    default: "true"
  token:
    description: The token for that comment
    default: ${{ github.token }}
  sha256:
    description: The checksum that the released archive must have. Without it, the one beside the archive counts.
    default: ""

runs:
  using: composite
  steps:
    - id: restored
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tfprobe-cache
        key: tfprobe-${{ runner.os }}-${{ runner.arch }}-
        restore-keys: tfprobe-${{ runner.os }}-${{ runner.arch }}-
    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGUMENTS: ${{ inputs.arguments }}
        COMMENT: ${{ inputs.comment }}
        TOKEN: ${{ inputs.token }}
        SHA256: ${{ inputs.sha256 }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TFPROBE_CACHE: ${{ runner.temp }}/tfprobe-cache
      run: '"$GITHUB_ACTION_PATH/.github/action.sh"'
    # A change that is not safe fails the step above, and the cache is worth keeping then too.
    - if: ${{ !cancelled() && steps.run.outputs.cached && !endsWith(steps.restored.outputs.cache-matched-key, steps.run.outputs.cached) }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tfprobe-cache
        key: tfprobe-${{ runner.os }}-${{ runner.arch }}-${{ steps.run.outputs.cached }}
