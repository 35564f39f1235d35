// The arguments of a stage's call, the same for all its contenders.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tilepack/transform.hpp>
#include <vector>

#include "bench/cases/stages.hpp"
#include "src/cli/measure/packer.hpp"

namespace tilepack::bench {

// Owns the operands. Sums with an array of their own follow the padded matrix, so that
// everything written lies in `operands::dst`.
class stage_call {
 public:
  explicit stage_call(const stage& row);
  stage_call(const stage_call&) = delete;
  stage_call& operator=(const stage_call&) = delete;

  const stage& row() const { return row_; }

  // Without `src`, `dst` and `column_sums`.
  const transform_args& args() const { return args_; }

  dim scale_count() const { return std::ssize(scales_); }
  std::size_t src_bytes() const { return sizes_.src; }
  std::size_t dst_bytes() const { return sums_offset_bytes_ + sizes_.column_sums; }
  std::size_t sums_offset_bytes() const { return sums_offset_bytes_; }

  packer specialised_packer() const;
  packer run_time_packer() const;

  // Whether `pack` leaves just what the reference does in a destination that was `unwritten`.
  bool is_done_by(const packer& pack, const operands& at);

 private:
  packer general_packer(const transform& kernel, const run_time_shape& shape) const;

  stage row_;
  transform_args args_;
  transform_bytes sizes_;
  std::size_t sums_offset_bytes_ = 0;
  std::vector<float> scales_;
  std::vector<std::uint8_t> zero_points_;
  std::vector<std::int64_t> indices_;
  std::vector<std::int32_t> narrow_indices_;
  std::vector<std::uint8_t> expected_;
};

}  // namespace tilepack::bench
