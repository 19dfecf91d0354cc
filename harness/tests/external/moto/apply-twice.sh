# Follows serve.sh. Applies the configuration in the current folder, then plans and applies it with
# after.txt in place of side.tf, and plans once more.
"$engine" get >log
"$engine" apply -auto-approve -no-color -parallelism=200 >>log
mv after.txt side.tf
"$engine" plan -no-color -parallelism=200 -out=plan >>log
"$engine" show -json plan >plan.json
# The provider repeats some refused deletions for many minutes.
timeout -s INT 90 "$engine" apply -json -parallelism=200 plan >apply.jsonl || true
"$engine" plan -json -parallelism=200 >next.jsonl || true
