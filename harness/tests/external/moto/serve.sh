# Starts moto, and sets up the environment in which an engine reaches it and nothing else. The script
# that begins with this is to be run in a new network namespace, which has nothing but loopback.
# Usage: SCRIPT ENGINE PROVIDER_FOLDER ...
set -eu
engine=$1 provider=$2
shift 2

[ "$(ip -o link | wc -l)" = 1 ] || { echo "This network is not empty." >&2; exit 2; }
ip link set lo up
moto_server --host 127.0.0.1 --port 5000 >moto.log 2>&1 &
moto=$!
trap 'kill $moto' EXIT
until grep -q 'Running on' moto.log; do
  kill -0 $moto
  sleep 1
done

# An override needs no init, and spares the engine hashing the provider at each launch.
cat >cli.tfrc <<EOF
provider_installation {
  dev_overrides { "registry.terraform.io/hashicorp/aws" = "$provider" }
}
EOF
export HOME="$PWD" TF_CLI_CONFIG_FILE="$PWD/cli.tfrc" CHECKPOINT_DISABLE=1
export AWS_ENDPOINT_URL=http://127.0.0.1:5000 AWS_EC2_METADATA_DISABLED=true
export AWS_ACCESS_KEY_ID=fake AWS_SECRET_ACCESS_KEY=fake
# This API puts the account's number in front of its host, so moto gets its calls as a proxy.
export AWS_ENDPOINT_URL_S3_CONTROL=http://s3-control.invalid HTTP_PROXY=http://127.0.0.1:5000
