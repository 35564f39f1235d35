#!/usr/bin/env bash
# The .deb: its control files, its program, and its libraries through find_package.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
require_program dpkg-shlibdeps

cpack -G DEB --config "${BUILD_DIR:?}/CPackConfig.cmake" -C "${CONFIG?}" -B "$PWD"
deb=tilepack_${VERSION:?}_amd64.deb
dpkg-deb --raw-extract "$deb" root
rm -r _CPack_Packages

expect "Depends" "$(dpkg-deb --field "$deb" Depends)" 'libc6 \(>= .*libstdc\+\+6 \(>= '
expect "shlibs" "$(<root/DEBIAN/shlibs)" "^libtilepack 0 tilepack \(>= $VERSION\)"
expect "postinst" "$(<root/DEBIAN/postinst)" ldconfig
expect "postrm" "$(<root/DEBIAN/postrm)" ldconfig

expect_notices root/usr
pack_a_model root/usr/bin/tilepack
for language in CXX C; do
  run_consumers $language -DLANGUAGE=$language -DKINDS="static;shared" \
    -DCMAKE_PREFIX_PATH="$PWD/root/usr"
  expect_linked static $language/with_static
  expect_linked shared $language/with_shared
done

# Only a program that uses the C++ API is tied to this minor version.
expect "the C++ program's needs" "$(readelf --version-info CXX/with_shared)" \
  "TILEPACK_CXX_${VERSION%.*} "
[[ $(readelf --version-info C/with_shared) != *TILEPACK_CXX* ]] ||
  fail "a C program needs a version of the C++ API"
