#!/usr/bin/env bash
# Where the notices come from, with made-up packages laid out as each kind of source lays them out.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

mkdir project
cat >project/CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.22)
project(notices NONE)
set(CMAKE_INSTALL_DATAROOTDIR share)
include("${SOURCE_DIR:?}/src/package/notices.cmake")
EOF

# write FILE TEXT
write() { mkdir -p "$(dirname "$1")" && echo "$2" >"$1"; }

# install_with XBYAK_FOLDER [CMAKE_OPTION...]
install_with() {
  rm -rf build installed
  mkdir -p "$1"
  cmake -S project -B build -DCpuFeatures_DIR="${CpuFeatures_DIR:?}" -Dxbyak_DIR="$PWD/$1" \
    "${@:2}" || fail "a missing notice should not stop the build"
  cmake --install build --prefix installed
}

notice=installed/share/doc/tilepack/third-party/xbyak.txt
whole='MITSUNARI; Redistributions in binary form; THIS SOFTWARE IS PROVIDED; SUCH DAMAGE'

write debian/share/doc/libxbyak-dev/copyright "Debian $whole"
write debian/include/xbyak/part.hpp '// SPDX-FileCopyrightText: 2009 Björn'
install_with debian/lib/x86_64-linux-gnu/cmake/xbyak
expect "Debian's notice" "$(<$notice)" "^Debian $whole.*Copyright 2009 Björn$"

write cache/info/licenses/COPYRIGHT "conda $whole"
write conda/conda-meta/xbyak-7.37-0.json "{\"extracted_package_dir\": \"$PWD/cache\"}"
install_with conda/lib/cmake/xbyak
expect "conda's notice" "$(<$notice)" "^conda $whole"

write checkout/COPYRIGHT "checkout $whole"
write elsewhere/tree/CMakeCache.txt "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD/checkout"
install_with elsewhere/tree
expect "a checkout's notice" "$(<$notice)" "^checkout $whole"

# The notice in the enclosing prefix is another copy's, and this one's is only a name.
write debian/local/share/doc/libxbyak-dev/copyright 'MITSUNARI, BSD-3-Clause'
if message=$(install_with debian/local/lib/cmake/xbyak 2>&1); then
  fail "it was installed without the notice of Xbyak"
fi
expect "the message" "$message" 'Set[[:space:]]+TILEPACK_XBYAK_NOTICE'
install_with debian/local/lib/cmake/xbyak -DTILEPACK_XBYAK_NOTICE="$PWD/checkout/COPYRIGHT"
expect "the given notice" "$(<$notice)" "^checkout $whole"
