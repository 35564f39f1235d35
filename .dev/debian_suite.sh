#!/usr/bin/env bash
# Usage: debian_suite.sh SUITE ARGUMENT...
# Runs apt-get on another Debian release, as if nothing were installed. Its lists stay in the
# current folder, so begin with `update`. TILEPACK_DEBIAN_MIRROR names a mirror where apt has none.
set -euo pipefail

state=$PWD/apt-$1
if [[ ! -d $state ]]; then
  mirror=${TILEPACK_DEBIAN_MIRROR:-}
  if [[ -z $mirror ]]; then
    # shellcheck disable=SC2016 # apt expands this.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  fi
  keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  if [[ -z $mirror || ! -f $keyring ]]; then
    echo "Debian $1's packages need debian-archive-keyring, and a Debian mirror known to apt" \
      "(run apt-get update) or given in TILEPACK_DEBIAN_MIRROR" >&2
    exit 1
  fi
  mkdir -p "$state"/{empty,lists/partial,cache}
  echo "deb [arch=amd64 signed-by=$keyring] $mirror $1 main" >"$state/sources.list"
  printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$state/apt.conf"
  touch "$state/status"
fi

exec apt-get -qq -c "$state/apt.conf" -o Dir::Etc::SourceList="$state/sources.list" \
  -o Dir::Etc::SourceParts="$state/empty" -o Dir::State::Lists="$state/lists" \
  -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache" \
  -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "${@:2}"
