// Compares packers with the reference, on the bytes that the layout names.
#pragma once

#include <algorithm>
#include <cstring>
#include <tilepack/reference.hpp>
#include <tilepack/transform.hpp>
#include <vector>

#include "src/cli/measure/packer.hpp"

namespace tilepack::bench {

class output_check {
 public:
  output_check(const transform_desc& desc, const operands& at)
      : at_(at), expected_(transform::required_bytes(desc), unwritten) {
    reference::pack(desc, at.src, expected_.data());
  }

  bool passes(const packer& pack) const {
    std::memset(at_.dst, unwritten, expected_.size());
    pack({&at_, 1}, 1);
    return std::equal(expected_.begin(), expected_.end(), at_.dst,
                      [](auto want, auto got) { return want == got || want == unwritten; });
  }

 private:
  operands at_;
  std::vector<std::uint8_t> expected_;
};

}  // namespace tilepack::bench
