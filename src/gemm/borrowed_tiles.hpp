// A thread's AMX tiles belong to the host. Other libraries configure them once and trust that, so
// a call gives back the configuration that it found.
#pragma once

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

  // No tile may hold live data.
  void configure(const cpu::tile_config& wanted) noexcept;

 private:
  cpu::tile_config hosts_;
  cpu::tile_config loaded_;
  bool is_borrowed_ = false;
  bool keep_;
};

void end_kept_tiles() noexcept;

}  // namespace tilepack::multiplying
