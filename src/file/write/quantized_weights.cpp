#include "src/file/write/quantized_weights.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <tilepack/tilepack.hpp>

#include "src/file/message.hpp"
#include "src/file/write/selection.hpp"

namespace tilepack::file {
namespace {

using extents = std::vector<std::uint64_t>;

constexpr dim word_bits = 32;
constexpr dim word_bytes = 4;
constexpr dim fp8_block = 128;
const packed_layout any_panels{.panel_width = 32};

const input_tensor* find(const tensors_by_name& tensors, const std::string& name) {
  const auto found = tensors.find(name);
  return found == tensors.end() ? nullptr : &found->second;
}

// Of a tensor that has that many axes and is not empty.
dim extent(const input_tensor& part, std::size_t axis, std::size_t axes) {
  if (part.entry.shape.size() != axes || part.entry.size_bytes == 0) {
    fail(quote(part.entry.name), " is ", shape_text(part.entry.shape), ", but must be ", axes,
         "-D and not empty");
  }
  return static_cast<dim>(part.entry.shape[axis]);
}

void require(const input_tensor& part, std::string_view type, const extents& shape) {
  if (part.entry.type.name == type && part.entry.shape == shape) return;
  fail(quote(part.entry.name), " is ", part.entry.type.name, " ", shape_text(part.entry.shape),
       ", but the other parts and the model's config.json call for ", type, " ", shape_text(shape));
}

data_type scale_type(const input_tensor& scales) {
  const dtype& type = scales.entry.type;
  if (!type.is_wide_float() && type.holds != data_type::f8_e8m0) {
    fail(quote(scales.entry.name), " is ", type.name, ", but must be F32, F16, BF16 or F8_E8M0");
  }
  return type.holds.value_or(data_type{});
}

dtype real_type(const input_tensor& scales) {
  return scales.entry.type.is_wide_float() ? scales.entry.type : dtype_of(data_type::bf16);
}

// The rows of a layout's group, for a block that is automatic or covers K.
dim group_rows(dim block, dim k) {
  return block == automatic || block >= k ? whole_column(k) : block;
}

extents real_shape(dim k, dim n, source_order order) {
  return cell_array{{}, order, k, n, 0}.shape();
}

void check_groups_in_order(const input_tensor& indices, dim k, dim group) {
  require(indices, "I32", {static_cast<std::uint64_t>(k)});
  std::vector<std::int32_t> groups(static_cast<std::size_t>(k));
  indices.data.file->read(indices.data.offset_bytes, std::as_writable_bytes(std::span(groups)));
  for (dim row = 0; row < k; ++row) {
    const std::int32_t found = groups[static_cast<std::size_t>(row)];
    if (found == row / group) continue;
    fail(quote(indices.entry.name), " puts row ", row, " in group ", found, ", but act-order ",
         "(desc_act) cannot be repacked; use a model without it, or with static groups");
  }
}

// `elements` is an array of words. The others have a cell for each group of a column or word.
quantized_weight from_words(const weight_parts& parts, const transform_desc& repacking,
                            const cell_array& elements, source_order order) {
  const dim group = repacking.dst.scales.value_or(group_scales{}).k;
  const dim in_word = word_bits / element_bits(repacking.src.type);
  const auto per_group = [&](const input_tensor& part, dim bytes, dim columns) {
    return cell_array{part.data, elements.order, elements.k, elements.n, bytes, group, columns};
  };
  std::vector arrays{elements, per_group(*parts.scales, parts.scales->entry.type.bits / 8, 1)};
  require(*parts.elements, "I32", arrays[0].shape());
  require(*parts.scales, parts.scales->entry.type.name, arrays[1].shape());
  if (parts.zero_points != nullptr) {
    arrays.push_back(per_group(*parts.zero_points, word_bytes, in_word));
    require(*parts.zero_points, "I32", arrays[2].shape());
  }
  if (parts.group_indices != nullptr) {
    check_groups_in_order(*parts.group_indices, elements.k, group);
  }
  return {real_type(*parts.scales), real_shape(elements.k, elements.n, order), {repacking, arrays}};
}

// Only the config says whether zero points are stored less one. Without it they are taken to be, as
// every loader does, unless all lie in the very middle, as those of a symmetric gptq_v2 model do.
weight_scheme gptq_scheme_by_shapes(const weight_parts& parts) {
  const dim n = extent(*parts.scales, 1, 2);
  const dim bits = extent(*parts.zero_points, 1, 2) * word_bits / n;
  if ((bits != 4 && bits != 8) || extent(*parts.elements, 1, 2) != n) {
    fail("its shapes are not those of 4 or 8 bits; put the model's config.json beside it");
  }
  bool are_centred = true;
  read_in_chunks(parts.zero_points->data, [&](std::span<const std::byte> chunk) {
    for (const std::byte each : chunk) are_centred &= each == std::byte(bits == 4 ? 0x88 : 0x80);
  });
  if (are_centred) fail("it may be gptq_v2; put the model's config.json beside it");
  const dim k = extent(*parts.elements, 0, 2) * word_bits / bits;
  const dim groups = extent(*parts.scales, 0, 2);
  if (k % groups != 0) fail("its group size is not known; put the model's config.json beside it");
  return {bits, 1, k / groups};
}

quantized_weight from_gptq(const weight_parts& parts, const model_config& config,
                           source_order order) {
  if (config.has_act_order && parts.group_indices == nullptr) {
    fail("desc_act is true, but act-order cannot be repacked; use a model without it");
  }
  const weight_scheme scheme =
      config.schemes.empty() ? gptq_scheme_by_shapes(parts) : config.schemes.front();
  const dim in_word = word_bits / scheme.bits;
  const dim k = extent(*parts.elements, 0, 2) * in_word;
  const dim n = extent(*parts.elements, 1, 2);
  transform_desc desc = presets::gptq_weights(
      static_cast<int>(scheme.bits), k, n,
      {group_rows(scheme.block_columns, k), scale_type(*parts.scales)}, any_panels);
  if (config.is_gptq_v2) desc.src.format = source_format::gptq_v2;
  return from_words(parts, desc, {parts.elements->data, desc.src.order, k, n, word_bytes, in_word},
                    order);
}

quantized_weight from_awq(const weight_parts& parts, const weight_scheme& scheme,
                          source_order order) {
  const dim in_word = word_bits / scheme.bits;
  const dim k = extent(*parts.elements, 0, 2);
  const dim n = extent(*parts.elements, 1, 2) * in_word;
  const transform_desc desc = presets::awq_weights(
      k, n, {group_rows(scheme.block_columns, k), scale_type(*parts.scales)}, any_panels);
  return from_words(parts, desc,
                    {parts.elements->data, desc.src.order, k, n, word_bytes, 1, in_word}, order);
}

quantized_weight from_compressed_words(const weight_parts& parts, const model_config& config,
                                       source_order order) {
  const bool is_narrow = parts.shape->entry.type.name == "I32";
  require(*parts.shape, is_narrow ? "I32" : "I64", {2});
  std::array<dim, 2> shape{};
  for (std::size_t axis = 0, bytes = is_narrow ? 4 : 8; axis < shape.size(); ++axis) {
    parts.shape->data.file->read(parts.shape->data.offset_bytes + axis * bytes,
                                 std::as_writable_bytes(std::span(&shape[axis], 1)).first(bytes));
  }
  const dim n = shape[0];
  const dim k = shape[1];
  const auto fits = [&](const weight_scheme& scheme) {
    return steps_over(k, word_bits / scheme.bits) == extent(*parts.elements, 1, 2) &&
           steps_over(k, group_rows(scheme.block_columns, k)) == extent(*parts.scales, 1, 2);
  };
  const auto scheme = std::min(k, n) < 1 || k > limits::largest_dimension
                          ? config.schemes.end()
                          : std::find_if(config.schemes.begin(), config.schemes.end(), fits);
  if (scheme == config.schemes.end()) {
    fail("its weight_shape of [", n, ", ", k, "] and its parts fit none of the config_groups");
  }
  const transform_desc desc =
      presets::compressed_tensors_weights(static_cast<int>(scheme->bits), k, n,
                                          {group_rows(scheme->block_columns, k),
                                           scale_type(*parts.scales), parts.zero_points != nullptr},
                                          any_panels);
  return from_words(
      parts, desc,
      {parts.elements->data, desc.src.order, k, n, word_bytes, word_bits / scheme->bits}, order);
}

// The config's blocks, or else one scale for each stored row or for all.
cell_array scales_of_bytes(const weight_parts& parts, const cell_array& elements,
                           std::vector<weight_scheme> schemes) {
  const extents& weight_shape = parts.elements->entry.shape;
  extents grid = parts.scales->entry.shape;
  const bool has_experts = weight_shape.size() == 3;
  const bool is_per_expert = has_experts && !grid.empty() && grid[0] == weight_shape[0];
  if (is_per_expert) grid.erase(grid.begin());
  if (grid.size() < 2) grid.resize(2, 1);

  if (schemes.empty()) schemes.push_back({8, fp8_block, fp8_block});
  schemes.insert(schemes.end(), {{8, automatic, automatic}, {8, 1, automatic}, {8, automatic, 1}});
  for (const weight_scheme& scheme : schemes) {
    const bool rows_are_k = elements.order == source_order::k_by_n;
    const dim block_n = rows_are_k ? scheme.block_columns : scheme.block_rows;
    cell_array scales = elements;
    scales.data = parts.scales->data;
    scales.cell_bytes = parts.scales->entry.type.bits / 8;
    scales.cell_k = group_rows(rows_are_k ? scheme.block_rows : scheme.block_columns, elements.k);
    scales.cell_n = block_n == automatic ? elements.n : block_n;
    if (scales.shape() == grid && is_per_expert == has_experts) return scales;
  }
  fail(quote(parts.scales->entry.name), " is ", shape_text(parts.scales->entry.shape),
       ", but weights of ", shape_text(weight_shape),
       " need a scale for all, for each row, or for ",
       "each block of the model's config.json; without one, blocks are 128 x 128");
}

quantized_weight from_bytes(const weight_parts& parts, const model_config& config,
                            source_order order) {
  const tensor_entry& weights = parts.elements->entry;
  if (parts.group_indices != nullptr)
    fail("it has a weight_g_idx, but act-order cannot be repacked");
  const packed_record plain = make_record(weights.type, weights.shape, order, any_panels);
  std::vector arrays{plain_elements(parts.elements->data, plain, 8)};
  const cell_array scales = scales_of_bytes(parts, arrays[0], config.schemes);
  arrays.push_back(scales);

  transform_desc desc{scales.k, scales.n, plain.packing.src, any_panels};
  desc.scales = block_values{scale_type(*parts.scales), scales.cell_k, scales.cell_n};
  desc.dst.scales = group_scales{scales.cell_k, desc.scales->type, parts.zero_points != nullptr};
  if (parts.zero_points != nullptr) {
    require(*parts.zero_points, "I8", parts.scales->entry.shape);
    arrays.push_back(scales);
    arrays[2].data = parts.zero_points->data;
    arrays[2].cell_bytes = 1;
    desc.zero_points = block_values{data_type::s8, scales.cell_k, scales.cell_n};
  }
  desc.dst = resolve(desc);
  return {real_type(*parts.scales), weights.shape, {desc, arrays}};
}

}  // namespace

std::vector<const input_tensor*> weight_parts::all() const {
  std::vector parts{elements, scales, zero_points, group_indices, shape};
  std::erase(parts, nullptr);
  return parts;
}

std::optional<weight_parts> find_parts(const input_tensor& tensor, const tensors_by_name& tensors,
                                       const model_config& config) {
  const tensor_entry& entry = tensor.entry;
  const std::string& method = config.quant_method;
  const std::size_t own_start = entry.name.rfind('.') + 1;
  const std::string module = entry.name.substr(0, own_start);
  const std::string own = entry.name.substr(own_start);
  const auto part = [&](const std::string& name) { return find(tensors, module + name); };

  const bool is_word = entry.type.holds == data_type::s32;
  const bool is_compressed = method == "compressed-tensors";
  if (is_word && own == "qweight" && (method.empty() || method == "gptq" || method == "awq")) {
    if (part("scales") == nullptr || part("qzeros") == nullptr) return std::nullopt;
    return weight_parts{module + "weight", method.empty() ? "gptq" : method,
                        &tensor,           part("scales"),
                        part("qzeros"),    part("g_idx")};
  }
  if (is_word && own == "weight_packed" && is_compressed) {
    if (part("weight_scale") == nullptr || part("weight_shape") == nullptr) return std::nullopt;
    return weight_parts{module + "weight",
                        method,
                        &tensor,
                        part("weight_scale"),
                        part("weight_zero_point"),
                        part("weight_g_idx"),
                        part("weight_shape")};
  }

  // An I8 may as well hold two nibbles, so it takes the config's word.
  const bool is_fp8 = entry.type.converts() && entry.type.bits == 8;
  const bool is_int8 = entry.type.holds == data_type::s8 && is_compressed;
  const input_tensor* scales = part(own + "_scale_inv");
  if (scales == nullptr) scales = part(own + "_scale");
  if (!(is_fp8 || is_int8) || scales == nullptr || !can_pack(entry)) return std::nullopt;
  return weight_parts{entry.name, is_compressed ? method : "fp8", &tensor,
                      scales,     part(own + "_zero_point"),      part(own + "_g_idx")};
}

quantized_weight assemble(const weight_parts& parts, const model_config& config,
                          source_order order) {
  if (!parts.has_words()) return from_bytes(parts, config, order);
  if (parts.quant_method == "gptq") return from_gptq(parts, config, order);
  if (parts.quant_method == "awq") return from_awq(parts, config.schemes.front(), order);
  return from_compressed_words(parts, config, order);
}

}  // namespace tilepack::file
