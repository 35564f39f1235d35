#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>

#include <tilepack/presets.hpp>
#include <tilepack/text.hpp>

#include "src/core/layout_rules.hpp"
#include "src/core/refuse.hpp"
#include "src/pack/validate.hpp"

namespace tilepack {
inline namespace v1 {
namespace presets {
namespace {

using rules::check_not_negative;  // before the descriptor's own check calls the extent k or n
using enum data_type;

template <class Value>
void check_one_of(const char* field, Value value, std::initializer_list<Value> allowed,
                  const char* engine) {
  if (std::find(allowed.begin(), allowed.end(), value) != allowed.end()) return;
  using std::to_string;
  using tilepack::to_string;
  std::string choices;
  for (const Value each : allowed) choices += (choices.empty() ? "" : ", ") + to_string(each);
  refuse(status::invalid_argument, field, " is ", to_string(value).c_str(), ", but for ", engine,
         " must be one of ", choices.c_str());
}

void check_multiple(const char* field, dim extent, dim step, const char* engine) {
  check_not_negative(extent, field);
  if (extent == at_run_time || extent % step == 0) return;
  refuse(status::invalid_argument, field, " is ", extent, ", but for ", engine,
         " must be a multiple of ", step);
}

transform_desc validated(const transform_desc& desc) {
  resolve(desc);
  return desc;
}

packed_layout onednn_layout(std::string_view tag, data_type type) {
  for (const dim width : {16, 32, 48, 64}) {
    for (const dim group : {1, 2, 4}) {
      std::string name = "BA16a" + std::to_string(width) + "b";
      if (group > 1) name += std::to_string(group) + "a";
      if (tag != name) continue;
      return {.type = type,
              .k_group = group,
              .panel_width = width,
              .k_align = 16 * group,
              .tail = column_tail::zero_filled};
    }
  }
  refuse(status::invalid_argument, "tag is '", std::string(tag).c_str(),
         "', but must have the form BA16a{16,32,48,64}b{,2a,4a}, as BA16a64b4a does");
}

void check_pytorch_head(data_type type, dim tokens, dim head_size) {
  check_one_of("type", type, {bf16, f16}, "PyTorch");
  check_not_negative(tokens, "tokens");
  check_not_negative(head_size, "head_size");
}

// fp8 is in pairs too, because the kernel widens it to bf16 where it lies.
packed_layout vllm_layout(data_type type, dim block_size, dim head_size) {
  check_one_of("type", type, {bf16, f8_e4m3, f8_e5m2}, "vLLM");
  check_multiple("block_size", block_size, 32, "vLLM");
  check_multiple("head_size", head_size, 32, "vLLM");
  return {.type = type, .k_group = 2, .panel_width = 16};
}

packed_layout fbgemm_layout(fbgemm_kernel kernel) {
  const auto blocks_of = [](dim rows, dim columns) -> packed_layout {
    return {.type = s8,
            .k_group = 4,
            .panel_width = columns,
            .k_block = rows,
            .last_block = block_tail::full_stride};
  };
  switch (kernel) {
    case fbgemm_kernel::avx2:
      return blocks_of(512, 8);
    case fbgemm_kernel::avx512:
      return blocks_of(256, 32);
    case fbgemm_kernel::avx512_vnni:
      return blocks_of(512, 48);
  }
  refuse(status::invalid_argument, "kernel is ", static_cast<int>(kernel),
         ", but must be one of avx2, avx512, avx512_vnni");
}

void check_acl_info(const acl_rhs_info& info) {
  constexpr const char* engine = "Arm Compute Library";
  if (info.k0 == 3) {
    refuse(status::unsupported,
           "k0 is 3, but only blocks of a power of two rows are supported; use 2 or 4");
  }
  if (!info.transpose && !info.interleave) {
    refuse(status::unsupported,
           "transpose and interleave are both false, but a panel cannot hold row-major blocks one "
           "after another; set at least one");
  }
  check_one_of<dim>("n0", info.n0, {1, 2, 3, 4, 8, 16}, engine);
  check_one_of<dim>("k0", info.k0, {1, 2, 4, 8, 16}, engine);
  if (info.k0 == 1 && info.transpose) {
    refuse(status::invalid_argument, "k0 is 1, but for ", engine,
           " must be 2 or more with transpose");
  }
  const dim most_blocks = info.transpose && info.interleave
                              ? packing::largest_column_interleave
                              : dim{std::numeric_limits<std::uint32_t>::max()};
  if (info.h0 < 1 || info.h0 > most_blocks) {
    refuse(status::invalid_argument, "h0 is ", info.h0, ", but with these flags must be 1 to ",
           most_blocks);
  }
}

}  // namespace

transform_desc onednn_weights(std::string_view tag, data_type type, dim k, dim n,
                              source_order order) {
  check_one_of("type", type, {f32, bf16, f16, f8_e4m3, f8_e5m2, s8, u8}, "oneDNN");
  return validated({k, n, {type, order}, onednn_layout(tag, type)});
}

transform_desc pytorch_attention_keys(data_type type, dim tokens, dim head_size, dim token_stride,
                                      dim kv_split) {
  check_pytorch_head(type, tokens, head_size);
  if (kv_split < 1)
    refuse(status::invalid_argument, "kv_split is ", kv_split, ", but must be 1 or more");
  return validated(
      {head_size,
       tokens,
       {type, source_order::n_by_k, token_stride},
       {.type = type, .k_group = 2, .panel_width = kv_split, .tail = column_tail::narrowed}});
}

transform_desc pytorch_attention_values(data_type type, dim tokens, dim head_size,
                                        dim token_stride) {
  check_pytorch_head(type, tokens, head_size);
  return validated({tokens,
                    head_size,
                    {type, source_order::k_by_n, token_stride},
                    {.type = type, .k_group = 2}});
}

transform_desc sglang_weights(data_type type, dim k, dim n) {
  check_one_of("type", type, {bf16, f16, f8_e4m3, s8}, "SGLang");
  check_multiple("k", k, 32, "SGLang");
  check_multiple("n", n, type == s8 ? 32 : 16, "SGLang");
  transform_desc desc{
      k,
      n,
      {type, source_order::n_by_k},
      {.type = type, .k_group = 2, .panel_width = 32, .tail = column_tail::narrowed}};
  if (type == s8) {
    desc.dst.k_group = 4;
    // Its kernel adds 128 to the activations to make them unsigned, and takes these off again.
    desc.column_sums = true;
    desc.sums_factor = 128;
    desc.sums_at = desc.dst.sums_at = sums_place::after_each_panel;
  }
  return validated(desc);
}

transform_desc vllm_amx_keys(data_type type, dim block_size, dim head_size) {
  const packed_layout block = vllm_layout(type, block_size, head_size);
  return validated({head_size, block_size, {type, source_order::n_by_k}, block});
}

transform_desc vllm_amx_values(data_type type, dim block_size, dim head_size) {
  const packed_layout block = vllm_layout(type, block_size, head_size);
  return validated({block_size, head_size, {type, source_order::k_by_n}, block});
}

transform_desc mlas_amx_weights(data_type type, dim k, dim n) {
  if (type == u8) {
    refuse(status::unsupported,
           "type is u8, but MLAS gives only s8 weights to its AMX kernel; use ",
           "s8, and set src.type to u8 to flip the sign bit while packing");
  }
  check_one_of("type", type, {s8}, "MLAS");
  return validated({.k = k,
                    .n = n,
                    .src = {type},
                    .dst = {.type = s8,
                            .k_group = 4,
                            .panel_width = 16,
                            .k_align = 64,
                            .tail = column_tail::zero_filled,
                            .k_block = 2048,
                            .last_block = block_tail::shortened,
                            .sums_at = sums_place::before_data},
                    .column_sums = true,
                    .sums_at = sums_place::before_data});
}

transform_desc fbgemm_weights(fbgemm_kernel kernel, dim k, dim n, source_order order) {
  return validated({k, n, {s8, order}, fbgemm_layout(kernel)});
}

transform_desc opencv_swizzled_weights(data_type type, dim filters, dim filter_size,
                                       dim swizzle_factor) {
  check_one_of("type", type, {f32, f16}, "OpenCV");
  check_not_negative(filters, "filters");
  check_not_negative(filter_size, "filter_size");
  check_one_of<dim>("swizzle_factor", swizzle_factor, {8, 16}, "OpenCV");
  return validated({filter_size,
                    filters,
                    {type, source_order::n_by_k},
                    {.type = type,
                     .k_group = 1,
                     .panel_width = swizzle_factor,
                     .tail = column_tail::zero_filled}});
}

transform_desc acl_reshaped_rhs(data_type type, dim k, dim n, const acl_rhs_info& info) {
  if (element_bits(type) < 8) {
    refuse(status::invalid_argument, "type is ", to_string(type).c_str(),
           ", but for Arm Compute Library must have 8 bits or more");
  }
  check_acl_info(info);
  // Interleaving the rows of blocks that are not transposed only puts them back in column order.
  return validated({k,
                    n,
                    {type},
                    {.type = type,
                     .k_group = info.transpose ? info.k0 : 1,
                     .panel_width = info.n0 * info.h0,
                     .k_align = info.k0,
                     .tail = column_tail::zero_filled,
                     .column_interleave = info.transpose && info.interleave ? info.h0 : 1}});
}

}  // namespace presets
}  // namespace v1
}  // namespace tilepack
