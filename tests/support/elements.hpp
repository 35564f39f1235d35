#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include <tilepack/descriptor.hpp>

namespace tilepack::test {

// 1, 2, 3 and so on, as bit patterns.
template <class Element>
std::vector<Element> counting(std::size_t count) {
  std::vector<Element> elements(count);
  std::iota(elements.begin(), elements.end(), Element{1});
  return elements;
}

// Bytes, seen as the bit patterns of elements of one type.
class element_view {
 public:
  element_view(std::uint8_t* bytes, data_type type, nibble_order order = nibble_order::low_first)
      : bytes_(bytes),
        bits_(element_bits(type)),
        low_parity_(order == nibble_order::low_first ? 0 : 1) {}

  std::uint32_t get(dim offset) const {
    if (bits_ == 4) return (bytes_[offset / 2] >> shift(offset)) & 15U;
    std::uint32_t value = 0;
    std::memcpy(&value, bytes_ + offset * (bits_ / 8), static_cast<std::size_t>(bits_ / 8));
    return value;
  }

  void set(dim offset, std::uint32_t value) const {
    if (bits_ == 4) {
      std::uint8_t& byte = bytes_[offset / 2];
      byte = static_cast<std::uint8_t>((byte & (0xF0U >> shift(offset))) | value << shift(offset));
    } else {
      std::memcpy(bytes_ + offset * (bits_ / 8), &value, static_cast<std::size_t>(bits_ / 8));
    }
  }

 private:
  int shift(dim offset) const { return offset % 2 == low_parity_ ? 0 : 4; }

  std::uint8_t* bytes_;
  dim bits_;
  dim low_parity_;
};

// Whole bytes that hold this many elements.
inline std::size_t bytes_for(dim elements, data_type type) {
  return static_cast<std::size_t>((elements * element_bits(type) + 7) / 8);
}

}  // namespace tilepack::test
