// A vector as an array of numbers, for instructions that treat each element alike.
#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include "tests/simulator/instructions/vector_operands.hpp"

namespace tilepack::simulator {

template <typename Element>
using elements = std::array<Element, sizeof(vector_value) / sizeof(Element)>;

template <typename Element>
elements<Element> elements_of(const vector_value& value) {
  return std::bit_cast<elements<Element>>(value);
}

template <typename Element>
elements<Element> read_elements(machine& m, const instruction& i, std::size_t position) {
  const operand& from = i.operands[position];
  if (from.kind == operand_kind::vector) {
    return elements_of<Element>(m.registers.vectors[from.number]);
  }
  return elements_of<Element>(read_enabled(m, i, from, sizeof(Element)));
}

// Each element of the first operand becomes `function` of that element of every source.
template <typename Function, typename... Sources>
void write_each(machine& m, const instruction& i, Function function, const Sources&... sources) {
  using element = decltype(function(sources[0]...));
  elements<element> result{};
  const std::size_t count = i.operands[0].bytes / sizeof(element);
  for (std::size_t n = 0; n < count; ++n) result[n] = function(sources[n]...);
  write_vector(m, i, std::bit_cast<vector_value>(result));
}

// The semantics of an instruction whose sources are the operands at `Positions`.
template <typename Element, auto Function, std::size_t... Positions>
void each(machine& m, const instruction& i) {
  const auto inlined = [](auto... values) { return Function(values...); };
  write_each(m, i, inlined, read_elements<Element>(m, i, Positions)...);
}

}  // namespace tilepack::simulator
