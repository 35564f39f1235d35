// A thread's AMX tiles belong to the host. Other libraries configure them once and trust that, so
// a call gives back the configuration that it found.
#pragma once

#include <atomic>

#include "src/cpu/amx.hpp"

namespace tilepack::multiplying {

// Lives for one call. It costs nothing until the call configures tiles.
class borrowed_tiles {
 public:
  // With `keep`, the tiles go back at a later call without it, or at `end_kept_tiles`.
  explicit borrowed_tiles(bool keep) : keep_(keep) {}
  borrowed_tiles(const borrowed_tiles&) = delete;
  borrowed_tiles& operator=(const borrowed_tiles&) = delete;
  ~borrowed_tiles();

  // All eight tiles get 16 rows of 64 bytes, whatever the product.
  void configure() noexcept;

 private:
  cpu::tile_config hosts_;
  bool is_borrowed_ = false;
  bool keep_;
};

// In a library from dlopen, a thread's first look at what it keeps may allocate. Only programs that
// keep tiles pay for that.
extern constinit std::atomic<bool> were_tiles_ever_kept;

void give_back_kept_tiles() noexcept;

inline void end_kept_tiles() noexcept {
  if (were_tiles_ever_kept.load(std::memory_order_relaxed)) give_back_kept_tiles();
}

}  // namespace tilepack::multiplying
