// The few elements of a sparse call: their values, a dense copy, and what must be written.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/elements.hpp"
#include "tests/support/float_fields.hpp"

namespace tilepack::test {

// An element that depends on every bit of `key`. Wide floats are small multiples of a quarter, and
// none is zero, so that sums are exact and few conversions saturate.
inline std::uint32_t element_for(dim key, data_type type) {
  std::uint64_t mixed = static_cast<std::uint64_t>(key + 1) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15;
  const auto bits = static_cast<std::uint32_t>(mixed >> 32);
  if (const auto fields = float_fields_of(type); fields && element_bits(type) >= 16) {
    return fields->number(bits & 1, (bits >> 1) % 3, (bits >> 30) << (fields->fraction_bits - 2));
  }
  if (type == data_type::f8_e8m0) return 124 + bits % 7;
  return type == data_type::s32 ? bits % 41 - 20 : bits >> (32 - element_bits(type));
}

// What a call must write. Each place is first given the opposite, so that a missing store shows.
class expected_elements {
 public:
  expected_elements(const char* buffer, element_view elements, data_type type)
      : buffer_(buffer), elements_(elements), mask_(~0U >> (32 - element_bits(type))) {}

  void add(dim offset, std::uint32_t value) { add(offset, value, ~value & mask_); }
  void add(dim offset, std::uint32_t value, std::uint32_t before) {
    elements_.set(offset, before);
    wanted_.emplace_back(offset, value);
  }

  std::string first_fault() const {
    for (const auto& [offset, value] : wanted_) {
      if (elements_.get(offset) == value) continue;
      return "element " + std::to_string(offset) + " of " + buffer_ + " is " +
             std::to_string(elements_.get(offset)) + ", not " + std::to_string(value);
    }
    return "";
  }

 private:
  const char* buffer_;
  element_view elements_;
  std::uint32_t mask_;
  std::vector<std::pair<dim, std::uint32_t>> wanted_;
};

// A small matrix, row after row.
class dense_matrix {
 public:
  dense_matrix(dim elements, data_type type) : bytes_(bytes_for(elements, type)), type_(type) {}

  std::uint8_t* data() { return bytes_.data(); }
  element_view view() { return {data(), type_}; }

  // Gives element `number` and the one at `offset` of `sparse` the same value.
  void share(dim number, element_view sparse, dim offset, dim salt = 0) {
    const std::uint32_t value = element_for(offset + salt, type_);
    view().set(number, value);
    sparse.set(offset, value);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  data_type type_;
};

}  // namespace tilepack::test
