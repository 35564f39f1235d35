#!/usr/bin/env bash
# Usage: fetch_conda_peers.sh DIR
# Installs the benchmark's peers from conda-forge into DIR. Debian 12's are too old.
set -euo pipefail

root=$(realpath -m "$1")
exec {lock}<"$0" # Jobs that run side by side take turns.
flock "$lock"
[[ -f $root/lib/libblis-copy.so ]] && exit 0

if ! command -v micromamba >/dev/null; then
  echo "libxsmm, BLIS, OpenBLAS and ONNX Runtime need micromamba on PATH" >&2
  exit 1
fi
echo "Fetching libxsmm, BLIS, OpenBLAS and ONNX Runtime from conda-forge"
# Their other dependencies are compiler runtimes, which would shadow the system's.
micromamba create --quiet --yes --prefix "$root" --no-deps --override-channels \
  --channel conda-forge 'libxsmm=2' 'blis=2=pthreads*' 'libopenblas=*=pthreads*' libgfortran5 \
  'onnxruntime-cpp>=1.24=*cpu'
cp "$root/lib/libblis.so.4" "$root/lib/libblis-copy.so" # To load it twice, with other kernels.
