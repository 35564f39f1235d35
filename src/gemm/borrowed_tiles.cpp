#include "src/gemm/borrowed_tiles.hpp"

#include <atomic>
#include <optional>
#include <utility>

namespace tilepack::multiplying {
namespace {

constexpr cpu::tile_config ours{.palette = 1,
                                .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},
                                .rows = {16, 16, 16, 16, 16, 16, 16, 16}};

// The host's configuration, while the thread keeps ours.
constinit thread_local std::optional<cpu::tile_config> kept;

bool is_keeping() {
  return were_tiles_ever_kept.load(std::memory_order_relaxed) && kept.has_value();
}

// What the host expects to find. If it has loaded or released tiles since we kept ours, that is
// what the thread has now.
cpu::tile_config take_hosts_config(const cpu::tile_config& current) {
  if (!is_keeping()) return current;
  const std::optional<cpu::tile_config> earlier = std::exchange(kept, std::nullopt);
  return earlier && current == ours ? *earlier : current;
}

}  // namespace

constinit std::atomic<bool> were_tiles_ever_kept = false;

void borrowed_tiles::configure() noexcept {
  if (std::exchange(is_borrowed_, true)) return;
  const cpu::tile_config found = cpu::read_tile_config();
  hosts_ = take_hosts_config(found);
  if (found != ours) cpu::load_tile_config(ours);
}

borrowed_tiles::~borrowed_tiles() {
  if (!is_borrowed_) {
    if (!keep_) end_kept_tiles();
  } else if (keep_) {
    if (!were_tiles_ever_kept.load(std::memory_order_relaxed)) were_tiles_ever_kept = true;
    kept = hosts_;
  } else if (hosts_ != ours) {
    cpu::load_tile_config(hosts_);
  }
}

void give_back_kept_tiles() noexcept {
  if (!is_keeping()) return;
  const cpu::tile_config current = cpu::read_tile_config();
  const cpu::tile_config hosts = take_hosts_config(current);
  if (hosts != current) cpu::load_tile_config(hosts);
}

}  // namespace tilepack::multiplying
