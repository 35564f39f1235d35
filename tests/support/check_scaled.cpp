#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "src/core/numbers.hpp"
#include "src/core/steps.hpp"
#include "tests/support/buffers.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/scaled_case.hpp"
#include "tests/support/scaled_formula.hpp"

namespace tilepack::test {
namespace {

transform_desc as_created(const scaled_case& call) {
  transform_desc created = call.desc;
  // An automatic stride may not follow a run-time K past the first window.
  if (call.defers_shape && !call.args.plain_is_window) created.k = created.n = at_run_time;
  return created;
}

class scaled_check {
 public:
  scaled_check(const scaled_case& call, isa level)
      : call_(call),
        desc_(call.desc),
        level_(level),
        args_(call.args),
        random_(call.data_seed + 1),
        packer_(as_created(call), options{level}) {
    if (packer_.desc().k == at_run_time) args_.shape = {desc_.k, desc_.n};
    sizes_ = packer_.buffer_bytes(args_);
    window_ = args_.window;
    if (window_.k_end == automatic) window_.k_end = desc_.k;
    if (window_.n_end == automatic) window_.n_end = desc_.n;
  }

  std::string first_fault(const call_wrapper& around) {
    if (packer_.selected_isa() != level_) return "another level ran";
    place_buffers();
    if (sizes_.dst == 0) return "";
    fill_inputs();
    const std::span<std::uint8_t> dst = placed_[dst_buffer];
    const auto result = [&](std::uint8_t before, const auto& run) {
      std::ranges::fill(dst, before);
      run();
      return std::vector<std::uint8_t>(dst.begin(), dst.end());
    };
    const auto by_reference = [&] { reference::pack(packer_.desc(), args_); };
    const std::vector<std::uint8_t> expected = result(stale, by_reference);
    const std::vector<std::uint8_t> over_other = result(~stale & 0xFF, by_reference);
    std::optional<simulator::observation> seen;
    const std::vector<std::uint8_t> actual = result(stale, [&] {
      seen = run_on_machine(level_, [&] { around([&] { packer_.execute(args_, sizes_); }); });
    });
    if (seen && !seen->fault.empty()) return seen->fault;

    mark_footprint();
    const std::vector<char>& written = named_[dst_buffer];
    if (desc_.kind != transform_kind::unpack || desc_.gather == index_type::none) {
      if (written.back() == 0) return "required_bytes is more than the last byte written";
    }
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const auto where = [&] { return byte_of(static_cast<std::ptrdiff_t>(i), dst_buffer); };
      if ((expected[i] == over_other[i]) != (written[i] != 0)) {
        return "the reference and the formula disagree on whether " + where() + " is written";
      }
      if (actual[i] != expected[i]) return where() + " differs from the reference";
    }
    if (!seen) return "";
    const std::string stray = first_stray(seen->reads, src_buffer);
    return stray.empty() ? first_stray(seen->writes, dst_buffer) : stray;
  }

 private:
  bool packs() const { return desc_.kind == transform_kind::pack; }
  bool by_k() const { return desc_.src.order == source_order::k_by_n; }

  void place_buffers() {
    const against guard = call_.data_seed % 4 == 0 ? against::first_page : against::last_page;
    for (const buffer_row& row : all_buffers) {
      const std::size_t bytes = sizes_.*row.size;
      if (bytes != 0) placed_[row.which] = arenas_[row.which].emplace(bytes).place(bytes, guard);
      named_[row.which].resize(bytes);
    }
    args_.src = placed_[src_buffer].data();
    args_.dst = placed_[dst_buffer].data();
    args_.scales = placed_[scales_buffer].data();
    args_.zero_points = placed_[zero_points_buffer].data();
    args_.indices = placed_[indices_buffer].data();
  }

  void fill_inputs() {
    for (const std::span<std::uint8_t> bytes : placed_) {
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random_() >> 8);
    }
    if (packs() && element_bits(desc_.src.type) >= 16) fill_weights();
    if (desc_.zero_points && desc_.src.format == source_format::plain) {
      // From 0 to 7, which every type of element has.
      const data_type type = desc_.zero_points->type;
      const element_view zero_points(placed_[zero_points_buffer].data(), type);
      for (dim i = 0; i < count_of(zero_points_buffer, type); ++i)
        zero_points.set(i, random_() % 8);
    }
    const bool gathers = desc_.gather != index_type::none;
    const std::size_t each = desc_.gather == index_type::s64 ? 8 : 4;
    indices_.resize(gathers ? static_cast<std::size_t>(args_.source_rows) : sizes_.indices / each);
    std::iota(indices_.begin(), indices_.end(), 0);
    if (gathers) std::ranges::shuffle(indices_, random_);
    for (std::size_t i = 0; i < sizes_.indices / each; ++i) {
      const dim rows = desc_.scales.value_or(block_values{}).k;
      if (!gathers) indices_[i] = rows == automatic ? 0 : indices_[i] / rows;
      std::memcpy(&placed_[indices_buffer][i * each], &indices_[i], each);
    }
  }

  dim count_of(buffer which, data_type type) const {
    return std::ssize(placed_[which]) * 8 / element_bits(type);
  }

  // Random bits would make nearly every scale NaN. These are of one size, which may be extreme, and
  // may be mostly zeros or all of one sign.
  void fill_weights() {
    const reference::ieee_arithmetic modes;
    constexpr std::array exponents{0, -5, -5, -12, -22, 14, 19, -124, -132, -146, 125, 127};
    const int exponent = exponents.at(random_() % exponents.size());
    const auto zeros_in_64 = random_() % 4 == 0 ? 63U : 0U;
    const float middle = std::array{0.0F, 0.0F, 1.0F, -1.0F}.at(random_() % 4);
    const element_view weights(placed_[src_buffer].data(), desc_.src.type);
    for (dim i = 0; i < count_of(src_buffer, desc_.src.type); ++i) {
      float x = std::ldexp(static_cast<float>(random_() % 4097) / 2048 - 1 + middle, exponent);
      if (random_() % 64 < zeros_in_64) x = std::copysign(0.0F, x);
      if (random_() % 1024 == 0) x = std::copysign(random_() % 2 == 0 ? INFINITY : NAN, x);
      weights.set(i, reference::encode(row_of(desc_.src.type), x));
    }
  }

  void mark(buffer which, dim first, dim count = 1) {
    for (dim i = first; i < first + count; ++i) named_[which].at(static_cast<std::size_t>(i)) = 1;
  }

  void mark_plain(dim k, dim n) {
    const matrix_window held =
        args_.plain_is_window ? window_ : matrix_window{0, desc_.k, 0, desc_.n};
    dim row = by_k() ? k - held.k_begin : n - held.n_begin;
    if (desc_.gather != index_type::none && desc_.kind != transform_kind::look_up) {
      row = indices_.at(static_cast<std::size_t>(row));
    }
    const dim length = by_k() ? held.n_end - held.n_begin : held.k_end - held.k_begin;
    const dim offset = row * (desc_.src.ld == automatic ? length : desc_.src.ld) +
                       (by_k() ? n - held.n_begin : k - held.k_begin);
    const dim bits = element_bits(desc_.src.type);
    mark(packs() ? src_buffer : dst_buffer, offset * bits / 8, steps_over(bits, 8));
  }

  void mark_footprint() {
    const scaled_formula at(desc_);
    const buffer packed = packs() ? dst_buffer : src_buffer;
    const bool fills =
        packs() && desc_.dst.tail == column_tail::zero_filled && window_.n_end == desc_.n;
    const dim n_end = fills ? round_up(desc_.n, desc_.dst.panel_width) : window_.n_end;
    const dim k_end = packs() && window_.k_end == desc_.k ? at.padded_k() : window_.k_end;
    for (dim n = window_.n_begin; n < n_end; ++n) {
      const dim column =
          desc_.kind == transform_kind::look_up ? indices_.at(static_cast<std::size_t>(n)) : n;
      for (dim k = window_.k_begin; k < k_end; ++k) {
        mark(packed, at.element_byte(k, column));
        if (k >= desc_.k) continue;
        mark(packed, at.scale_byte(k, column), at.scale_bytes());
        if (at.has_zero_points()) mark(packed, at.zero_point_byte(k, column));
        if (n < desc_.n && desc_.src.format == source_format::plain) mark_plain(k, n);
      }
    }
  }

  // Kernels also work on the caller's stack. Guard pages catch what lies outside both.
  std::string first_stray(const std::vector<simulator::access>& log, buffer which) const {
    const auto start = reinterpret_cast<std::uintptr_t>(placed_[which].data());
    for (const simulator::access& access : log) {
      for (std::size_t i = access.address - start, left = access.bytes; left > 0; ++i, --left) {
        if (i >= named_[which].size() || named_[which][i] != 0) continue;
        return "a kernel touched " + byte_of(static_cast<std::ptrdiff_t>(i), which);
      }
    }
    return "";
  }

  const scaled_case& call_;
  const transform_desc& desc_;
  isa level_;
  transform_args args_;
  matrix_window window_;
  std::minstd_rand random_;
  transform packer_;
  transform_bytes sizes_;
  per_buffer<std::optional<guarded_arena>> arenas_;
  per_buffer<std::span<std::uint8_t>> placed_;
  per_buffer<std::vector<char>> named_;  // a flag for each byte of the footprint
  std::vector<dim> indices_;
};

}  // namespace

std::string first_fault(const scaled_case& call, isa level, const call_wrapper& around) {
  const std::string fault = scaled_check(call, level).first_fault(around);
  return fault.empty() ? "" : fault + ", at " + to_string(level) + " for " + to_string(call);
}

}  // namespace tilepack::test
