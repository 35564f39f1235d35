#!/usr/bin/env bash
# `cmake --install`, and then tilepack::tilepack from a prefix that has moved.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

cmake --install "${BUILD_DIR:?}" --config "${CONFIG?}" --prefix installed
mv installed moved
expect_notices moved xbyak cpu_features
[[ ! -e moved/bin/tilepack ]] || expect_notices moved cli11 nlohmann_json xxhash
run_consumers build -DLANGUAGE=CXX -DKINDS=tilepack -DCMAKE_PREFIX_PATH="$PWD/moved"
expect_linked "${DEFAULT_KIND:?}" build/with_tilepack
