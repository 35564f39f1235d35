// No test can make a core run stale code. One can see that its page was taken from every core.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jit/memory/executable_code.hpp"
#include "tests/process/usage.hpp"

namespace tilepack::test {

// Runs each function before it writes the next, which begins in the same page unless that is full.
inline std::string serializing_fault(int count) {
  std::vector<std::uint8_t> code(3000, 0x90);                      // nop
  code.back() = 0xC3;                                              // ret
  const jit::executable_code anchor = jit::make_executable(code);  // so that its slab is reused
  for (int i = 0; i < count; ++i) {
    const jit::executable_code made = jit::make_executable(code);
    const auto* first = static_cast<const std::uint8_t*>(made.get());
    if (is_in_page_table(first) || is_in_page_table(first + code.size() - 1)) {
      return "a core may hold old bytes of function " + std::to_string(i);
    }
    reinterpret_cast<void (*)()>(const_cast<std::uint8_t*>(first))();
    if (!is_in_page_table(first)) return "the page table cannot be seen";
  }
  return "";
}

}  // namespace tilepack::test
