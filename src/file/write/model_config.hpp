// What a model's config.json says about its weights.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <tilepack/descriptor.hpp>
#include <vector>

namespace tilepack::file {

inline constexpr const char* config_name = "config.json";

/// One way in which the checkpoint quantizes. A scale serves a block of the stored weight, in which
/// an automatic extent is the whole.
struct weight_scheme {
  dim bits;
  dim block_rows;
  dim block_columns;
};

struct model_config {
  std::set<std::string> model_types;  ///< Its own, and those of its parts.
  dim hidden_size = 0;                ///< Of its text model. 0 if it is not given.

  std::string quant_method;  ///< Empty, "gptq", "awq", "compressed-tensors" or "fp8".
  std::vector<weight_scheme> schemes;
  bool is_gptq_v2 = false;
  bool has_act_order = false;
};

/// Throws `failure`, naming it, for a way of quantizing that cannot be repacked.
model_config parse_config(std::string text);

/// Without a config in `folder`, one that says nothing.
model_config read_config(const std::filesystem::path& folder);

/// The same text with `quantization_config` renamed, so that loaders expect real values.
std::string without_quantization(std::string text);

}  // namespace tilepack::file
