#!/usr/bin/env bash
# Usage: fetch_emulator.sh DIR
# Unpacks Debian 13's Bochs with all that it depends on, BusyBox and a kernel into DIR. The system
# is left alone. Debian 12's Bochs lacks the recent CPUs, and sid's cannot boot Linux.
set -euo pipefail

# shellcheck source=.dev/begin_fetch.sh
source "$(dirname "$0")/begin_fetch.sh"
trixie=("$debian_suite" trixie)

echo "Fetching Bochs and Linux from Debian trixie"
"${trixie[@]}" update
mkdir -p packages/partial
"${trixie[@]}" install --download-only --no-install-recommends -o Debug::NoLocking=true \
  -o Dir::Cache::Archives="$PWD/packages" \
  bochs bochs-term bochsbios vgabios ncurses-base busybox-static
for package in packages/*.deb; do dpkg -x "$package" root; done

# The package of the kernel itself has the version in its name.
"${trixie[@]}" download '?reverse-depends(?exact-name(linux-image-cloud-amd64))'
dpkg -x linux-image-*.deb linux
mv linux/boot/vmlinuz-* root/vmlinuz

mv root "$root"
