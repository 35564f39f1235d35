#include "tests/support/case_data.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <random>

#include "tests/support/elements.hpp"
#include "tests/support/float_fields.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/only_named.hpp"

namespace tilepack::test {
namespace {

using byte_list = std::vector<std::uint8_t>;

// The powers of two that moderate numbers lie between.
struct magnitudes {
  int lowest;
  int highest;
};

// No byte is zero or stale, so that a wrong or missing one always shows.
byte_list random_bytes(std::size_t size, std::size_t skipped) {
  static byte_list pool;
  static std::minstd_rand random(1);  // NOLINT(cert-msc*): tests are seeded
  while (pool.size() < skipped + size) {
    const auto next = static_cast<std::uint8_t>(random() >> 8);
    if (next != 0 && next != stale) pool.push_back(next);
  }
  return {pool.data() + skipped, pool.data() + skipped + size};
}

class number_source {
 public:
  explicit number_source(std::uint32_t seed) : random_(seed + 1), style_(seed % 3) {}

  byte_list numbers(std::size_t size, data_type type, magnitudes range) {
    byte_list bytes = random_bytes(size, random_() % 4096);
    if (style_ == only_bits || !moderate(type, range)) return bytes;
    const element_view elements(bytes.data(), type);
    for (dim i = 0; i < std::ssize(bytes) * 8 / element_bits(type); ++i) {
      const dim oddity = style_ == only_moderate ? -1 : below(32);
      if (oddity == 0) continue;
      elements.set(i, oddity == 1 ? extreme(type) : moderate(type, range).value_or(0));
    }
    return bytes;
  }

 private:
  static constexpr std::uint32_t only_bits = 0;
  static constexpr std::uint32_t only_moderate = 1;

  std::uint32_t below(std::uint32_t end) {
    return static_cast<std::uint32_t>(random_() >> 4) % end;
  }

  // Zeros, infinities, the smallest and the largest numbers, and NaNs, of either sign.
  std::uint32_t extreme(data_type type) {
    const std::uint32_t sign = 1U << (element_bits(type) - 1);
    const std::uint32_t top_exponent =
        type == data_type::f16 ? 0x7C00U : 0x7F800000U >> (32 - element_bits(type));
    const std::uint32_t choices[] = {0,       1, top_exponent - 1, top_exponent, top_exponent + 1,
                                     sign - 1};
    const std::uint32_t magnitude = choices[below(6)];
    return magnitude | below(2) * sign;
  }

  // Nothing for a type whose every value is moderate. Short fractions make ties.
  std::optional<std::uint32_t> moderate(data_type type, magnitudes range) {
    const auto span = static_cast<std::uint32_t>(range.highest - range.lowest);
    const std::uint32_t exponent = static_cast<std::uint32_t>(range.lowest) + below(span);
    if (const auto fields = float_fields_of(type); fields && element_bits(type) >= 16) {
      const std::uint32_t dropped = below(fields->fraction_bits + 1);
      const std::uint32_t fraction = below(1U << fields->fraction_bits) >> dropped << dropped;
      return fields->number(below(2), exponent, fraction);
    }
    if (type == data_type::f8_e8m0) return exponent + 127;
    if (type == data_type::s32) return below(17) - 8;
    return std::nullopt;
  }

  std::minstd_rand random_;
  std::uint32_t style_;
};

magnitudes element_range(const transform_desc& desc) {
  return element_bits(desc.dst.type) == 4 ? magnitudes{-2, 3} : magnitudes{-3, 8};
}

// Unpacking is only defined for what packing writes.
byte_list packed_numbers(transform_desc desc, std::size_t size, number_source& source) {
  desc.kind = transform_kind::pack;
  desc.gather = index_type::none;
  desc.src.ld = automatic;
  const byte_list plain =
      source.numbers(transform::source_bytes(desc), desc.src.type, element_range(desc));
  byte_list packed(transform::required_bytes(desc), stale);
  std::vector<std::int32_t> sums(static_cast<std::size_t>(desc.n));
  reference::pack(desc, only_named(desc, {plain.data(), packed.data(), {}, {}, sums.data()}));
  packed.resize(size);
  return packed;
}

// Those before the window stay out of range, since nothing may look at them.
void write_indices(byte_list& bytes, const pack_case& call) {
  const call_formula formula(call);
  const std::size_t width = call.desc.gather == index_type::s32 ? 4 : 8;
  const dim first = formula.stored_row({formula.window.k_begin, formula.window.n_begin});
  for (auto row = static_cast<std::size_t>(first); row < bytes.size() / width; ++row) {
    std::memcpy(&bytes[row * width], &formula.indices[row], width);
  }
}

}  // namespace

buffer_contents data_for(const pack_case& call, const per_buffer<footprint>& touched) {
  const transform_desc& desc = call.desc;
  buffer_contents data;
  for (const buffer which : {dst_buffer, sums_buffer, indices_buffer}) {
    data[which].assign(touched[which].bytes, stale);
  }
  const std::size_t src_bytes = touched[src_buffer].bytes;
  if (src_bytes == 0) return data;

  number_source source(call.data_seed);
  const bool narrows_back = desc.kind == transform_kind::unpack && desc.src.type != desc.dst.type;
  data[src_buffer] = narrows_back ? packed_numbers(desc, src_bytes, source)
                                  : source.numbers(src_bytes, desc.src.type, element_range(desc));
  if (desc.scales) {
    data[scales_buffer] = source.numbers(touched[scales_buffer].bytes, desc.scales->type, {-2, 3});
  }
  if (desc.zero_points) {
    data[zero_points_buffer] =
        source.numbers(touched[zero_points_buffer].bytes, desc.zero_points->type, {-1, 3});
  }
  if (desc.gather != index_type::none) write_indices(data[indices_buffer], call);
  return data;
}

}  // namespace tilepack::test
