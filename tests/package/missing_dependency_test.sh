#!/usr/bin/env bash
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

for pair in xbyak:libxbyak-dev CpuFeatures:libcpu-features-dev CLI11:libcli11-dev \
  nlohmann_json:nlohmann-json3-dev xxHash:libxxhash-dev; do
  name=${pair%:*}
  if message=$(cmake -S "${SOURCE_DIR:?}" -B build -U 'CMAKE_DISABLE_FIND_PACKAGE_*' \
    "-DCMAKE_DISABLE_FIND_PACKAGE_$name=ON" 2>&1); then
    fail "it was configured without $name"
  fi
  expect "the message" "$message" "needs $name.*install[[:space:]]+${pair#*:}"
done
