#!/usr/bin/env bash
# Usage: fetch_ggml.sh DIR
# Unpacks Debian sid's ggml into DIR. It has a build for each CPU, which conda-forge's lacks.
set -euo pipefail

# shellcheck source=.dev/begin_fetch.sh
source "$(dirname "$0")/begin_fetch.sh"

echo "Fetching ggml from Debian sid"
"$debian_suite" sid update
"$debian_suite" sid download libggml-dev libggml0
for package in ./*.deb; do dpkg -x "$package" root; done
mv root "$root"
