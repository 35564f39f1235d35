#!/usr/bin/env bash
# Usage: fetch_onednn.sh DIR
# Unpacks a oneDNN that has the ukernel API into DIR, with the newer C and C++ libraries that it
# needs. The system is left alone.
set -euo pipefail

# shellcheck source=.dev/begin_fetch.sh
source "$(dirname "$0")/begin_fetch.sh"

download() {
  mkdir "$scratch/$1" && cd "$scratch/$1" &&
    "$debian_suite" "$1" update &&
    "$debian_suite" "$1" download libdnnl-dev libdnnl3.6 libc6 libstdc++6 libgcc-s1 libgomp1
}

for suite in sid trixie; do
  echo "Fetching oneDNN from Debian $suite"
  download "$suite" || continue
  for package in ./*.deb; do dpkg -x "$package" root; done
  # The rest of usr/include must not shadow the system's headers.
  mkdir root/include
  mv root/usr/include/oneapi root/include
  mv root "$root"
  exit 0
done
exit 1
