// What becomes of each tensor of a model: packed, merged with its scales, copied or refused.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "src/file/model_files.hpp"
#include "src/file/write/pack_request.hpp"
#include "src/file/write/quantized_weights.hpp"
#include "src/file/write/scale_names.hpp"

namespace tilepack::file {

class tensor_planner {
 public:
  /// Throws `failure` for a config that is refused, or a pattern that can have no effect.
  tensor_planner(const model_files& files, const pack_request& request);
  tensor_planner(const tensor_planner&) = delete;
  tensor_planner& operator=(const tensor_planner&) = delete;

  /// Empty for a tensor that becomes part of another. Throws `failure` if it is refused.
  std::optional<tensor_job> plan(const std::string& name) const;

 private:
  bool is_selected(const weight_parts& parts) const;
  const char* why_copied(const tensor_entry& tensor) const;
  const char* why_unsafe(const tensor_entry& tensor) const;
  bool converts(const dtype& type) const;
  source_order order_for(const std::string& name, const std::vector<std::uint64_t>& shape) const;
  tensor_job plain_job(const input_tensor& tensor) const;
  tensor_job quantized_job(const weight_parts& parts) const;

  const pack_request& request_;
  model_config config_;
  model_names model_;
  tensors_by_name tensors_;
  scale_names scales_;
  std::map<std::string, weight_parts> repacked_;  // By the name of each part.
  std::set<std::string> left_quantized_;          // The parts of those that are not selected.
};

/// The request's layout with its type, and the scales that this needs for K rows of `real` values.
packed_layout converted_layout(const pack_request& request, data_type real, dim k);

}  // namespace tilepack::file
