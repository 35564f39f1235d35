// A layout with scales holds the same weights however they get there, and however they are read.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "tests/property/for_all_cases.hpp"
#include "tests/support/scaled_case.hpp"

namespace tilepack::test {
namespace {

// An `n_by_k` matrix of f32 that f16 and bf16 hold too, and a random layout with scales for it.
struct random_weights {
  random_weights()
      : random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()))),
        desc(any_scaled_case(random, scaled_job::finding, 100).desc),
        values(static_cast<std::size_t>(desc.k * desc.n)) {
    desc = {desc.k, desc.n, {data_type::f32, source_order::n_by_k}, desc.dst};
    RC_LOG() << desc;
    for (float& value : values) {
      const auto steps = static_cast<float>(random.between(-255, 255));
      value = std::ldexp(steps, static_cast<int>(random.between(-12, -8)));
    }
  }

  case_source random;
  transform_desc desc;
  std::vector<float> values;
};

class scale_property : public each_isa {
 protected:
  template <class Property>
  static void for_all_weights(Property property) {
    for_all_cases(
        [&] {
          random_weights weights;
          property(weights);
        },
        is_simulated() ? 240 : 1200);
  }

  static std::vector<char> written_by(const transform_desc& desc, const void* src) {
    std::vector<char> dst(transform::required_bytes(desc), 0x5A);
    run([&] { make(desc).execute(src, dst.data()); });
    return dst;
  }

  static std::vector<char> real_values(const transform_desc& desc, const void* src) {
    return written_by(inverse(desc), written_by(desc, src).data());
  }
};

TILEPACK_SUITE_OVER(AnyScales, scale_property, packing_isas());

TEST_P(AnyScales, TheTypeAndOrderOfTheSourceChangeNoByte) {
  for_all_weights([](random_weights& weights) {
    using enum data_type;
    transform_desc other = weights.desc;
    other.src = {weights.random.one_of({f32, f16, bf16}),
                 weights.random.one_of({source_order::k_by_n, source_order::n_by_k})};
    // Without groups, one panel is a plain `k_by_n` matrix, and panels of one column are `n_by_k`.
    transform_desc converting = weights.desc;
    converting.dst = {other.src.type, 1, other.src.order == source_order::k_by_n ? other.n : 1};
    RC_ASSERT(written_by(other, written_by(converting, weights.values.data()).data()) ==
              written_by(weights.desc, weights.values.data()));
  });
}

TEST_P(AnyScales, WindowsInAnyOrderEqualTheWhole) {
  for_all_weights([](random_weights& weights) {
    const transform_desc& desc = weights.desc;
    const dim rows = desc.dst.scales.value_or(group_scales{}).k;
    const dim k = rows == automatic ? 0 : weights.random.between(0, desc.k / rows) * rows;
    const dim n = weights.random.between(0, desc.n);
    std::vector<matrix_window> windows{
        {0, k, 0, n}, {0, k, n, desc.n}, {k, desc.k, 0, n}, {k, desc.k, n, desc.n}};
    const transform packer = make(desc);
    std::vector<char> packed(packer.required_bytes(), 0x5A);
    while (!windows.empty()) {
      const auto next = windows.begin() + weights.random.between(0, std::ssize(windows) - 1);
      run([&] {
        packer.execute({.src = weights.values.data(), .dst = packed.data(), .window = *next});
      });
      windows.erase(next);
    }
    RC_ASSERT(packed == written_by(desc, weights.values.data()));
  });
}

TEST_P(AnyScales, TheRealValuesDoNotDependOnThePanels) {
  for_all_weights([](const random_weights& weights) {
    transform_desc dense = weights.desc;
    dense.dst = {.type = dense.dst.type, .scales = dense.dst.scales};
    RC_ASSERT(real_values(weights.desc, weights.values.data()) ==
              real_values(dense, weights.values.data()));
  });
}

TEST_P(AnyScales, ALookUpEqualsThatColumnOfAllTheRealValues) {
  for_all_weights([](random_weights& weights) {
    const transform_desc& desc = weights.desc;
    const std::vector<char> all = real_values(desc, weights.values.data());
    const dim row_bytes = desc.k * dim{sizeof(float)};
    std::vector<dim> columns(static_cast<std::size_t>(weights.random.between(1, 9)));
    std::vector<char> expected;
    for (dim& column : columns) {
      column = weights.random.between(0, desc.n - 1);
      std::copy_n(all.begin() + column * row_bytes, row_bytes, std::back_inserter(expected));
    }
    transform_desc looking{desc.k, std::ssize(columns), desc.src, resolve(desc)};
    looking.kind = transform_kind::look_up;
    looking.gather = index_type::s64;
    const std::vector<char> packed = written_by(desc, weights.values.data());
    std::vector<char> found(expected.size());
    run([&] {
      make(looking).execute({.src = packed.data(), .dst = found.data(), .indices = columns.data()});
    });
    RC_ASSERT(found == expected);
  });
}

}  // namespace
}  // namespace tilepack::test
