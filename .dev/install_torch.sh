#!/usr/bin/env bash
# Usage: install_torch.sh DIR
# Makes a Python environment with PyTorch, and what builds and tests the package.
set -euo pipefail

environment=$1
exec {lock}<"$0" # Jobs that run side by side take turns.
flock "$lock"
# conda-forge's PyTorch is a tenth of the size of PyPI's, which comes with CUDA.
if [[ ! -x $environment/bin/pip ]] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$environment" --override-channels \
    --channel conda-forge python=3.11 pip 'pytorch-cpu>=2.10'
fi
"$(dirname "$0")/install_python.sh" "$environment" torch transformers matplotlib ml_dtypes pytest \
  nanobind scikit-build-core
