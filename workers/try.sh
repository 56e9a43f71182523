#!/usr/bin/env bash
# Starts Temporal, moto and two workers on loopback, and applies the example with them. Then it runs its arguments in the example's
# folder, or else a shell. It leaves nothing behind.
set -euo pipefail
cd "$(dirname "$0")"
eval "$(../scripts/toolbox.sh)"
for program in temporal moto_server git curl; do
  command -v $program >/dev/null || { echo "$program is missing. Install it, or micromamba, with which this script does." >&2 && exit 1; }
done
temporal=${TEMPORAL_PORT:-7233} web=${WEB_PORT:-8233} moto=${MOTO_PORT:-5000}
for port in "$temporal" "$web" "$moto"; do
  if (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then
    echo "Port $port is in use. Name others with TEMPORAL_PORT, WEB_PORT and MOTO_PORT." >&2 && exit 1
  fi
done

work=$(mktemp -d)
trap 'kill -9 $(jobs -p) 2>/dev/null; wait 2>/dev/null; rm -rf "$work"' EXIT
go build -o "$work/bin/" ./cmd/loam-worker
cp -R ../examples/workers "$work/estate"
cd "$work/estate"
git init -q && git add . && git -c user.name=loam -c user.email=loam@example.com commit -qm 'An estate'

unset "${!AWS_@}" "${!TEMPORAL_@}"
export PATH=$work/bin:$PATH TEMPORAL_ADDRESS=127.0.0.1:$temporal TEMPORAL_CONFIG_FILE=/dev/null TEMPORAL_VERSION_CHECK_DISABLED=1
export AWS_ENDPOINT_URL=http://127.0.0.1:$moto AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_EC2_METADATA_DISABLED=true
export LOAM_WORKER_STORE=s3://runs LOAM_WORKER_KEY=$(head -c 32 /dev/urandom | base64)

set -m # so that Ctrl-C reaches none of the servers
temporal server start-dev --ip 127.0.0.1 --port "$temporal" --ui-port "$web" >"$work/temporal.log" 2>&1 &
moto_server -H 127.0.0.1 -p "$moto" >"$work/moto.log" 2>&1 &
for bucket in states runs; do
  curl -fsS -o /dev/null --noproxy '*' --retry 120 --retry-connrefused --retry-delay 1 -X PUT "$AWS_ENDPOINT_URL/$bucket" 2>"$work/curl.log"
done
until temporal operator namespace describe -n default >/dev/null 2>&1; do
  kill -0 %1 2>/dev/null || { cat "$work/temporal.log" >&2 && exit 1; }
  sleep 0.2
done
for queue in default data; do
  loam-worker serve -queue=$queue -repository=. -dir="$work/$queue" >"$work/$queue.log" 2>&1 &
done
set +m

loam-worker apply -auto-approve
[ $# -gt 0 ] || printf '\nThe web view is at http://127.0.0.1:%s, and the logs are in %s.\nTry "loam-worker plan" here. "exit" stops it all.\n' "$web" "$work"
"${@:-${SHELL:-sh}}"
