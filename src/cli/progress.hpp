#pragma once

#include <cstdint>

namespace tilepack::cli {

/// A line on standard error that is redrawn in place, and erased at the end. Terminals only.
class progress {
 public:
  explicit progress(std::uint64_t total_bytes);
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress();

  void advance(std::uint64_t bytes);

 private:
  bool visible_;
  std::uint64_t total_bytes_;
  std::uint64_t done_bytes_ = 0;
  int shown_percent_ = -1;
};

}  // namespace tilepack::cli
