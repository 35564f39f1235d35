// Choices and careless field values, from a fuzzer's input.
#pragma once

#include <string_view>

#include "tests/support/random_case.hpp"

namespace tilepack::fuzz {

// Each choice consumes bytes of `input`, which must outlive it. Zeros follow the end.
test::case_source choices_from(std::string_view& input);

// A sentinel, an extreme, a neighbour of `present`, or anything.
dim raw_value(dim present, test::case_source& source);

template <class Field>
void overwrite(Field* field, test::case_source& source) {
  *field = static_cast<Field>(raw_value(static_cast<dim>(*field), source));
}

}  // namespace tilepack::fuzz
