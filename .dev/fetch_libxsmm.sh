#!/usr/bin/env bash
# Usage: fetch_libxsmm.sh DIR
# Installs libxsmm 2 from conda-forge into DIR. Debian's 1.17 lacks the transforms.
set -euo pipefail

root=$(realpath -m "$1")
exec {lock}<"$0" # Jobs that run side by side take turns.
flock "$lock"
[[ -f $root/lib/libxsmm.so ]] && exit 0

if ! command -v micromamba >/dev/null; then
  echo "libxsmm 2 needs micromamba on PATH" >&2
  exit 1
fi
echo "Fetching libxsmm from conda-forge"
# Its dependencies are compiler runtimes, which would shadow the system's.
micromamba create --quiet --yes --prefix "$root" --no-deps \
  --override-channels --channel conda-forge 'libxsmm=2'
