#!/usr/bin/env bash
# The tarball: its program, what its libraries define, and both of them through pkg-config.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
require_program pkg-config

cpack -G TGZ --config "${BUILD_DIR:?}/CPackConfig.cmake" -C "${CONFIG?}" -B "$PWD"
name=tilepack-${VERSION:?}-linux-x86_64
tar --extract --file "$name.tar.gz"
rm -r _CPack_Packages
lib=$PWD/$name/${LIBDIR:?}

expect_notices "$name"
pack_a_model "$name/bin/tilepack"

functions() {
  nm --defined-only --without-symbol-versions "$@" | awk '$2 == "T" { print $3 }' | sort --unique
}
functions "$lib/libtilepack.a" >static.txt
functions --dynamic "$lib/libtilepack.so" >shared.txt
# All of the C API and of tilepack::v1 is public, except that tilepack::reference has internals too.
missing=$(grep -P '^(tilepack_|_ZNK?8tilepack2v1(?!9reference))' static.txt |
  comm -23 - shared.txt | c++filt)
[[ -z $missing ]] || fail "the shared library lacks these; see tilepack_api_sources: $missing"
! grep GetX86Info static.txt || fail "the static library would clash with a user's cpu_features"

export PKG_CONFIG_PATH=$lib/pkgconfig
pkg-config --exact-version="$VERSION" tilepack
read -ra shared < <(pkg-config --cflags --libs tilepack)
read -ra static < <(pkg-config --cflags --libs --static tilepack)
warnings=(-Wall -Wextra -Wpedantic -Werror)
"${CXX:?}" -std=c++17 "${warnings[@]}" "$consumer/main.cpp" "${shared[@]}" -o cxx_shared
cc -std=c99 "${warnings[@]}" "$consumer/main.c" "${shared[@]}" -o c_shared
cc -std=c99 "${warnings[@]}" "$consumer/main.c" -static "${static[@]}" -o c_static
for program in cxx_shared c_shared c_static; do
  expect_linked "${program#*_}" $program
  LD_LIBRARY_PATH=$lib ./$program
done

# The reader, on the file that the program packed.
read -ra shared < <(pkg-config --cflags --libs tilepack-file)
read -ra static < <(pkg-config --cflags --libs --static tilepack-file)
example=${SOURCE_DIR:?}/docs/examples/list_tensors.c
cc -std=c99 "${warnings[@]}" "$example" "${shared[@]}" -o list_shared
cc -std=c99 "${warnings[@]}" "$example" -static "${static[@]}" -o list_static
for program in list_shared list_static; do
  expect "the tensors" "$(LD_LIBRARY_PATH=$lib ./$program packed.safetensors)" '^weight.*K 24, N 40$'
  expect "the error" "$(LD_LIBRARY_PATH=$lib ./$program model.safetensors 2>&1)" 'not packed'
done
