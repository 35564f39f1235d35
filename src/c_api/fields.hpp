// Pairs each field of the C API's structs with its C++ twin, once for both directions.
#pragma once

#include <tilepack/tilepack.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tilepack/gemm_descriptor.hpp>
#include <tilepack/transform.hpp>
#include <type_traits>

#include "src/c_api/constants.hpp"
#include "src/core/refuse.hpp"

namespace tilepack::c_api {

template <class Given, class... Wanted>
concept one_of = (std::is_same_v<std::remove_const_t<Given>, Wanted> || ...);

// `copy(c, cpp)` is for a field that any value fits. An enum's range is for the C++ side to check.

void pair_fields(auto copy, one_of<tilepack_options> auto& c, auto& cpp) {
  copy(c.max_isa, cpp.max_isa);
  copy.flag("verify", c.verify, cpp.verify);
  copy.flag("allow_fallback", c.allow_fallback, cpp.allow_fallback);
  copy.reserved(c.reserved);
}

void pair_fields(auto copy, one_of<tilepack_thread_pool> auto& c, auto& cpp) {
  copy(c.parallel_for, cpp.parallel_for);
  copy(c.pool, cpp.pool);
  copy(c.workers, cpp.workers);
}

void pair_fields(auto copy, one_of<tilepack_source_layout> auto& c, auto& cpp) {
  copy(c.type, cpp.type);
  copy(c.order, cpp.order);
  copy(c.ld, cpp.ld);
  copy(c.nibbles, cpp.nibbles);
  copy(c.format, cpp.format);
  for (const std::int32_t word : c.reserved) copy.reserved(word);
}

void pair_fields(auto copy, one_of<tilepack_packed_layout> auto& c, auto& cpp) {
  copy(c.type, cpp.type);
  copy(c.tail, cpp.tail);
  copy(c.k_group, cpp.k_group);
  copy(c.panel_width, cpp.panel_width);
  copy(c.ld, cpp.ld);
  copy(c.panel_stride, cpp.panel_stride);
  copy(c.k_align, cpp.k_align);
  copy(c.k_block, cpp.k_block);
  copy(c.k_block_stride, cpp.k_block_stride);
  copy(c.column_interleave, cpp.column_interleave);
  copy(c.last_block, cpp.last_block);
  copy(c.nibbles, cpp.nibbles);
  copy(c.sums_at, cpp.sums_at);
  for (const std::int32_t word : c.reserved) copy.reserved(word);
  copy.optional(c.scales, cpp.scales);
}

void pair_fields(auto copy, one_of<tilepack_block_values> auto& c, auto& cpp) {
  copy(c.type, cpp.type);
  copy(c.k, cpp.k);
  copy(c.n, cpp.n);
  copy(c.ld, cpp.ld);
  copy.flag("transposed", c.transposed, cpp.transposed);
  copy.reserved(c.reserved);
}

void pair_fields(auto copy, one_of<tilepack_transform_desc> auto& c, auto& cpp) {
  copy(c.k, cpp.k);
  copy(c.n, cpp.n);
  pair_fields(copy.inside("src"), c.src, cpp.src);
  pair_fields(copy.inside("dst"), c.dst, cpp.dst);
  copy(c.kind, cpp.kind);
  copy(c.gather, cpp.gather);
  copy.flag("column_sums", c.column_sums, cpp.column_sums);
  copy(c.sums_factor, cpp.sums_factor);
  copy(c.sums_at, cpp.sums_at);
  copy.reserved(c.reserved);
  copy.inside("scales").optional(c.scales, cpp.scales);
  copy.inside("zero_points").optional(c.zero_points, cpp.zero_points);
}

void pair_fields(auto copy, one_of<tilepack_run_time_shape> auto& c, auto& cpp) {
  copy(c.k, cpp.k);
  copy(c.n, cpp.n);
  copy(c.src_ld, cpp.src_ld);
  copy(c.dst_ld, cpp.dst_ld);
  copy(c.panel_stride, cpp.panel_stride);
}

void pair_fields(auto copy, one_of<tilepack_transform_args> auto& c, auto& cpp) {
  copy(c.src, cpp.src);
  copy(c.dst, cpp.dst);
  pair_fields(copy, c.shape, cpp.shape);
  copy(c.window.k_begin, cpp.window.k_begin);
  copy(c.window.k_end, cpp.window.k_end);
  copy(c.window.n_begin, cpp.window.n_begin);
  copy(c.window.n_end, cpp.window.n_end);
  copy(c.column_sums, cpp.column_sums);
  copy(c.scales, cpp.scales);
  copy(c.zero_points, cpp.zero_points);
  copy(c.indices, cpp.indices);
  copy(c.source_rows, cpp.source_rows);
  copy.flag("plain_is_window", c.plain_is_window, cpp.plain_is_window);
  copy(c.stores, cpp.stores);
  pair_fields(copy, c.threads, cpp.threads);
}

void pair_fields(auto copy, one_of<tilepack_transform_bytes> auto& c, auto& cpp) {
  copy(c.src, cpp.src);
  copy(c.dst, cpp.dst);
  copy(c.column_sums, cpp.column_sums);
  copy(c.scales, cpp.scales);
  copy(c.zero_points, cpp.zero_points);
  copy(c.indices, cpp.indices);
}

void pair_fields(auto copy, one_of<tilepack_output_stage> auto& c, auto& cpp) {
  copy.flag("a_zero_point", c.a_zero_point, cpp.a_zero_point);
  copy(c.b_zero_points, cpp.b_zero_points);
  copy(c.bias, cpp.bias);
  copy(c.fixed_point, cpp.fixed_point);
  copy(c.scales, cpp.scales);
  copy.flag("clamp", c.clamp, cpp.clamp);
}

void pair_fields(auto copy, one_of<tilepack_more_output> auto& c, auto& cpp) {
  copy(c.activation, cpp.activation);
  copy.flag("row_scales", c.row_scales, cpp.row_scales);
  copy.flag("row_zero_points", c.row_zero_points, cpp.row_zero_points);
  copy(c.second, cpp.second);
  copy(c.second_type, cpp.second_type);
  copy.reserved(c.reserved);
}

void pair_fields(auto copy, one_of<tilepack_gemm_desc, tilepack_matmul_desc> auto& c, auto& cpp) {
  copy(c.m, cpp.m);
  copy(c.n, cpp.n);
  copy(c.k, cpp.k);
  copy(c.a_type, cpp.a_type);
  copy(c.c_type, cpp.c_type);
  pair_fields(copy.inside("b"), c.b, cpp.b);
  copy(c.lda, cpp.lda);
  copy(c.ldc, cpp.ldc);
  copy.flag("accumulate", c.accumulate, cpp.accumulate);
  if constexpr (requires { c.quantize_a; }) {
    copy.flag("quantize_a", c.quantize_a, cpp.quantize_a);
  } else {
    copy.reserved(c.reserved);
  }
  pair_fields(copy.inside("output"), c.output, cpp.output);
  pair_fields(copy.inside("more_output"), c.more_output, cpp.output);
}

void pair_fields(auto copy, one_of<tilepack_gemm_shape> auto& c, auto& cpp) {
  copy(c.m, cpp.m);
  copy(c.n, cpp.n);
  copy(c.k, cpp.k);
  copy(c.lda, cpp.lda);
  copy(c.ldb, cpp.ldb);
  copy(c.ldc, cpp.ldc);
  copy(c.panel_stride, cpp.panel_stride);
}

void pair_fields(auto copy, one_of<tilepack_output_operands> auto& c, auto& cpp) {
  copy(c.a_zero_point, cpp.a_zero_point);
  copy(c.c_zero_point, cpp.c_zero_point);
  copy(c.column_sums, cpp.column_sums);
  copy(c.b_zero_points, cpp.b_zero_points);
  copy(c.bias, cpp.bias);
  copy(c.multipliers, cpp.multipliers);
  copy(c.shifts, cpp.shifts);
  copy(c.scales, cpp.scales);
  copy(c.clamp_min, cpp.clamp_min);
  copy(c.clamp_max, cpp.clamp_max);
}

void pair_fields(auto copy, one_of<tilepack_gemm_args> auto& c, auto& cpp) {
  copy(c.a, cpp.a);
  copy(c.b, cpp.b);
  copy(c.c, cpp.c);
  copy(c.scratch, cpp.scratch);
  pair_fields(copy, c.shape, cpp.shape);
  copy(c.range.m_begin, cpp.range.m_begin);
  copy(c.range.m_end, cpp.range.m_end);
  copy(c.range.n_begin, cpp.range.n_begin);
  copy(c.range.n_end, cpp.range.n_end);
  copy.terms(c.batch, cpp.batch);
  copy(c.batch_size, cpp.batch_size);
  pair_fields(copy, c.output, cpp.output);
  copy.flag("keep_tiles", c.keep_tiles, cpp.keep_tiles);
  copy.reserved(c.reserved);
  copy(c.row_scales, cpp.output.row_scales);
  copy(c.row_zero_points, cpp.output.row_zero_points);
  copy(c.second, cpp.output.second);
  copy.zero_is_automatic(c.second_ld, cpp.output.second_ld);
  pair_fields(copy, c.threads, cpp.threads);
}

void pair_fields(auto copy, one_of<tilepack_gemm_sizes> auto& c, auto& cpp) {
  copy(c.a_bytes, cpp.a_bytes);
  copy(c.b_bytes, cpp.b_bytes);
  copy(c.c_bytes, cpp.c_bytes);
  copy(c.scratch_bytes, cpp.scratch_bytes);
  copy(c.column_sums_bytes, cpp.column_sums_bytes);
  copy(c.b_zero_points_bytes, cpp.b_zero_points_bytes);
  copy(c.bias_bytes, cpp.bias_bytes);
  copy(c.multipliers_bytes, cpp.multipliers_bytes);
  copy(c.shifts_bytes, cpp.shifts_bytes);
  copy(c.scales_bytes, cpp.scales_bytes);
  copy(c.row_scales_bytes, cpp.row_scales_bytes);
  copy(c.row_zero_points_bytes, cpp.row_zero_points_bytes);
  copy(c.second_bytes, cpp.second_bytes);
}

struct copy_from_c {
  const char* owner;  // what a message calls the struct

  static copy_from_c inside(const char* field) { return {field}; }

  template <class C, class Cpp>
  void operator()(C c, Cpp& cpp) const {
    cpp = static_cast<Cpp>(c);
  }
  void flag(const char* field, std::int32_t c, bool& cpp) const {
    if (c != 0 && c != 1) {
      refuse(status::invalid_argument, owner, ".", field, " is ", c, ", but must be 0 or 1");
    }
    cpp = c == 1;
  }
  // For a field that the literals of older programs leave out.
  static void zero_is_automatic(std::int64_t c, dim& cpp) { cpp = c == 0 ? automatic : c; }
  void reserved(std::int32_t word) const {
    if (word == 0) return;
    refuse(status::unsupported, owner, ".reserved holds ", word,
           ", but must be zero for this version of the library");
  }
  void optional(const tilepack_block_values& c, std::optional<block_values>& cpp) const {
    bool present = false;
    flag("present", c.present, present);
    if (present) pair_fields(*this, c, cpp.emplace());
  }
  // A caller who fills it in and forgets `present` would get elements without scales.
  void optional(const tilepack_group_scales& c, std::optional<group_scales>& cpp) const {
    bool present = false;
    flag("scales.present", c.present, present);
    reserved(c.reserved);
    if (present) {
      cpp = group_scales{c.k, static_cast<data_type>(c.type)};
      flag("scales.zero_points", c.zero_points, cpp->zero_points);
    } else if (c.k != 0 || c.type != 0 || c.zero_points != 0) {
      refuse(status::invalid_argument, owner, ".scales.present is 0, but other fields of ", owner,
             ".scales are not; set it, or zero them");
    }
  }
  // A call may not allocate, so the array is not copied.
  static void terms(const tilepack_gemm_term* c, const gemm_term*& cpp) {
    static_assert(sizeof(tilepack_gemm_term) == sizeof(gemm_term) &&
                  offsetof(tilepack_gemm_term, b) == offsetof(gemm_term, b));
    cpp = reinterpret_cast<const gemm_term*>(c);
  }
};

struct copy_to_c {
  static copy_to_c inside(const char*) { return {}; }

  template <class C, class Cpp>
  void operator()(C& c, Cpp cpp) const {
    c = static_cast<C>(cpp);
  }
  static void flag(const char*, std::int32_t& c, bool cpp) { c = cpp ? 1 : 0; }
  static void zero_is_automatic(std::int64_t& c, dim cpp) { c = cpp == automatic ? 0 : cpp; }
  static void reserved(std::int32_t) {}
  void optional(tilepack_block_values& c, const std::optional<block_values>& cpp) const {
    c.present = cpp ? 1 : 0;
    const block_values values = cpp.value_or(block_values{});
    pair_fields(*this, c, values);
  }
  static void optional(tilepack_group_scales& c, const std::optional<group_scales>& cpp) {
    if (cpp) c = {1, static_cast<std::int32_t>(cpp->type), cpp->k, cpp->zero_points ? 1 : 0, 0};
  }
  static void terms(const tilepack_gemm_term*& c, const gemm_term* cpp) {
    c = reinterpret_cast<const tilepack_gemm_term*>(cpp);
  }
};

template <class Cpp, class C>
Cpp from_c(const C& c, const char* name) {
  Cpp cpp;
  pair_fields(copy_from_c{name}, c, cpp);
  return cpp;
}

template <class C, class Cpp>
C to_c(const Cpp& cpp) {
  C c{};
  pair_fields(copy_to_c{}, c, cpp);
  return c;
}

}  // namespace tilepack::c_api
