// The tensors that make up one quantized weight of a GPTQ, AWQ, compressed-tensors or fp8 model.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/file/write/model_config.hpp"
#include "src/file/write/plan.hpp"

namespace tilepack::file {

struct input_tensor {
  tensor_entry entry;
  file_range data;
};
using tensors_by_name = std::map<std::string, input_tensor>;

struct weight_parts {
  std::string name;  ///< Of the weight that they stand for, such as "up_proj.weight".
  std::string quant_method;
  const input_tensor* elements;
  const input_tensor* scales;
  const input_tensor* zero_points = nullptr;
  const input_tensor* group_indices = nullptr;
  const input_tensor* shape = nullptr;

  /// Whether `elements` holds words of several weights.
  bool has_words() const { return elements->entry.type.bits == 32; }
  std::vector<const input_tensor*> all() const;
};

/// Empty unless `tensor` holds the elements of a weight whose other parts are in `tensors`.
std::optional<weight_parts> find_parts(const input_tensor& tensor, const tensors_by_name& tensors,
                                       const model_config& config);

struct quantized_weight {
  dtype type;  ///< Of its real values.
  std::vector<std::uint64_t> shape;
  quantized_source source;
};

/// Throws `failure` or `error` if the parts do not fit each other and the config, or cannot be
/// repacked with every value kept. `order` is that of the real weight.
quantized_weight assemble(const weight_parts& parts, const model_config& config,
                          source_order order);

}  // namespace tilepack::file
