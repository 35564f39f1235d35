#include "tests/support/check_pack.hpp"

#include <algorithm>
#include <cstdint>
#include <random>
#include <span>
#include <sstream>
#include <vector>

#include "tests/support/footprint.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/machine.hpp"

namespace tilepack::test {
namespace {

using bytes = std::span<std::uint8_t>;

constexpr std::size_t arena_bytes = 256 << 20;
constexpr std::size_t margin_bytes = 256;  // watched beside a buffer, where there is no guard page
constexpr std::uint8_t stale = 0xA5;

// No byte is zero or stale, so that a wrong or missing one always shows.
std::span<const std::uint8_t> source_data(std::size_t size) {
  static std::vector<std::uint8_t> data;
  static std::minstd_rand random(1);  // NOLINT(cert-msc*): tests are seeded
  while (data.size() < size) {
    const auto next = static_cast<std::uint8_t>(random() >> 8);
    if (next != 0 && next != stale) data.push_back(next);
  }
  return {data.data(), size};
}

std::string compare_log(const std::vector<simulator::access>& log, bytes buffer,
                        const byte_set& expected, const std::string& verb) {
  byte_set seen(expected.size());
  for (const simulator::access& access : log) {
    const std::uintptr_t first = access.address - reinterpret_cast<std::uintptr_t>(buffer.data());
    if (first > seen.size() || access.bytes > seen.size() - first) {
      return verb + " " + std::to_string(access.bytes) + " bytes at " +
             std::to_string(static_cast<std::intptr_t>(first)) + ", outside the buffer";
    }
    std::fill_n(seen.begin() + static_cast<std::ptrdiff_t>(first), access.bytes, 1);
  }
  if (seen == expected) return "";
  const auto differs = std::mismatch(seen.begin(), seen.end(), expected.begin()).first;
  return (*differs != 0 ? verb : "never " + verb) + " byte " +
         std::to_string(differs - seen.begin());
}

class pack_check {
 public:
  pack_check(const pack_case& call, isa level)
      : call_(call),
        level_(level),
        packer_(call.desc_to_create(), {level}),
        touched_(footprint_of(call.desc, call.window.value_or(matrix_window{}))),
        expected_(transform::required_bytes(call.desc), stale) {
    reference::pack(call.desc, source_data(transform::source_bytes(call.desc)).data(),
                    expected_.data());
    if (!call.window) return;
    expected_.resize(touched_.written.size());
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      if (touched_.written[i] == 0) expected_[i] = stale;
    }
  }

  std::string run() const {
    if (packer_.selected_isa() != level_) return "ran as " + to_string(packer_.selected_isa());
    const std::size_t src_bytes = packer_.source_bytes(call_.args(nullptr, nullptr));
    const std::size_t dst_bytes = packer_.required_bytes(call_.args(nullptr, nullptr));
    if (src_bytes != touched_.read.size()) return "source_bytes is " + std::to_string(src_bytes);
    if (dst_bytes != touched_.written.size() || dst_bytes != expected_.size()) {
      return "required_bytes is " + std::to_string(dst_bytes);
    }

    for (const against guard : {against::first_page, against::last_page}) {
      std::string fault =
          run_on(sources().place(src_bytes, guard), results().place(dst_bytes, guard));
      if (!fault.empty()) return fault;
    }
    if (call_.misalignment_bytes == 0) return "";
    return run_on(sources().all().subspan(call_.misalignment_bytes, src_bytes),
                  results().all().subspan(call_.misalignment_bytes, dst_bytes));
  }

 private:
  static const guarded_arena& sources() {
    static const guarded_arena arena(arena_bytes);
    return arena;
  }
  static const guarded_arena& results() {
    static const guarded_arena arena(arena_bytes);
    return arena;
  }

  static bytes with_margins(bytes dst) {
    const bytes all = results().all();
    const auto first = static_cast<std::size_t>(dst.data() - all.data());
    const std::size_t begin = first - std::min(first, margin_bytes);
    return all.subspan(begin, std::min(all.size(), first + dst.size() + margin_bytes) - begin);
  }

  void execute(bytes src, bytes dst) const {
    if (call_.deferred == 0 && !call_.window) {
      packer_.execute(src.data(), src.size(), dst.data(), dst.size());
    } else {
      packer_.execute(call_.args(src.data(), dst.data()), src.size(), dst.size());
    }
  }

  std::string run_on(bytes src, bytes dst) const {
    std::copy_n(source_data(src.size()).begin(), src.size(), src.begin());
    const bytes watched = with_margins(dst);
    std::fill(watched.begin(), watched.end(), stale);

    const auto seen = run_on_machine(level_, [&] { execute(src, dst); });
    if (seen && level_ != isa::reference) {
      for (const std::string& fault :
           {seen->fault, compare_log(seen->reads, src, touched_.read, "read"),
            compare_log(seen->writes, dst, touched_.written, "wrote")}) {
        if (!fault.empty()) return fault;
      }
    }

    if (!std::equal(dst.begin(), dst.end(), expected_.begin())) {
      const auto differs = std::mismatch(dst.begin(), dst.end(), expected_.begin());
      return "byte " + std::to_string(differs.first - dst.begin()) + " is " +
             std::to_string(*differs.first) + ", not " + std::to_string(*differs.second);
    }
    const auto is_stale = [](std::uint8_t byte) { return byte == stale; };
    if (!std::all_of(watched.data(), dst.data(), is_stale) ||
        !std::all_of(dst.data() + dst.size(), watched.data() + watched.size(), is_stale)) {
      return "a byte beside the destination changed";
    }
    return "";
  }

  const pack_case& call_;
  isa level_;
  transform packer_;
  footprint touched_;
  std::vector<std::uint8_t> expected_;
};

}  // namespace

std::string first_fault(const pack_case& call, isa level) {
  const std::string fault = pack_check(call, level).run();
  if (fault.empty()) return "";
  std::ostringstream report;
  report << fault << "\n  on " << level << ": " << call;
  return report.str();
}

}  // namespace tilepack::test
