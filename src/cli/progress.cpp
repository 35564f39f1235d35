#include "src/cli/progress.hpp"

#include <unistd.h>

#include <iostream>
#include <utility>

namespace tilepack::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

progress::progress(std::string activity, std::uint64_t total_bytes)
    : activity_(std::move(activity)),
      visible_(total_bytes != 0 && ::isatty(STDERR_FILENO) != 0),
      total_bytes_(total_bytes) {
  advance(0);
}

progress::~progress() {
  if (visible_) std::cerr << erase_line;
}

void progress::advance(std::uint64_t bytes) {
  if (!visible_) return;
  done_bytes_ += bytes;
  const auto percent = static_cast<int>(done_bytes_ * 100 / total_bytes_);
  if (percent == shown_percent_) return;
  shown_percent_ = percent;
  std::cerr << erase_line << activity_ << ": " << percent << "% of " << total_bytes_ << " bytes";
}

}  // namespace tilepack::cli
