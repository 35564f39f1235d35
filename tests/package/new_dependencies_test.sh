#!/usr/bin/env bash
# Builds with a newer Xbyak and cpu_features than the system's, and runs the kernels that they make.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

[[ -n ${TILEPACK_TEST_FULL:-} ]] || skip "only --full builds with the new Xbyak and cpu_features"
new=${NEW_DEPENDENCIES_ROOT?}
[[ -n $new && -d $new/lib/cmake/xbyak && -d $new/lib/cmake/CpuFeatures ]] ||
  skip "the new Xbyak and cpu_features were not fetched; that needs micromamba and conda-forge"

build=${BUILD_DIR:?}/tests/package/new-dependencies # Kept, so that the next run compiles little.
cmake -S "${SOURCE_DIR:?}" -B "$build" -DCMAKE_PREFIX_PATH="$new" -DTILEPACK_UNITY=ON \
  -DTILEPACK_BUILD_TESTS=ON -DTILEPACK_TEST_SURROUNDINGS=OFF -DTILEPACK_WERROR="${WERROR:?}"
for name in xbyak CpuFeatures; do
  grep --fixed-strings "${name}_DIR:PATH=$new/" "$build/CMakeCache.txt" ||
    fail "the build took another $name than that in $new"
done
cmake --build "$build" --parallel 2 --target tilepack_cli tilepack_shared \
  tilepack_file tilepack_file_shared example_linear_layer simulated_tests
cmake --install "$build" --prefix installed
expect_notices installed

# The samples of a plain run reach every instruction set.
unset TILEPACK_TEST_FULL
"$build/tilepack" verify --cases 300
TILEPACK_VERIFY=1 "$build/docs/examples/example_linear_layer"
"$build/tests/simulated_tests" --gtest_brief=1
