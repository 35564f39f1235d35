#include "src/cli/measure/fastest_copy.hpp"

#include <immintrin.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>

namespace tilepack::bench {
namespace {

using byte = std::uint8_t;

constexpr std::size_t step_bytes = 4 * line_bytes;

struct avx2_line {
  [[gnu::target("avx2")]] static void store(byte* dst, const byte* src) {
    for (int i = 0; i < 2; ++i)
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(dst) + i,
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(src) + i));
  }
  [[gnu::target("avx2")]] static void stream(byte* dst, const byte* src) {
    for (int i = 0; i < 2; ++i)
      _mm256_stream_si256(reinterpret_cast<__m256i*>(dst) + i,
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(src) + i));
  }
};

struct avx512_line {
  [[gnu::target("avx512f")]] static void store(byte* dst, const byte* src) {
    _mm512_storeu_si512(dst, _mm512_loadu_si512(src));
  }
  [[gnu::target("avx512f")]] static void stream(byte* dst, const byte* src) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(dst), _mm512_loadu_si512(src));
  }
};

// The next pages go into L2, or each page's next step into L1.
enum class prefetch { next_pages, next_step };

// The hardware prefetches within a page, so several at a time keep more loads in flight.
template <class Line, prefetch Ahead>
[[gnu::always_inline]] inline void stream_pages(byte* dst, const byte* src, std::size_t pages) {
  for (std::size_t step = 0; step < page_bytes; step += step_bytes) {
    for (std::size_t at = step; at < pages * page_bytes; at += page_bytes) {
      for (std::size_t line = 0; line < step_bytes; line += line_bytes) {
        if constexpr (Ahead == prefetch::next_pages)
          __builtin_prefetch(src + at + line + pages * page_bytes, 0, 2);
        else
          __builtin_prefetch(src + at + line + step_bytes, 0, 3);
        Line::stream(dst + at + line, src + at + line);
      }
    }
  }
}

// Streams `Pages` at a time, or stores plainly if that is 0. Needs a line or more. The first and
// last lines overlap their neighbours, so that all the others are aligned in `dst`.
template <class Line, std::size_t Pages, prefetch Ahead>
[[gnu::always_inline]] inline void copy_lines(byte* dst, const byte* src, std::size_t bytes) {
  std::size_t at = -reinterpret_cast<std::uintptr_t>(dst) % line_bytes;
  if (at != 0) Line::store(dst, src);
  if constexpr (Pages > 0) {
    for (; at + Pages * page_bytes <= bytes; at += Pages * page_bytes)
      stream_pages<Line, Ahead>(dst + at, src + at, Pages);
    _mm_sfence();
  }
  for (; at + step_bytes <= bytes; at += step_bytes)
    for (std::size_t line = 0; line < step_bytes; line += line_bytes)
      Line::store(dst + at + line, src + at + line);
  for (; at + line_bytes <= bytes; at += line_bytes) Line::store(dst + at, src + at);
  if (at < bytes) Line::store(dst + bytes - line_bytes, src + bytes - line_bytes);
}

template <std::size_t Pages, prefetch Ahead = prefetch::next_pages>
[[gnu::target("avx2")]] void copy_avx2(byte* dst, const byte* src, std::size_t bytes) {
  copy_lines<avx2_line, Pages, Ahead>(dst, src, bytes);
}

template <std::size_t Pages, prefetch Ahead = prefetch::next_pages>
[[gnu::target("avx512f")]] void copy_avx512(byte* dst, const byte* src, std::size_t bytes) {
  copy_lines<avx512_line, Pages, Ahead>(dst, src, bytes);
}

void copy_by_memcpy(byte* dst, const byte* src, std::size_t bytes) { std::memcpy(dst, src, bytes); }

std::vector<copy_function> candidates(std::size_t bytes) {
  std::vector<copy_function> all{copy_by_memcpy};
  const auto add = [&](copy_function plain, std::initializer_list<copy_function> streaming) {
    if (bytes >= line_bytes) all.push_back(plain);
    if (bytes < page_bytes) return;
    for (const copy_function copy : streaming) all.push_back(copy);
  };
  if (__builtin_cpu_supports("avx2"))
    add(copy_avx2<0>,
        {copy_avx2<1>, copy_avx2<4>, copy_avx2<8>, copy_avx2<8, prefetch::next_step>});
  if (__builtin_cpu_supports("avx512f"))
    add(copy_avx512<0>,
        {copy_avx512<1>, copy_avx512<4>, copy_avx512<8>, copy_avx512<8, prefetch::next_step>});
  return all;
}

void check_copy(const packer& copy, const operands& at, std::size_t bytes) {
  std::memset(at.dst, unwritten, bytes);
  copy({&at, 1}, 1);
  if (std::memcmp(at.dst, at.dense_src, bytes) != 0)
    throw std::runtime_error("a copy of " + std::to_string(bytes) + " bytes gives wrong bytes");
}

}  // namespace

contender enter_fastest_copy(const std::string& name, const packer_turns& turns, buffers& memory,
                             const std::function<packer(copy_function)>& calling) {
  std::vector<contender> entered;
  for (const copy_function copy : candidates(turns.moved_bytes)) {
    check_copy(calling(copy), memory.first(), turns.moved_bytes);
    entered.push_back(turns.enter(name, calling(copy), memory));
  }
  // Enough to hide the clock. Each is judged by its best trial, which nothing interrupted.
  const std::size_t calls = (std::size_t{1} << 20) / (turns.moved_bytes + step_bytes) + 1;
  std::multimap<double, std::size_t> trials;
  for (int round = 0; round < 3; ++round)
    for (std::size_t i = 0; i < entered.size(); ++i) trials.emplace(entered[i].time(calls), i);
  return entered[trials.begin()->second];
}

contender enter_fastest_copy(const std::string& name, const packer_turns& turns, buffers& memory) {
  return enter_fastest_copy(name, turns, memory, [bytes = turns.moved_bytes](copy_function copy) {
    return make_packer([=](const operands& at) { copy(at.dst, at.dense_src, bytes); });
  });
}

}  // namespace tilepack::bench
