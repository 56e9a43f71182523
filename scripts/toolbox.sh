#!/bin/sh
# Installs what the tests compare with, once, and prints the environment that uses it:
#   eval "$(scripts/toolbox.sh)"
# Without micromamba it installs nothing. It names each program that is missing in the end.
set -eu
root=${LOAM_TOOLBOX:-${XDG_CACHE_HOME:-$HOME/.cache}/loam-toolbox}

conda() { # FOLDER PACKAGE...
  prefix=$root/$1
  shift
  [ -e "$prefix/.done" ] || { micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2 && touch "$prefix/.done"; }
}

if command -v micromamba >/dev/null; then
  conda tools terraform=1.15.5 opentofu=1.11.5 terragrunt=1.0.6 terraform-provider-aws=6.46.0 \
    terraform-provider-random=3.9.0 terraform-provider-null=3.3.0 terraform-provider-local=2.9.0 \
    terraform-provider-tls=4.3.0 terraform-provider-time=0.14.0 terraform-provider-archive=2.8.0 \
    terraform-provider-external=2.4.0 terraform-provider-http=3.6.0 terraform-provider-cloudinit=2.4.0 \
    terraform-provider-postgresql=1.26.0
  conda moto moto=5.1.22 flask flask-cors
  conda lint golangci-lint=2.12.2
  conda node nodejs=22
  conda conftest conftest=0.68.0
  conda temporal temporalio-cli=1.7.0
  command -v initdb >/dev/null || conda postgres postgresql
  command -v jq >/dev/null || conda jq jq

  bin=$root/tools/bin plugins=$root/tools/plugins
  ln -sf "$root/moto/bin/moto_server" "$root/lint/bin/golangci-lint" "$root/conftest/bin/conftest" "$root/temporal/bin/temporal" "$bin/"
  [ -d "$plugins/registry.opentofu.org" ] || cp -al "$plugins/registry.terraform.io" "$plugins/registry.opentofu.org"
  printf 'disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror { path = "%s" }\n}\n' "$plugins" >"$root/real.tfrc"

  # Azurite runs behind a wrapper, so that its Node.js does not shadow the machine's.
  azurite=$root/azurite/node_modules/.bin/azurite-blob
  [ -e "$azurite" ] || PATH=$root/node/bin:$PATH npm install --no-audit --no-fund --prefix "$root/azurite" azurite@3.37.0 >&2
  printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$root/node/bin/node" "$azurite" >"$bin/azurite-blob"
  chmod +x "$bin/azurite-blob"

  PATH=$bin:$PATH:$root/postgres/bin:$root/jq/bin
  echo "export TF_CLI_CONFIG_FILE='$root/real.tfrc'"
fi

PATH=$PATH:/usr/sbin
for program in terraform tofu terragrunt conftest temporal moto_server initdb azurite-blob docker-registry sshd chromium git curl jq; do
  command -v $program >/dev/null || echo "skipped: the tests that need $program, which is not installed" >&2
done
echo "export PATH='$PATH' CHECKPOINT_DISABLE=1 AWS_EC2_METADATA_DISABLED=true TEMPORAL_VERSION_CHECK_DISABLED=1"
