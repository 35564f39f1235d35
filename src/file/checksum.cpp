#include "src/file/checksum.hpp"

// As static functions, so that users link no xxHash and may have their own.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cinttypes>
#include <cstdio>

namespace tilepack::file {

std::string checksum_of(std::string_view record, const file_range& data) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  if (!record.empty()) XXH3_64bits_update(&state, record.data(), record.size());
  read_in_chunks(data, [&](std::span<const std::byte> chunk) {
    XXH3_64bits_update(&state, chunk.data(), chunk.size());
  });
  std::array<char, checksum_digits + 1> text{};
  std::snprintf(text.data(), text.size(), "%016" PRIx64, XXH3_64bits_digest(&state));
  return text.data();
}

}  // namespace tilepack::file
