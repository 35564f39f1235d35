// Uses the library as any program would, and prints what it sees. Tests start it with the
// environment or the emulated CPU that they need.
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <filesystem>
#include <functional>
#include <iostream>
#include <iterator>
#include <locale>
#include <string>

#include <tilepack/tilepack.hpp>

#include "tests/guest/workload.hpp"

namespace tilepack::test {
namespace {

const transform_desc packing{4, 4, {data_type::bf16}, {data_type::bf16}};
const gemm_desc packed_product{4, 4, 4, data_type::bf16, {data_type::bf16}, data_type::bf16};
const matmul_desc plain_product{4, 4, 4, data_type::f32, {data_type::f32}, data_type::f32};

template <class Object, class Desc>
void print_level(const Desc& desc, const options& opts) {
  try {
    const Object made(desc, opts);
    std::cout << made.selected_isa() << ": " << made.why_no_better_isa() << '\n';
  } catch (const error& refusal) {
    std::cout << "status " << static_cast<int>(refusal.status()) << ": " << refusal.what() << '\n';
  }
}

void print_levels(const options& opts) {
  print_level<transform>(packing, opts);
  print_level<gemm>(packed_product, opts);
  print_level<matmul>(plain_product, opts);
}

// The counts go to standard error, to keep their place among the library's lines.
void make_kernels_twice() {
  // An earlier process with this number may have left one.
  std::filesystem::remove("/tmp/perf-" + std::to_string(getpid()) + ".map");
  const options opts{isa::avx2};
  for (int pass = 0; pass < 2; ++pass) {
    const transform packer(packing, opts);
    const transform verified(packing, {isa::avx2, true});
    const gemm packed(packed_product, opts);
    const matmul plain(plain_product, opts);
    std::cerr << "kernels made: " << cache::statistics().kernels_made << '\n';
  }
  const kernel_info kernel = transform(packing, opts).inspect();
  std::cout << kernel.code.size() << " bytes at " << kernel.address << '\n'
            << "cache entries: " << cache::statistics().entries << '\n';
}

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread
void print_process() {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  std::cout << "threads: " << std::distance(begin(threads), end(threads)) << '\n';
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0) continue;  // one of the C library's own
    if (action.sa_handler != SIG_DFL) std::cout << "handled: " << number << '\n';
    if (sigismember(&blocked, number) == 1) std::cout << "blocked: " << number << '\n';
  }
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (stack.ss_flags != SS_DISABLE) std::cout << "a signal stack\n";
  std::cout << "locales: " << std::setlocale(LC_ALL, nullptr) << ' ' << std::locale().name()
            << '\n';
  for (char** variable = environ; *variable != nullptr; ++variable) std::cout << *variable << '\n';
}
// NOLINTEND(concurrency-mt-unsafe)

int run_job(const std::string& job, const std::string& value) {
  if (job == "levels" || job == "strict-levels") {
    print_levels({.max_isa = parse_isa(value), .allow_fallback = job == "levels"});
  } else if (job == "kernels") {
    make_kernels_twice();
  } else if (job == "work") {
    const int reuses = run_workload(std::stoi(value));
    std::cout << reuses << " kernels replaced others\n";
  } else if (job == "process") {
    run_workload(std::stoi(value));
    print_process();
  } else {
    std::cerr << "usage: levels CEILING | strict-levels CEILING | kernels | work ROUNDS | "
                 "process ROUNDS\n";
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace tilepack::test

int main(int count, char** words) try {
  return tilepack::test::run_job(count > 1 ? words[1] : "", count > 2 ? words[2] : "");
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
