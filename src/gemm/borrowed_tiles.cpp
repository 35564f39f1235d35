#include "src/gemm/borrowed_tiles.hpp"

#include <atomic>
#include <optional>
#include <utility>

namespace tilepack::multiplying {
namespace {

struct kept_tiles {
  cpu::tile_config hosts;
  cpu::tile_config ours;
};

constinit thread_local std::optional<kept_tiles> kept;

// In a library from dlopen, a thread's first look at `kept` may allocate. Only programs that keep
// tiles pay for that.
constinit std::atomic<bool> were_ever_kept = false;

bool is_keeping() { return were_ever_kept.load(std::memory_order_relaxed) && kept.has_value(); }

// What the host expects to find. If it has loaded or released tiles since we kept ours, that is
// what the thread has now.
cpu::tile_config take_hosts_config(const cpu::tile_config& current) {
  if (!is_keeping()) return current;
  const std::optional<kept_tiles> earlier = std::exchange(kept, std::nullopt);
  return earlier && earlier->ours == current ? earlier->hosts : current;
}

}  // namespace

void borrowed_tiles::configure(const cpu::tile_config& wanted) noexcept {
  if (!std::exchange(is_borrowed_, true)) {
    loaded_ = cpu::read_tile_config();
    hosts_ = take_hosts_config(loaded_);
  }
  if (loaded_ == wanted) return;
  cpu::load_tile_config(wanted);
  loaded_ = wanted;
}

borrowed_tiles::~borrowed_tiles() {
  if (!is_borrowed_) {
    if (!keep_) end_kept_tiles();
  } else if (keep_) {
    if (!were_ever_kept.load(std::memory_order_relaxed)) were_ever_kept = true;
    kept = {hosts_, loaded_};
  } else {
    configure(hosts_);
  }
}

void end_kept_tiles() noexcept {
  if (!is_keeping()) return;
  const cpu::tile_config current = cpu::read_tile_config();
  const cpu::tile_config hosts = take_hosts_config(current);
  if (hosts != current) cpu::load_tile_config(hosts);
}

}  // namespace tilepack::multiplying
