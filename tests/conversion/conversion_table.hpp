// What expected_values.py says that one conversion gives. Every value is a bit pattern.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tilepack/descriptor.hpp>

namespace tilepack::test {

using bit_patterns = std::vector<std::uint32_t>;

// A row holds the result of every input under one scale and one zero point.
struct conversion_table {
  data_type source{};
  data_type destination{};
  std::optional<data_type> scale_type;
  std::optional<data_type> zero_point_type;
  bit_patterns inputs;
  bit_patterns scales;
  bit_patterns zero_points;
  bit_patterns results;
  // If not 0, the positive quiet NaN. A result that is a NaN may then have any payload.
  std::uint32_t loose_nan = 0;

  std::size_t rows() const { return scales.size(); }
  std::uint32_t result(std::size_t row, std::size_t input) const {
    return results[row * inputs.size() + input];
  }
};

// Throws if the file is missing or cut short.
std::vector<conversion_table> read_tables(const std::string& path);

}  // namespace tilepack::test
