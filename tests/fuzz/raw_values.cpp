#include "tests/fuzz/raw_values.hpp"

#include <cstdint>
#include <limits>

namespace tilepack::fuzz {
namespace {

using test::case_source;

std::uint64_t take_bytes(std::string_view& input, std::uint64_t choices) {
  std::uint64_t taken = 0;
  for (int shift = 0; shift < 64 && ((choices - 1) >> shift) != 0 && !input.empty(); shift += 8) {
    taken |= std::uint64_t{static_cast<unsigned char>(input.front())} << shift;
    input.remove_prefix(1);
  }
  return taken;
}

// Unsigned, so that a step from either end of the range wraps.
dim near(std::uint64_t value, case_source& source) {
  return static_cast<dim>(value + static_cast<std::uint64_t>(source.between(-4, 4)));
}

}  // namespace

case_source choices_from(std::string_view& input) {
  return case_source([&input](std::uint64_t choices) { return take_bytes(input, choices); });
}

dim raw_value(dim present, case_source& source) {
  constexpr dim largest = std::numeric_limits<dim>::max();
  switch (source.between(0, 5)) {
    case 0:
      return source.one_of({automatic, at_run_time});
    case 1:
      return source.between(-4, 251);
    case 2:
      return near(static_cast<std::uint64_t>(present), source);
    case 3:
      return near(std::uint64_t{1} << source.between(0, 63), source);
    case 4:
      return near(static_cast<std::uint64_t>(largest / source.between(1, 256)), source);
    default:
      return near(static_cast<std::uint64_t>(source.between(0, largest - 1)), source);
  }
}

}  // namespace tilepack::fuzz
