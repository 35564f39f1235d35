#include "src/file/write/scale_names.hpp"

#include <algorithm>
#include <array>

namespace tilepack::file {
namespace {

// Endings of the names of scales and zero points.
constexpr auto sure_scale_endings = std::to_array<std::string_view>(
    {"weight_scale", "weight_scale_2", "input_scale", "scale_inv", "scale_weight", "scales",
     "qzeros", "zero_point", "zero_points", "absmax", "q_scale", "qscale_weight"});
// Ordinary parameters have these too, so they count only beside a quantized weight.
constexpr auto likely_scale_endings = std::to_array<std::string_view>(
    {"scale", "scale_2", "_scale", "_shift", "zero", "zeros", "biases", "offset"});
// What a weight's name has in place of such an ending.
constexpr auto weight_endings = std::to_array<std::string_view>(
    {"", ".weight", ".qweight", ".W_q", "._data", ".blocks", "_blocks", "_packed"});
// Endings of integer tensors that hold several weights in each element.
constexpr auto word_endings =
    std::to_array<std::string_view>({"qweight", "q_weight", "weight_packed", "W_q", "blocks"});

bool has_ending(std::string_view name, std::string_view ending) {
  if (!name.ends_with(ending)) return false;
  name.remove_suffix(ending.size());
  return name.empty() || name.ends_with('.') || name.ends_with('_');
}

template <typename Endings>
bool has_any_ending(std::string_view name, const Endings& endings) {
  return std::any_of(endings.begin(), endings.end(),
                     [&](std::string_view ending) { return has_ending(name, ending); });
}

}  // namespace

scale_names::scale_names(const tensors_by_name& tensors, const std::set<std::string>& names)
    : tensors_(tensors) {
  for (const std::string& name : names) {
    for (const std::string_view ending : sure_scale_endings) link(name, ending, names);
    for (const std::string_view ending : likely_scale_endings) link(name, ending, names);
  }
}

bool scale_names::holds_scales(const std::string& name) const {
  return has_any_ending(name, sure_scale_endings) || beside_quantized_.contains(name);
}

std::set<std::string> scale_names::scales_of(const std::string& weight) const {
  const auto found = scales_.find(weight);
  return found == scales_.end() ? std::set<std::string>{} : found->second;
}

bool scale_names::holds_words(const tensor_entry& tensor) const {
  const bool is_s32 = tensor.type.holds == data_type::s32;
  const bool is_u8 = tensor.type.holds == data_type::u8;
  if ((is_s32 || is_u8) && has_any_ending(tensor.name, word_endings)) return true;
  for (const std::string& scales : scales_of(tensor.name)) {
    // bitsandbytes stores its nibbles under any type, even a float.
    if (is_s32 || has_ending(scales, "absmax")) return true;
    if (is_u8 && are_four_bit_scales(scales)) return true;
  }
  return false;
}

// NVFP4 has a second scale, and its first, like MXFP4's, is one byte wide.
bool scale_names::are_four_bit_scales(const std::string& name) const {
  const auto known = tensors_.find(name);
  return has_ending(name, "scale_2") || (has_ending(name, "scale") && known != tensors_.end() &&
                                         known->second.entry.type.bits == 8);
}

void scale_names::link(const std::string& name, std::string_view ending,
                       const std::set<std::string>& names) {
  if (!has_ending(name, ending)) return;
  const std::string stem = name.substr(0, name.size() - std::min(name.size(), ending.size() + 1));
  for (const std::string_view weight_ending : weight_endings) {
    std::string weight = stem + std::string(weight_ending);
    if (stem.empty()) weight.erase(0, 1);
    if (!names.contains(weight)) continue;
    scales_[weight].insert(name);
    const auto known = tensors_.find(weight);
    if (known == tensors_.end() || !known->second.entry.type.is_wide_float()) {
      beside_quantized_.insert(name);
    }
  }
}

}  // namespace tilepack::file
