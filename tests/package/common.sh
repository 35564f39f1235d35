# shellcheck shell=bash
# What the scripts of this folder share. CMakeLists.txt puts the build's folders and tools in the
# environment; CMake reads CXX, CXXFLAGS and CMAKE_GENERATOR from there by itself.
set -euo pipefail

consumer=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/consumer

# Outside the checkout, so that nothing is found there by accident.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "Failed: $*" >&2
  exit 1
}

skip() {
  echo "$*"
  exit 77
}

# expect WHAT TEXT PATTERN
expect() { [[ $2 =~ $3 ]] || fail "$1 should match '$3', but is: $2"; }

require_program() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

# expect_linked static|shared PROGRAM
expect_linked() {
  local kind=static
  [[ $(readelf --dynamic "$2") != *'[libtilepack.so.0]'* ]] || kind=shared
  [[ $kind == "$1" ]] || fail "$2 should have the $1 library, but has the $kind one"
}

# run_consumers FOLDER [CMAKE_OPTION...]
run_consumers() {
  cmake -S "$consumer" -B "$1" --no-warn-unused-cli "${@:2}"
  cmake --build "$1" --parallel 2
  ctest --test-dir "$1" --output-on-failure --no-tests=error
}

# expect_notices PREFIX [PACKAGE...], which are all five by default
expect_notices() {
  local bsd='Redistributions in binary form must reproduce.*POSSIBILITY OF SUCH DAMAGE' package
  local -A texts=(
    [xbyak]="Copyright.*MITSUNARI Shigeo.*$bsd"
    [cpu_features]='Version 2.0, January 2004.*4. Redistribution.*END OF TERMS AND CONDITIONS'
    [cli11]="Copyright.*University of Cincinnati.*$bsd"
    [xxhash]="Yann Collet.*$bsd"
    [nlohmann_json]='Niels Lohmann.*this permission notice shall be included')
  local folder=$1/share/doc/tilepack/third-party packages=("${@:2}")
  (($# > 1)) || packages=("${!texts[@]}")
  for package in "${packages[@]}"; do
    expect "the notice of $package" "$(tr -s '[:space:]' ' ' <"$folder/$package.txt")" \
      "${texts[$package]}"
  done
}

# pack_a_model PROGRAM
pack_a_model() {
  local header='{"weight":{"dtype":"BF16","shape":[40,24],"data_offsets":[0,1920]}}'
  printf '%04d' {1..480} >weights
  # The header's length, 128, as a little-endian number of 8 bytes.
  printf '\x80\0\0\0\0\0\0\0%-128s' "$header" | cat - weights >model.safetensors

  expect "the summary" "$("$1" pack model.safetensors packed.safetensors --verify)" \
    '^packed 1 tensor.*verified'
  "$1" unpack packed.safetensors unpacked.safetensors
  tail --bytes=1920 unpacked.safetensors | cmp - weights
}
