// A case with its kernel and buffers. The buffers have room on both sides, where a guard page
// would end the program before a case that overruns could shrink.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "tests/support/buffers.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {

class roomy_buffer {
 public:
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
  std::size_t start_bytes_;
};

struct roomy_call {
  roomy_call(const pack_case& call, isa level)
      : packer(call.desc_to_create(), {level}),
        src(transform::source_bytes(call.desc), call.misalignment_bytes),
        dst(transform::required_bytes(call.desc), call.misalignment_bytes),
        args(call.args(src.data(), dst.data())),
        is_plain(call.deferred == 0 && !call.window) {
    // No source byte is stale, so that every write shows.
    std::minstd_rand random(1);  // NOLINT(cert-msc*): tests are seeded
    std::generate(src.begin(), src.end(), [&] {
      return static_cast<std::uint8_t>(stale + 1 + random() % 255);
    });
  }
  roomy_call(const roomy_call&) = delete;
  roomy_call& operator=(const roomy_call&) = delete;
  ~roomy_call() = default;

  // The checked call. The short form, where it serves, has a kernel of its own.
  std::optional<simulator::observation> execute(std::size_t src_bytes,
                                                std::size_t dst_bytes) const {
    return run_on_machine(packer.selected_isa(), [&] {
      if (is_plain) return packer.execute(args.src, src_bytes, args.dst, dst_bytes);
      packer.execute(args, src_bytes, dst_bytes);
    });
  }

  transform packer;
  roomy_buffer src;
  roomy_buffer dst;
  transform_args args;
  bool is_plain;
};

}  // namespace tilepack::test
