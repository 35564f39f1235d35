// The fixture of the tests of the process, and tiny transforms that all differ.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <tilepack/cache.hpp>

#include "tests/process/sanitizers.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/product_case.hpp"

namespace tilepack::test {

class with_empty_cache : public testing::Test {
 protected:
  // Asks the compiler's runtime, so that a test can still make the library's first use.
  void SetUp() override {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
      GTEST_SKIP() << "this CPU lacks AVX2 or FMA, so there is no generated code to keep";
    }
  }
  void TearDown() override {
    cache::set_limit_bytes(limit_bytes_);
    cache::clear();
  }

 private:
  std::size_t limit_bytes_ = cache::statistics().limit_bytes;
};

inline dim full_or_quick(dim full, dim quick) { return sampling_interval() == 1 ? full : quick; }

// Each number up to a million has a kernel of its own.
inline transform_desc numbered_desc(dim number) {
  transform_desc desc = plain_desc(2 + number % 8, 1 + number / 8 % 32);
  desc.src.ld = desc.n + number / 256;
  return desc;
}

inline std::vector<transform> numbered_transforms(dim first, dim count) {
  std::vector<transform> made;
  made.reserve(static_cast<std::size_t>(count));
  for (dim i = 0; i < count; ++i) made.emplace_back(numbered_desc(first + i));
  return made;
}

// Made before `main` and never destroyed, so that forks and destructors can use it.
inline const std::vector<std::uint8_t>& random_source = *[] {
  auto* source = new std::vector<std::uint8_t>(128 << 10);
  std::mt19937 random(1);
  for (std::uint8_t& byte : *source) byte = static_cast<std::uint8_t>(random());
  return source;
}();

// Runs a numbered transform. Returns what is wrong with it, or nothing.
inline std::string kernel_fault(const transform& packer) {
  if (packer.selected_isa() == isa::reference) return "no kernel: " + packer.why_no_better_isa();
  std::vector<std::uint8_t> result(packer.required_bytes());
  std::vector<std::uint8_t> expected(result.size());
  packer.execute(random_source.data(), random_source.size(), result.data(), result.size());
  reference::pack(packer.desc(), random_source.data(), expected.data());
  return result == expected ? "" : "wrong bytes from " + to_string(packer.desc());
}

inline std::string kernel_fault(const std::vector<transform>& packers) {
  for (const transform& packer : packers) {
    if (std::string fault = kernel_fault(packer); !fault.empty()) return fault;
  }
  return "";
}

// Makes, checks and drops numbered transforms, one at a time.
inline std::string churn(dim first, dim count) {
  for (dim i = 0; i < count; ++i) {
    std::string fault = kernel_fault(transform(numbered_desc(first + i)));
    if (!fault.empty()) return fault;
  }
  return "";
}

// f32 needs no AMX, which the system could refuse for reasons of its own.
inline product_case small_gemm() {
  product_case call{plain_product(7, 19, 5, data_type::f32, data_type::f32)};
  call.desc.output.bias = bias_type::f32;
  return call;
}

inline product_case small_matmul() {
  product_case call = small_gemm();
  call.plain_b = source_layout{data_type::f32, source_order::n_by_k};
  return call;
}

}  // namespace tilepack::test
