#include "tests/simulator/observe.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "tests/simulator/enter.hpp"
#include "tests/simulator/interpreter.hpp"

namespace tilepack::simulator {
namespace {

// Makes itself this thread's observer for as long as it lives.
class observer {
 public:
  explicit observer(isa allowed) : allowed_(allowed), outer_(std::exchange(current, this)) {}
  observer(const observer&) = delete;
  observer& operator=(const observer&) = delete;
  ~observer() { current = outer_; }

  void run(const kernel& code, const argument_registers& arguments) {
    ++seen_.kernel_calls;
    std::string fault = interpret(code, arguments, allowed_, &seen_);
    if (seen_.fault.empty()) seen_.fault = std::move(fault);
  }

  observation& seen() { return seen_; }

  static inline thread_local observer* current = nullptr;

 private:
  isa allowed_;
  observer* outer_;
  observation seen_;
};

[[noreturn]] void abort_with(const std::string& fault) {
  std::fprintf(stderr, "tilepack simulator: %s\n", fault.c_str());
  std::abort();
}

}  // namespace

observation observe(isa allowed, const std::function<void()>& calls) {
  observer watching(allowed);
  calls();
  return std::move(watching.seen());
}

observation* current_observation() {
  return observer::current != nullptr ? &observer::current->seen() : nullptr;
}

void enter(std::uint64_t rdi, std::uint64_t rsi, std::uint64_t rdx, std::uint64_t rcx,
           std::uint64_t r8, std::uint64_t r9, const kernel* code) noexcept {
  if (code == nullptr) abort_with("a kernel was called after it was freed");
  const argument_registers arguments{rdi, rsi, rdx, rcx, r8, r9};
  if (observer::current != nullptr) {
    observer::current->run(*code, arguments);
    return;
  }
  const std::string fault = interpret(*code, arguments, isa::best, nullptr);
  if (!fault.empty()) abort_with(fault);
}

}  // namespace tilepack::simulator
