#include "tests/support/check_pack.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <sstream>
#include <vector>

#include "tests/support/access_log.hpp"
#include "tests/support/case_data.hpp"
#include "tests/support/footprint.hpp"
#include "tests/support/formula_result.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/machine.hpp"

namespace tilepack::test {
namespace {

using byte_span = std::span<std::uint8_t>;

constexpr std::size_t margin_bytes = 256;  // watched beside a buffer, where there is no guard page

const guarded_arena& arena_of(buffer which) {
  struct large_arena : guarded_arena {
    large_arena() : guarded_arena(256 << 20) {}
  };
  static const per_buffer<large_arena> arenas;
  return arenas[which];
}

byte_span with_margins(byte_span placed, buffer which) {
  const byte_span all = arena_of(which).all();
  const auto first = static_cast<std::size_t>(placed.data() - all.data());
  const std::size_t begin = first - std::min(first, margin_bytes);
  return all.subspan(begin, std::min(all.size(), first + placed.size() + margin_bytes) - begin);
}

std::string compare_bytes(byte_span result, const std::vector<std::uint8_t>& expected,
                          buffer which) {
  if (!std::equal(result.begin(), result.end(), expected.begin())) {
    const auto differs = std::mismatch(result.begin(), result.end(), expected.begin());
    return byte_of(differs.first - result.begin(), which) + " is " +
           std::to_string(*differs.first) + ", not " + std::to_string(*differs.second);
  }
  const byte_span watched = with_margins(result, which);
  const auto is_stale = [](std::uint8_t byte) { return byte == stale; };
  if (!std::all_of(watched.data(), result.data(), is_stale) ||
      !std::all_of(result.data() + result.size(), watched.data() + watched.size(), is_stale)) {
    return std::string("a byte beside ") + all_buffers[which].name + " changed";
  }
  return "";
}

class pack_check {
 public:
  pack_check(const pack_case& call, isa level)
      : call_(call),
        level_(level),
        packer_(call.desc_to_create(), {level}),
        sizes_(packer_.buffer_bytes(call.args(nullptr, nullptr))),
        touched_(footprints_of(call)) {}

  std::string run() {
    if (packer_.selected_isa() != level_) return "ran as " + to_string(packer_.selected_isa());
    if (std::string fault = compare_sizes(); !fault.empty()) return fault;

    expected_ = before_ = data_for(call_, touched_);
    if (level_ == isa::reference) {
      apply_formulas(call_, expected_);
    } else {
      reference::pack(call_.desc_to_create(), args_on(call_, expected_));
    }

    for (const against guard : {against::first_page, against::last_page}) {
      std::string fault = run_on(guard, 0);
      if (!fault.empty()) return fault;
    }
    if (call_.misalignment_bytes == 0) return "";
    return run_on(against::first_page, call_.misalignment_bytes);
  }

 private:
  std::string compare_sizes() const {
    for (const buffer_row& row : all_buffers) {
      if (sizes_.*row.size == touched_[row.which].bytes) continue;
      return std::string("buffer_bytes().") + row.name + " is " + std::to_string(sizes_.*row.size) +
             ", not " + std::to_string(touched_[row.which].bytes);
    }
    const transform_args args = call_.args(nullptr, nullptr);
    const bool agree = packer_.source_bytes(args) == sizes_.src &&
                       packer_.required_bytes(args) == sizes_.dst &&
                       packer_.column_sums_bytes(args) == sizes_.column_sums;
    return agree ? "" : "the query for one buffer disagrees with buffer_bytes()";
  }

  // The short form, where it serves, has a route of its own.
  void execute(const transform_args& args) const {
    if (call_.needs_only_pointers())
      return packer_.execute(args.src, sizes_.src, args.dst, sizes_.dst);
    packer_.execute(args, sizes_);
  }

  std::string run_on(against guard, std::size_t gap_bytes) const {
    per_buffer<byte_span> placed;
    for (const buffer_row& row : all_buffers) {
      const std::vector<std::uint8_t>& data = before_[row.which];
      placed[row.which] =
          arena_of(row.which).place(gap_bytes + data.size(), guard).subspan(gap_bytes);
      const byte_span watched = with_margins(placed[row.which], row.which);
      std::fill(watched.begin(), watched.end(), stale);
      std::copy(data.begin(), data.end(), placed[row.which].begin());
    }

    const auto seen = run_on_machine(level_, [&] { execute(args_on(call_, placed)); });
    std::string fault =
        seen && level_ != isa::reference ? first_log_fault(*seen, placed, touched_) : "";
    for (const buffer_row& row : all_buffers) {
      if (fault.empty()) fault = compare_bytes(placed[row.which], expected_[row.which], row.which);
    }
    return fault;
  }

  const pack_case& call_;
  isa level_;
  transform packer_;
  transform_bytes sizes_;
  per_buffer<footprint> touched_;
  buffer_contents before_;
  buffer_contents expected_;
};

}  // namespace

std::string first_fault(const pack_case& call, isa level) {
  std::string fault;
  try {
    fault = pack_check(call, level).run();
  } catch (const error& refusal) {
    fault = std::string("refused: ") + refusal.what();
  }
  if (fault.empty()) return "";
  std::ostringstream report;
  report << fault << "\n  on " << level << ": " << call;
  return report.str();
}

}  // namespace tilepack::test
