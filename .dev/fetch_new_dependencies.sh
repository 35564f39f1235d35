#!/usr/bin/env bash
# Usage: fetch_new_dependencies.sh DIR
# Installs recent releases of Xbyak and cpu_features from conda-forge into DIR.
set -euo pipefail

root=$(realpath -m "$1")
[[ -d $root/lib/cmake/xbyak && -d $root/lib/cmake/CpuFeatures ]] && exit 0

if ! command -v micromamba >/dev/null; then
  echo "The new Xbyak and cpu_features need micromamba on PATH" >&2
  exit 1
fi
echo "Fetching Xbyak and cpu_features from conda-forge"
# Their dependencies are compiler runtimes, which would shadow the system's.
micromamba create --quiet --yes --prefix "$root" --no-deps \
  --override-channels --channel conda-forge 'xbyak>=7.37' 'cpu_features>=0.9'
