// A case with its kernel and buffers. The buffers have room on both sides, where a guard page
// would end the program before a case that overruns could shrink.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tests/support/case_data.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {

class roomy_buffer {
 public:
  roomy_buffer() = default;
  roomy_buffer(std::size_t bytes, std::size_t misalignment_bytes)
      : lines_((bytes + misalignment_bytes + 2 * room_bytes) / sizeof(line) + 1),
        start_bytes_(room_bytes + misalignment_bytes) {
    std::fill(begin(), end(), stale);
  }

  std::uint8_t* data() { return begin() + start_bytes_; }

  // With the room.
  std::uint8_t* begin() { return reinterpret_cast<std::uint8_t*>(lines_.data()); }
  std::uint8_t* end() { return begin() + lines_.size() * sizeof(line); }

 private:
  static constexpr std::size_t room_bytes = 4096;

  // The plan depends on alignment, so a case only repeats if that does.
  struct alignas(64) line {
    std::uint8_t bytes[64];
  };

  std::vector<line> lines_;
  std::size_t start_bytes_ = 0;
};

struct roomy_call {
  roomy_call(const pack_case& call, isa level)
      : packer(call.desc_to_create(), {level}),
        touched(footprints_of(call)),
        is_short(call.needs_only_pointers()) {
    const buffer_contents data = data_for(call, touched);
    for (const buffer_row& row : all_buffers) {
      const std::vector<std::uint8_t>& bytes = data[row.which];
      rooms[row.which] = roomy_buffer(bytes.size(), call.misalignment_bytes);
      placed[row.which] = {rooms[row.which].data(), bytes.size()};
      std::copy(bytes.begin(), bytes.end(), rooms[row.which].data());
    }
    args = args_on(call, placed);
  }
  roomy_call(const roomy_call&) = delete;
  roomy_call& operator=(const roomy_call&) = delete;
  ~roomy_call() = default;

  // The checked call. The short form, where it serves, has a kernel of its own.
  std::optional<simulator::observation> execute(const transform_bytes& sizes) const {
    return run_on_machine(packer.selected_isa(), [&] {
      if (is_short) return packer.execute(args.src, sizes.src, args.dst, sizes.dst);
      packer.execute(args, sizes);
    });
  }

  transform packer;
  per_buffer<footprint> touched;
  bool is_short;
  per_buffer<roomy_buffer> rooms;
  per_buffer<std::span<std::uint8_t>> placed;
  transform_args args;
};

}  // namespace tilepack::test
