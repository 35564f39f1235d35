#include "tests/simulator/kernel.hpp"

#include <algorithm>

#include "tests/simulator/decode.hpp"
#include "tests/simulator/fault.hpp"

namespace tilepack::simulator {
namespace {

constexpr std::size_t alignment_bytes = 64;

}  // namespace

kernel::kernel(std::span<const std::uint8_t> code)
    : storage_(code.size() + 2 * margin_bytes + alignment_bytes) {
  const std::size_t excess = reinterpret_cast<std::uintptr_t>(storage_.data()) % alignment_bytes;
  std::uint8_t* first = storage_.data() + margin_bytes + alignment_bytes - excess;
  std::copy(code.begin(), code.end(), first);
  bytes_ = {first, code.size()};
}

const block& kernel::find_or_decode(std::uint64_t offset) const {
  if (offset >= bytes_.size()) throw fault("a jump or fall outside the code");
  const std::lock_guard lock(mutex_);
  block& found = blocks_[offset];
  if (found.instructions.empty()) {
    found.begin = found.end = offset;
    do {
      found.instructions.push_back(decode(bytes_, found.end, found.mix));
      found.end += found.instructions.back().length;
    } while (!found.instructions.back().ends_block && found.end < bytes_.size());
    found.instructions.shrink_to_fit();
  }
  return found;
}

}  // namespace tilepack::simulator
