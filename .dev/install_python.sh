#!/usr/bin/env bash
# Usage: install_python.sh VENV REQUIREMENT...
# Makes the virtual environment if need be, and installs what it lacks.
set -euo pipefail

venv=$1
exec {lock}<"$0" # Jobs that run side by side take turns.
flock "$lock"
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
# pip uses the network only for a requirement that is not yet met.
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"
