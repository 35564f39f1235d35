#pragma once

#include <cstdint>
#include <string>

namespace tilepack::cli {

/// A line on standard error that is redrawn in place, and erased at the end. Terminals only.
class progress {
 public:
  progress(std::string activity, std::uint64_t total_bytes);
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress();

  void advance(std::uint64_t bytes);

 private:
  std::string activity_;
  bool visible_;
  std::uint64_t total_bytes_;
  std::uint64_t done_bytes_ = 0;
  int shown_percent_ = -1;
};

}  // namespace tilepack::cli
