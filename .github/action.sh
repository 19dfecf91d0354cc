#!/usr/bin/env bash
# The GitHub Action in action.yml. It runs `tfprobe $COMMAND` with each line of $ARGUMENTS as one
# argument, and ends with tfprobe's own status.
set -euo pipefail

command=${COMMAND:-check}
# tfprobe hands its environment to the commands that download modules.
token=${TOKEN:-}
unset TOKEN
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

arguments=()
while IFS= read -r line; do
  line=${line%$'\r'}
  [ -z "$line" ] || arguments+=("$line")
done <<<"${ARGUMENTS:-}"

case $command in
  check | report | why | upgrade | impact) ;;
  *) echo "error: the command is check, report, why, upgrade or impact" >&2 && exit 2 ;;
esac

# Fails if the Action's own version has no release for this machine. A wrong checksum ends the script.
install_release() {
  local target archive url expected
  case "$(uname -sm)" in
    "Linux x86_64") target=x86_64-unknown-linux-gnu ;;
    "Linux aarch64") target=aarch64-unknown-linux-gnu ;;
    "Darwin x86_64") target=x86_64-apple-darwin ;;
    "Darwin arm64") target=aarch64-apple-darwin ;;
    *) return 1 ;;
  esac
  archive=tfprobe-$target.tar.gz
  url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$archive
  curl -fsSL -o "$work/$archive" "$url" || return 1
  expected=${SHA256:-$(curl -fsSL "$url.sha256" | cut -d ' ' -f 1)}
  if [ "$(shasum -a 256 <"$work/$archive" | cut -d ' ' -f 1)" != "$expected" ]; then
    echo "error: $archive does not have the checksum '$expected'" >&2
    exit 2
  fi
  mkdir -p "$1" && tar -xzf "$work/$archive" -C "$1" tfprobe
}

api() {
  curl -fsS -H @<(echo "Authorization: Bearer $token") -H 'Accept: application/vnd.github+json' \
    "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
}

# Prints the id of the comment that starts with this line. A person's quote of it does not count.
find_comment() {
  local page=1 own
  own=$(curl -fs -H @<(echo "Authorization: Bearer $token") "$GITHUB_API_URL/user" | jq -r .login) || own=
  while api "issues/$PULL_REQUEST/comments?per_page=100&page=$page" >"$work/page" || return 1; do
    jq -e --arg marker "$1" --arg own "$own" \
      'first(.[] | select((.user.type == "Bot" or .user.login == $own) and (.body | startswith($marker)))).id' \
      "$work/page" && return
    [ "$(jq length "$work/page")" = 100 ] || return 0
    page=$((page + 1))
  done
}

post_comment() {
  local id
  id=$(find_comment "$(head -n 1 "$1")") && jq -Rs '{body: .}' "$1" >"$work/body" || return 1
  if [ -n "$id" ]; then
    api "issues/comments/$id" -X PATCH --data-binary "@$work/body"
  else
    api "issues/$PULL_REQUEST/comments" --data-binary "@$work/body"
  fi >/dev/null
}

program=$(command -v tfprobe || true)
if [ -z "$program" ]; then
  root=$RUNNER_TEMP/tfprobe
  program=$root/bin/tfprobe
  [ -x "$program" ] || install_release "$root/bin" ||
    cargo install --locked --root "$root" --path "$(dirname "$0")/../harness"
fi

# Every command but `why` writes the step summary itself, and that of `check` is its comment.
status=0
: >"$work/summary"
if [ "$command" = why ]; then
  "$program" why --markdown ${arguments[@]+"${arguments[@]}"} >"$work/summary" || status=$?
else
  GITHUB_STEP_SUMMARY=$work/summary "$program" "$command" ${arguments[@]+"${arguments[@]}"} || status=$?
fi
marker='<!-- tfprobe check -->'
# An earlier comment must not go on saying that the change is safe.
if [ "$command" = check ] && [ ! -s "$work/summary" ]; then
  printf '%s\n### tfprobe could not run\n\nThe log of the job says why.\n' "$marker" >"$work/summary"
fi
cat "$work/summary" >>"$GITHUB_STEP_SUMMARY"

if [ "${COMMENT:-true}" = true ] && [ -n "${PULL_REQUEST:-}" ] && [ "$(head -n 1 "$work/summary")" = "$marker" ] &&
  [[ " ${arguments[*]:-}" != *" --shard"* ]]; then
  post_comment "$work/summary" ||
    echo "::warning::The comment could not be written, as with a fork's read-only token. The job's summary has it."
fi

if [ -n "${GITHUB_OUTPUT:-}" ] && [ -d "${TFPROBE_CACHE:-}" ]; then
  echo "cached=$(cd "$TFPROBE_CACHE" && find . -type f ! -path './checksums/*' | sort | shasum -a 256 | cut -c 1-16)" >>"$GITHUB_OUTPUT"
fi
exit $status
