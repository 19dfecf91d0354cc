#!/usr/bin/env bash
# The GitHub Action in action.yml. It runs `tfprobe $COMMAND` with each line of $ARGUMENTS as one
# argument, and ends with tfprobe's own status.
set -euo pipefail

arguments=()
while IFS= read -r line; do
  line=${line%$'\r'}
  [ -z "$line" ] || arguments+=("$line")
done <<<"${ARGUMENTS:-}"

case $COMMAND in
  why | upgrade | impact) ;;
  *) echo "error: the command is why, upgrade or impact" >&2 && exit 2 ;;
esac

program=$(command -v tfprobe || true)
if [ -z "$program" ]; then
  root=$RUNNER_TEMP/tfprobe
  program=$root/bin/tfprobe
  [ -x "$program" ] || cargo install --locked --root "$root" --path "$(dirname "$0")/../harness"
fi

# The other commands write the step summary themselves.
if [ "$COMMAND" = why ]; then
  "$program" why --markdown ${arguments[@]+"${arguments[@]}"} >>"$GITHUB_STEP_SUMMARY"
else
  "$program" "$COMMAND" ${arguments[@]+"${arguments[@]}"}
fi
