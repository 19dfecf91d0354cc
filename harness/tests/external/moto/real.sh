# Follows serve.sh. Applies the configuration in the current folder, and writes the plan of each
# further argument, a round, to ROUND.jsonl.
"$engine" apply -auto-approve -no-color -parallelism=30
for round; do
  "$engine" plan -json -var "round=$round" >"$round.jsonl" || { cat "$round.jsonl" >&2; exit 1; }
done
