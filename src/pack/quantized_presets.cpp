// Descriptors that read the quantized weights of other libraries.
#include <tilepack/presets.hpp>

#include "src/core/refuse.hpp"
#include "src/core/steps.hpp"
#include "src/pack/source_formats.hpp"
#include "src/pack/validate.hpp"

namespace tilepack {
inline namespace v1 {
namespace presets {
namespace {

data_type integer_of(int bits, bool is_signed) {
  if (bits == 4) return is_signed ? data_type::s4 : data_type::u4;
  if (bits == 8) return is_signed ? data_type::s8 : data_type::u8;
  refuse(status::unsupported, "bits is ", bits, ", but must be 4 or 8");
}

// Elements, scales and zero points keep their types and groups.
transform_desc keeping(dim k, dim n, const source_layout& src, const group_scales& scales,
                       const packed_layout& panels) {
  transform_desc desc{k, n, src, panels};
  desc.dst.type = src.type;
  desc.dst.k_group = automatic;
  desc.dst.scales = scales;
  if (src.format != source_format::gguf) desc.scales = block_values{scales.type, scales.k, 1};
  if (scales.zero_points) desc.zero_points = block_values{src.type, scales.k, 1};
  return desc;
}

source_layout in_format(source_format format, data_type type, source_order order) {
  return {.type = type, .order = order, .format = format};
}

transform_desc checked(const transform_desc& desc) { return packing::validate_to_run(desc).desc; }

}  // namespace

transform_desc gguf_weights(data_type type, dim k, dim n, const packed_layout& panels) {
  const source_layout src = in_format(source_format::gguf, type, source_order::n_by_k);
  const block_values own = packing::scales_of_source({k, n, src}).value_or(block_values{});
  return checked(keeping(k, n, src, {own.k, own.type}, panels));
}

transform_desc matmul_nbits_weights(int bits, dim k, dim n, const group_scales& scales,
                                    const packed_layout& panels) {
  transform_desc desc =
      keeping(k, n, {integer_of(bits, false), source_order::n_by_k}, scales, panels);
  // Without zero points it counts from the middle, which a flipped sign bit undoes.
  if (!scales.zero_points) desc.dst.type = integer_of(bits, true);
  if (checked(desc).k == at_run_time || scales.k == automatic) {
    refuse(status::invalid_argument, "k is ", k, " and scales.k is ", scales.k,
           ", but MatMulNBits pads its rows by them; give its attributes K and block_size");
  }
  desc.src.ld = round_up(k, scales.k);
  if (desc.zero_points) desc.zero_points->ld = round_up(steps_over(k, scales.k), 8 / bits);
  return checked(desc);
}

transform_desc gptq_weights(int bits, dim k, dim n, const group_scales& scales,
                            const packed_layout& panels) {
  return checked(
      keeping(k, n, in_format(source_format::gptq, integer_of(bits, false), source_order::k_by_n),
              {scales.k, scales.type, true}, panels));
}

transform_desc awq_weights(dim k, dim n, const group_scales& scales, const packed_layout& panels) {
  return checked(keeping(k, n, in_format(source_format::awq, data_type::u4, source_order::k_by_n),
                         {scales.k, scales.type, true}, panels));
}

transform_desc compressed_tensors_weights(int bits, dim k, dim n, const group_scales& scales,
                                          const packed_layout& panels) {
  return checked(keeping(
      k, n,
      in_format(source_format::compressed_tensors, integer_of(bits, true), source_order::n_by_k),
      scales, panels));
}

transform_desc fp8_block_weights(dim k, dim n, const group_scales& scales,
                                 const packed_layout& panels) {
  transform_desc desc = keeping(k, n, {data_type::f8_e4m3, source_order::n_by_k}, scales, panels);
  desc.scales = block_values{scales.type, scales.k, scales.k};
  return checked(desc);
}

}  // namespace presets
}  // namespace v1
}  // namespace tilepack
