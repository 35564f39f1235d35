// A program with an Xbyak of its own, whose classes have other members than the library's.
#define XBYAK_DISABLE_AVX512
#define XBYAK_DONT_USE_MMAP_ALLOCATOR
#include <xbyak/xbyak.h>

#include <exception>
#include <iostream>

#include "tests/guest/workload.hpp"

namespace {

// Returns 1 + 2 + ... + `last`.
struct sum_up_to : Xbyak::CodeGenerator {
  explicit sum_up_to(unsigned last) {
    Xbyak::Label next;
    xor_(eax, eax);
    mov(ecx, last);
    L(next);
    add(eax, ecx);
    dec(ecx);
    jnz(next);
    ret();
    ready();
  }

  int operator()() const { return getCode<int (*)()>()(); }
};

}  // namespace

int main() try {
  const sum_up_to earlier(10);
  tilepack::test::run_workload(48);
  const sum_up_to later(100);
  std::cout << earlier() << ' ' << later() << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
