#!/usr/bin/env bash
# FetchContent from a git URL. consumer/fetch_tilepack.cmake checks what the parent gains by it.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
require_program git

# A repository of the files as they are now, which the checkout's own may not have yet.
mkdir -p repository/.dev
cp -r "${SOURCE_DIR:?}"/{CMakeLists.txt,bench,docs,include,jit,src,tests} repository
cp "$SOURCE_DIR/.dev/unity.cmake" repository/.dev
unset "${!GIT_@}" # A hook that runs the tests would point git at the checkout.
export GIT_CONFIG_GLOBAL=/dev/null
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=test -c user.email= commit --quiet --message="Copy the sources"

# Joined and, with no build type, unoptimised, because that compiles fastest. The full run
# compiles file by file, as a parent does by default.
options=(-DTILEPACK_URL="file://$PWD/repository" -DKINDS=tilepack)
[[ -n ${TILEPACK_TEST_FULL:-} ]] || options+=(-DTILEPACK_UNITY=ON)
run_consumers build -DLANGUAGE=CXX "${options[@]}"
expect_linked static build/with_tilepack
run_consumers build -DLANGUAGE=C "${options[@]}"

expect "the parent's tests" "$(ctest --test-dir build --show-only)" 'Total Tests: 1$'
cmake --install build --prefix installed
[[ ! -e installed ]] || fail "the parent installs $(find installed -type f)"
