#!/usr/bin/env bash
# Usage: fetch_ggml.sh DIR
# Unpacks Debian sid's ggml into DIR. It has a build for each CPU, which conda-forge's lacks.
set -euo pipefail

root=$(realpath -m "$1")
debian_suite=$(dirname "$(realpath "$0")")/debian_suite.sh
exec {lock}<"$0" # Jobs that run side by side take turns.
flock "$lock"
[[ -d $root ]] && exit 0

mkdir -p "$(dirname "$root")"
scratch=$(mktemp -d "$root.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
echo "Fetching ggml from Debian sid"
"$debian_suite" sid update
"$debian_suite" sid download libggml-dev libggml0
for package in ./*.deb; do dpkg -x "$package" root; done
mv root "$root" # Last, so that DIR exists only when it is whole.
