#include "tests/support/check_pack.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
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

// Takes the accesses to `area` out of `log`.
std::vector<simulator::access> take_accesses(std::vector<simulator::access>& log, bytes area) {
  const auto inside = std::partition(log.begin(), log.end(), [&](const simulator::access& access) {
    return access.address - reinterpret_cast<std::uintptr_t>(area.data()) >= area.size();
  });
  std::vector<simulator::access> taken(inside, log.end());
  log.erase(inside, log.end());
  return taken;
}

// What the call leaves of `size` stale bytes. The reference sums its window as a matrix of its own.
std::vector<std::uint8_t> expected_sums(const pack_case& call, std::size_t size) {
  std::vector<std::uint8_t> expected(size, stale);
  if (size == 0) return expected;
  const transform_desc& all = call.desc;
  const matrix_window window = call.window.value_or(matrix_window{});
  const bool rows_are_lines = all.src.order == source_order::k_by_n;
  const dim dense_ld = rows_are_lines ? all.n : all.k;
  const dim ld = all.src.ld == automatic ? dense_ld : all.src.ld;
  const transform_desc part{(window.k_end == automatic ? all.k : window.k_end) - window.k_begin,
                            (window.n_end == automatic ? all.n : window.n_end) - window.n_begin,
                            {all.src.type, all.src.order, ld},
                            {all.dst.type},
                            true};
  const dim first =
      rows_are_lines ? window.k_begin * ld + window.n_begin : window.n_begin * ld + window.k_begin;
  std::vector<std::int32_t> sums(static_cast<std::size_t>(part.n));
  if (part.k != 0) {
    std::vector<std::uint8_t> packed(transform::required_bytes(part));
    reference::pack(part, source_data(transform::source_bytes(all)).data() + first, packed.data(),
                    sums.data());
  }
  constexpr auto stale_sum = static_cast<std::int32_t>(stale * 0x01010101U);
  for (std::int32_t& sum : sums) sum += window.k_begin == 0 ? 0 : stale_sum;
  std::memcpy(expected.data() + window.n_begin * 4, sums.data(), sums.size() * 4);
  return expected;
}

class pack_check {
 public:
  pack_check(const pack_case& call, isa level)
      : call_(call),
        level_(level),
        packer_(call.desc_to_create(), {level}),
        touched_(footprint_of(call.desc, call.window.value_or(matrix_window{}))),
        expected_(transform::required_bytes(call.desc), stale),
        expected_sums_(expected_sums(call, touched_.summed.size())) {
    transform_desc without_sums = call.desc;
    without_sums.column_sums = false;
    reference::pack(without_sums, source_data(transform::source_bytes(call.desc)).data(),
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
    const std::size_t sums_bytes = packer_.column_sums_bytes(call_.args(nullptr, nullptr));
    if (sums_bytes != expected_sums_.size())
      return "column_sums_bytes is " + std::to_string(sums_bytes);

    for (const against guard : {against::first_page, against::last_page}) {
      std::string fault =
          run_on(sources().place(src_bytes, guard), results().place(dst_bytes, guard),
                 totals().place(sums_bytes, guard));
      if (!fault.empty()) return fault;
    }
    if (call_.misalignment_bytes == 0) return "";
    return run_on(sources().all().subspan(call_.misalignment_bytes, src_bytes),
                  results().all().subspan(call_.misalignment_bytes, dst_bytes),
                  totals().all().subspan(call_.misalignment_bytes, sums_bytes));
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
  static const guarded_arena& totals() {
    static const guarded_arena arena(arena_bytes);
    return arena;
  }

  static bytes with_margins(bytes dst, bytes all) {
    const auto first = static_cast<std::size_t>(dst.data() - all.data());
    const std::size_t begin = first - std::min(first, margin_bytes);
    return all.subspan(begin, std::min(all.size(), first + dst.size() + margin_bytes) - begin);
  }

  void execute(bytes src, bytes dst, bytes sums) const {
    if (call_.deferred == 0 && !call_.window && !call_.desc.column_sums) {
      return packer_.execute(src.data(), src.size(), dst.data(), dst.size());
    }
    transform_args args = call_.args(src.data(), dst.data());
    args.column_sums = reinterpret_cast<std::int32_t*>(sums.data());
    packer_.execute(args, src.size(), dst.size(), sums.size());
  }

  std::string compare_logs(simulator::observation& seen, bytes src, bytes dst, bytes sums) const {
    const auto sums_read = take_accesses(seen.reads, totals().all());
    const auto sums_written = take_accesses(seen.writes, totals().all());
    // A window without rows runs no kernel.
    const byte_set summed = src.empty() ? byte_set{} : touched_.summed;
    for (const std::string& fault :
         {seen.fault, compare_log(seen.reads, src, touched_.read, "read"),
          compare_log(seen.writes, dst, touched_.written, "wrote"),
          compare_log(sums_read, sums, summed, "read the sums'"),
          compare_log(sums_written, sums, summed, "wrote the sums'")}) {
      if (!fault.empty()) return fault;
    }
    return "";
  }

  static std::string compare_bytes(bytes result, bytes watched,
                                   const std::vector<std::uint8_t>& expected,
                                   const std::string& name) {
    if (!std::equal(result.begin(), result.end(), expected.begin())) {
      const auto differs = std::mismatch(result.begin(), result.end(), expected.begin());
      return "byte " + std::to_string(differs.first - result.begin()) + " of " + name + " is " +
             std::to_string(*differs.first) + ", not " + std::to_string(*differs.second);
    }
    const auto is_stale = [](std::uint8_t byte) { return byte == stale; };
    if (!std::all_of(watched.data(), result.data(), is_stale) ||
        !std::all_of(result.data() + result.size(), watched.data() + watched.size(), is_stale)) {
      return "a byte beside " + name + " changed";
    }
    return "";
  }

  std::string run_on(bytes src, bytes dst, bytes sums) const {
    std::copy_n(source_data(src.size()).begin(), src.size(), src.begin());
    const bytes around_dst = with_margins(dst, results().all());
    const bytes around_sums = with_margins(sums, totals().all());
    std::fill(around_dst.begin(), around_dst.end(), stale);
    std::fill(around_sums.begin(), around_sums.end(), stale);

    auto seen = run_on_machine(level_, [&] { execute(src, dst, sums); });
    for (const std::string& fault :
         {seen && level_ != isa::reference ? compare_logs(*seen, src, dst, sums) : "",
          compare_bytes(dst, around_dst, expected_, "the destination"),
          compare_bytes(sums, around_sums, expected_sums_, "the sums")}) {
      if (!fault.empty()) return fault;
    }
    return "";
  }

  const pack_case& call_;
  isa level_;
  transform packer_;
  footprint touched_;
  std::vector<std::uint8_t> expected_;
  std::vector<std::uint8_t> expected_sums_;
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
