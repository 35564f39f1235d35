#include "src/cli/scale_check.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tilepack/tilepack.hpp>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

// Endings of the names of scales and zero points.
constexpr auto sure_scale_endings = std::to_array<std::string_view>(
    {"weight_scale", "weight_scale_2", "input_scale", "scale_inv", "scale_weight", "scales",
     "qzeros", "zero_point", "zero_points", "absmax", "q_scale"});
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

bool is_wide_float(const dtype& type) { return type.converts() && type.bits > 8; }

// Which tensors of the model are the scales or zero points of which.
class scale_finder {
 public:
  scale_finder(const std::vector<tensor_job>& jobs, const model_names& model) {
    for (const tensor_job& job : jobs) types_.emplace(job.source.name, job.source.type);
    for (const std::string& name : model.tensors) {
      for (const std::string_view ending : sure_scale_endings) link(name, ending, model);
      for (const std::string_view ending : likely_scale_endings) link(name, ending, model);
    }
  }

  bool holds_scales(const std::string& name) const {
    return has_any_ending(name, sure_scale_endings) || beside_quantized_.contains(name);
  }

  std::set<std::string> scales_of(const std::string& weight) const {
    const auto found = scales_.find(weight);
    return found == scales_.end() ? std::set<std::string>{} : found->second;
  }

  bool holds_words(const tensor_entry& tensor) const {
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

 private:
  // NVFP4 has a second scale, and its first, like MXFP4's, is one byte wide.
  bool are_four_bit_scales(const std::string& name) const {
    const auto known = types_.find(name);
    return has_ending(name, "scale_2") ||
           (has_ending(name, "scale") && known != types_.end() && known->second.bits == 8);
  }

  void link(const std::string& name, std::string_view ending, const model_names& model) {
    if (!has_ending(name, ending)) return;
    const std::string stem = name.substr(0, name.size() - std::min(name.size(), ending.size() + 1));
    for (const std::string_view weight_ending : weight_endings) {
      std::string weight = stem + std::string(weight_ending);
      if (stem.empty()) weight.erase(0, 1);
      if (!model.tensors.contains(weight)) continue;
      scales_[weight].insert(name);
      const auto known = types_.find(weight);
      if (known == types_.end() || !is_wide_float(known->second)) beside_quantized_.insert(name);
    }
  }

  std::map<std::string, dtype> types_;  // Of this shard's tensors.
  std::map<std::string, std::set<std::string>> scales_;
  std::set<std::string> beside_quantized_;
};

// An --exclude for this tensor and its like in other layers. A plain "weight" would match them all.
std::string exclusion_of(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  const bool is_general = dot != std::string::npos && !name.ends_with(".weight");
  return "--exclude " + quote(is_general ? "*" + name.substr(dot) : name);
}

void check_is_a_matrix_of_weights(const tensor_entry& tensor, const scale_finder& finder) {
  if (finder.holds_scales(tensor.name)) {
    fail("tensor ", quote(tensor.name), " holds scales or zero points, but would be packed as ",
         "weights; copy it with ", exclusion_of(tensor.name));
  }
  if (finder.holds_words(tensor)) {
    fail("tensor ", quote(tensor.name), " holds several quantized weights in each ",
         tensor.type.name, ", but would be packed as one; pack the unquantized model, or copy it ",
         "with ", exclusion_of(tensor.name));
  }
}

void check_widening(const tensor_entry& tensor, data_type type, const scale_finder& finder,
                    const model_names& model, const selection& patterns) {
  const std::set<std::string> all_scales = finder.scales_of(tensor.name);
  for (const std::string& scales : all_scales) {
    if (is_excluded(patterns, scales)) continue;
    fail("tensor ", quote(tensor.name), " has the scales ", quote(scales), ", which --type ", type,
         " would not apply; leave out --type, or, if your code applies them, add ",
         exclusion_of(scales));
  }
  if (all_scales.empty() && !model.is_complete) {
    fail("tensor ", quote(tensor.name), " is ", tensor.type.name, " and may have scales in ",
         "another shard, which --type ", type, " would not apply; leave out --type, or put the ",
         "model's index or other shards beside the input");
  }
}

}  // namespace

void check_scales(const std::vector<tensor_job>& jobs, const model_names& model,
                  const selection& patterns) {
  const scale_finder finder(jobs, model);
  for (const tensor_job& job : jobs) {
    if (!job.record) continue;
    const data_type type = job.record->packing.dst.type;
    const bool converts = type != job.record->packing.src.type;
    // Names can mislead, so the user has the last word where no bit changes.
    if (converts || !is_included_by_name(patterns, job.source.name)) {
      check_is_a_matrix_of_weights(job.source, finder);
    }
    if (converts && !is_wide_float(job.source.type)) {
      check_widening(job.source, type, finder, model, patterns);
    }
  }
}

}  // namespace tilepack::cli
