#pragma once

#include <array>
#include <span>
#include <tilepack/options.hpp>
#include <tilepack/transform.hpp>
#include <vector>

#include "src/file/write/pieces.hpp"

namespace tilepack::file {

/// What a kernel reads.
struct operands {
  std::span<const std::byte> src;
  std::span<const std::byte> scales{};
  std::span<const std::byte> zero_points{};
  std::span<const std::byte> indices{};
};

/// One thread's buffers, which it reuses from piece to piece, and the kernels that it ran.
struct workspace {
  /// Makes `result` all that `desc` writes, with zeros between. It counts in the figures below,
  /// and with `verify` throws `failure` unless the scalar reference agrees.
  void run(const transform_desc& desc, const operands& from, buffer& result);

  /// For measuring: fills `result` alone.
  void run_aside(const transform_desc& desc, std::span<const std::byte> from,
                 std::span<std::byte> result) const;

  options kernel_options;
  bool verify = false;

  double kernel_seconds = 0;
  isa lowest_isa = isa::best;

  std::array<buffer, 3> sources{};
  buffer between{};
  buffer plain{};
  buffer packed{};
  buffer expected{};
  std::vector<float> before{};
  std::vector<float> after{};
};

}  // namespace tilepack::file
