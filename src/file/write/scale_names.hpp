// Knows the parts of any other quantized weight by how their names end, so that none of them is
// packed as something that it is not.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "src/file/write/quantized_weights.hpp"

namespace tilepack::file {

class scale_names {
 public:
  /// `names` are those of the whole model, of which `tensors` are at hand.
  scale_names(const tensors_by_name& tensors, const std::set<std::string>& names);

  /// Or zero points.
  bool holds_scales(const std::string& name) const;
  std::set<std::string> scales_of(const std::string& weight) const;
  /// Whether each element holds several weights.
  bool holds_words(const tensor_entry& tensor) const;

 private:
  bool are_four_bit_scales(const std::string& name) const;
  void link(const std::string& name, std::string_view ending, const std::set<std::string>& names);

  const tensors_by_name& tensors_;
  std::map<std::string, std::set<std::string>> scales_;
  std::set<std::string> beside_quantized_;
};

}  // namespace tilepack::file
