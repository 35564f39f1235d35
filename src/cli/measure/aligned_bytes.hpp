// Memory for a multiplication, placed alike for every contender.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tilepack::bench {

// Zeros that start on a cache line's boundary, with every page touched. Copies share the bytes.
class aligned_bytes {
 public:
  explicit aligned_bytes(std::size_t bytes)
      : lines_(std::make_shared<std::vector<line>>(bytes / sizeof(line) + 1)),
        data_(lines_->front().bytes),
        size_(bytes) {}

  std::uint8_t* data() const { return data_; }
  std::size_t size() const { return size_; }

  template <class Element>
  Element* as() const {
    return reinterpret_cast<Element*>(data_);
  }

 private:
  struct alignas(64) line {
    std::uint8_t bytes[64];
  };

  std::shared_ptr<std::vector<line>> lines_;
  std::uint8_t* data_;
  std::size_t size_;
};

}  // namespace tilepack::bench
