#!/usr/bin/env bash
# Usage: lint.sh BUILD_DIR TORCH_PYTHON [FILE...]
# Runs every linter, the slowest last, and fails if any did. FILEs narrow clang-tidy alone.
set -euo pipefail

build=$1
torch_python=$2
tidy_files=()
for file in "${@:3}"; do tidy_files+=("$(realpath -e "$file")"); done
cd "$(dirname "$0")/.."

# Tracked files and new ones, less those deleted since the last commit.
list() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    [[ ! -f $file ]] || echo "$file"
  done
}
mapfile -t everything < <(list)
if ((${#everything[@]} == 0)); then
  echo "lint needs a git checkout" >&2
  exit 1
fi
mapfile -t cpp < <(list '*.cpp' '*.hpp' '*.c' '*.h')
mapfile -t shell < <(list dev .ci/run '*.sh')
mapfile -t python < <(list '*.py' '*.pyi')
mapfile -t typed_python < <(list '*.py' '*.pyi' ':!tests' ':!*_test.py')
((${#tidy_files[@]} > 0)) || mapfile -t tidy_files < <(list '*.cpp' '*.c')

failed=()
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

check "structure" python .dev/check_structure.py "${everything[@]}"
check "tests of the scripts" python -m unittest discover --start-directory .dev --pattern '*_test.py'
check "clang-format" clang-format --dry-run --Werror "${cpp[@]}"
check "shellcheck" shellcheck "${shell[@]}"
check "ruff check" ruff check --no-cache --quiet "${python[@]}"
check "ruff format" ruff format --no-cache --quiet --diff "${python[@]}"
check "mypy" mypy --strict --cache-dir "$build/mypy" --python-executable "$torch_python" \
  "${typed_python[@]}"
check "clang-tidy" python .dev/run_tidy.py "$build" "${tidy_files[@]}"

if ((${#failed[@]} > 0)); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
echo "Lint passed."
