#!/usr/bin/env bash
# Usage: install_packages.sh PACKAGE...
# Installs the Debian or Ubuntu packages that are missing. Asks for no privilege if none is.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
  echo "There is no apt-get, so these are taken to be installed: $*" >&2
  exit 0
fi

missing=()
for package in "$@"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
    missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi

# Jobs may run side by side, and apt-get would fail rather than wait for another.
exec {lock}<"$0"
flock "$lock"

echo "Installing ${missing[*]}"
# An unrelated source may be down; the install says whether that matters.
"${as_root[@]}" apt-get -qq update || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get -qq install --no-install-recommends "${missing[@]}"
