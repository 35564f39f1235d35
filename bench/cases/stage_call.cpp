#include "bench/cases/stage_call.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <tilepack/tilepack.hpp>

namespace tilepack::bench {
namespace {

// A gather picks its rows from a buffer with this many times more.
constexpr dim pool_factor = 4;

}  // namespace

stage_call::stage_call(const stage& row) : row_(row) {
  const transform_desc& desc = row.desc;
  std::minstd_rand random;
  if (row.appends) {
    (desc.src.order == source_order::k_by_n ? args_.window.k_begin : args_.window.n_begin) =
        stored_rows(desc) - 1;
    args_.plain_is_window = true;
  }
  if (row.gathers()) {
    args_.source_rows = pool_factor * stored_rows(desc);
    indices_.resize(static_cast<std::size_t>(args_.source_rows));
    std::iota(indices_.begin(), indices_.end(), 0);
    std::shuffle(indices_.begin(), indices_.end(), random);
    narrow_indices_.assign(indices_.begin(), indices_.end());
    args_.indices = indices_.data();
    if (desc.gather == index_type::s32) args_.indices = narrow_indices_.data();
  }

  sizes_ = transform(desc, {isa::reference}).buffer_bytes(args_);
  sums_offset_bytes_ = sizes_.column_sums == 0 ? sizes_.dst : transform::padded_bytes(desc);
  scales_.resize((sizes_.scales + sizeof(float) - 1) / sizeof(float));
  std::uniform_real_distribution<float> scale(0.01F, 0.1F);
  std::generate(scales_.begin(), scales_.end(), [&] { return scale(random); });
  args_.scales = scales_.data();
  // These bytes are an ordinary number in every narrower type.
  if (desc.scales && desc.scales->type != data_type::f32)
    std::memset(scales_.data(), 0x3c, sizes_.scales);
  zero_points_.resize(sizes_.zero_points);
  std::generate(zero_points_.begin(), zero_points_.end(), [&] { return random() % 128; });
  args_.zero_points = zero_points_.data();
}

packer stage_call::general_packer(const transform& kernel, const run_time_shape& shape) const {
  transform_args args = args_;
  args.shape = shape;
  return make_packer([kernel, args, sums = sums_offset_bytes_,
                      has_sums = sizes_.column_sums != 0](const operands& at) mutable {
    args.src = at.src;
    args.dst = at.dst;
    if (has_sums) args.column_sums = reinterpret_cast<std::int32_t*>(at.dst + sums);
    kernel.execute(args);
  });
}

packer stage_call::specialised_packer() const {
  const transform kernel(row_.desc);
  if (row_.appends || sizes_.column_sums + sizes_.scales + sizes_.indices != 0)
    return general_packer(kernel, {});
  return make_packer([kernel](const operands& at) { kernel.execute(at.src, at.dst); });
}

packer stage_call::run_time_packer() const {
  transform_desc open = row_.desc;
  const packed_layout layout = resolve(open);
  run_time_shape shape{open.k, open.n, automatic, layout.ld, layout.panel_stride};
  if (open.kind != transform_kind::convert_packed) {
    shape.src_ld = open.src.ld == automatic ? row_length(open) : open.src.ld;
    open.src.ld = at_run_time;
  }
  open.k = open.n = open.dst.ld = open.dst.panel_stride = at_run_time;
  return general_packer(transform(open), shape);
}

bool stage_call::is_done_by(const packer& pack, const operands& at) {
  if (expected_.empty()) {
    expected_.assign(dst_bytes(), unwritten);
    transform_args args = args_;
    args.src = at.src;
    args.dst = expected_.data();
    if (sizes_.column_sums != 0)
      args.column_sums = reinterpret_cast<std::int32_t*>(expected_.data() + sums_offset_bytes_);
    reference::pack(row_.desc, args);
  }
  std::fill_n(at.dst, expected_.size(), unwritten);
  pack({&at, 1}, 1);
  return std::equal(expected_.begin(), expected_.end(), at.dst);
}

}  // namespace tilepack::bench
