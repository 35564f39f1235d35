// Memory for a multiplication, placed alike for every contender.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tilepack::bench {

// Starts on a cache line's boundary, with every page touched. Copies share the bytes.
class aligned_bytes {
 public:
  explicit aligned_bytes(std::size_t bytes)
      : lines_(std::make_shared<std::vector<line>>(bytes / sizeof(line) + 1)),
        data_(lines_->data()) {}

  void* data() const { return data_; }

 private:
  struct alignas(64) line {
    std::uint8_t bytes[64];
  };

  std::shared_ptr<std::vector<line>> lines_;
  void* data_;
};

}  // namespace tilepack::bench
