// Each limit is taken, and the next larger value is refused by name.
#include <gmock/gmock.h>

#include <functional>
#include <limits>
#include <string>

#include "src/pack/plan/planner.hpp"
#include "src/pack/prepared_call.hpp"
#include "tests/support/product_case.hpp"
#include "tests/support/random_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using enum data_type;
using limits::largest_dimension;
using limits::largest_stride;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr dim largest_bytes = limits::largest_buffer_bytes;
constexpr dim unlimited = std::numeric_limits<dim>::max();
constexpr const char* accepted = "(accepted)";
constexpr const char* dimension_rule = ", but a dimension may be at most 2^40";
constexpr const char* stride_rule = ", but a stride may be at most 2^48 elements";
constexpr const char* size_rule = ", but a buffer may span at most 2^48 bytes";

std::string verdict(const std::function<void()>& call) { return refusal(call, status::too_large); }

std::string is(const std::string& field, dim value) {
  return field + " is " + std::to_string(value);
}

transform_desc desc_of(const std::string& fields, const std::string& field, dim value) {
  return parse_transform_desc(fields + " " + field + "=" + std::to_string(value));
}

// At construction. With k, n and the strides given at run time, the call must say the same.
std::string verdict_on(const transform_desc& desc) {
  std::string message = verdict([&] { transform{desc}; });
  const pack_case call{desc, desc.kind == transform_kind::convert_packed
                                 ? defer_all & ~unsigned{defer_src_ld}
                                 : unsigned{defer_all}};
  EXPECT_EQ(verdict([&] { transform(call.desc_to_create()).padded_bytes(call.args({}, {})); }),
            message);
  return message;
}

std::string verdict_on(product_case call) {
  std::string message = verdict([&] { create(call, {}); });
  call.deferred = true;
  EXPECT_EQ(verdict([&] {
              gemm_args args;
              create_with_shape(call, {}, args.shape).sizes(args);
            }),
            message);
  return message;
}

TEST(Limits, OfATransformsDimensions) {
  for (const auto& [fields, field] : {std::pair{"n=1", "k"},
                                      {"n=0", "k"},
                                      {"k=1", "n"},
                                      {"k=0 column_sums=true", "n"},
                                      {"k=4 n=4", "dst.panel_width"},
                                      {"k=4 n=4", "dst.k_align"},
                                      {"k=4 n=4", "dst.k_block"}}) {
    const std::string all = std::string("src.type=s8 ") + fields;
    EXPECT_EQ(verdict_on(desc_of(all, field, largest_dimension)), accepted) << field;
    for (const dim value : {largest_dimension + 1, unlimited}) {
      EXPECT_EQ(verdict_on(desc_of(all, field, value)), is(field, value) + dimension_rule);
    }
  }
}

// Only two 4-bit rows can be that far apart within the largest buffer.
TEST(Limits, OfATransformsStrides) {
  for (const auto& [fields, field] :
       {std::pair{"k=2 n=2", "src.ld"},
        {"k=1 n=2 dst.k_group=1", "dst.ld"},
        {"k=2 n=4 dst.panel_width=2", "dst.panel_stride"},
        {"k=16 n=2 dst.k_block=8", "dst.k_block_stride"},
        {"k=2 n=2 dst.type=f32 zero_points.type=s4 zero_points.k=1", "zero_points.ld"}}) {
    const std::string all = std::string("src.type=s4 ") + fields;
    EXPECT_EQ(verdict_on(desc_of(all, field, largest_stride)), accepted) << field;
    for (const dim value : {largest_stride + 1, unlimited}) {
      EXPECT_EQ(verdict_on(desc_of(all, field, value)), is(field, value) + stride_rule);
    }
  }
}

TEST(Limits, OfATransformsBuffers) {
  struct full_buffer {
    const char* fields;
    const char* field;
    dim value;
    std::size_t transform_bytes::*size;
  };
  using bytes = transform_bytes;
  for (const full_buffer& full : {
           full_buffer{"k=2 n=4 src.type=f32", "src.ld", largest_bytes / 4 - 4, &bytes::src},
           {"k=3 n=4 src.type=s4", "src.ld", largest_bytes - 2, &bytes::src},
           {"k=16777216 src.type=s8", "n", 1 << 24, &bytes::src},
           {"k=16777216 src.type=s8 dst.type=f32", "n", 1 << 22, &bytes::dst},
           {"k=4 n=2 src.type=s8 dst.panel_width=1", "dst.panel_stride", largest_bytes - 4,
            &bytes::dst},
           {"k=8 n=1 src.type=s8 dst.k_block=4", "dst.k_block_stride", largest_bytes - 4,
            &bytes::dst},
           {"k=4 n=2 src.type=s8 dst.panel_width=1 column_sums=true sums_at=after_each_panel",
            "dst.panel_stride", largest_bytes / 2, &bytes::dst},
           {"k=4 n=2 src.type=s8 dst.panel_width=1 column_sums=true sums_at=before_data",
            "dst.panel_stride", largest_bytes - 12, &bytes::dst},
           {"k=4 n=2 src.type=f32 dst.type=s8 dst.panel_width=1 kind=convert_packed",
            "dst.panel_stride", largest_bytes / 4 - 4, &bytes::src},
           {"k=2 n=4 src.type=f32 dst.type=s8 scales.k=1", "scales.ld", largest_bytes / 4 - 1,
            &bytes::scales},
       }) {
    SCOPED_TRACE(full.fields);
    const transform_desc desc = desc_of(full.fields, full.field, full.value);
    ASSERT_EQ(verdict_on(desc), accepted);
    EXPECT_EQ(transform(desc).buffer_bytes().*full.size, limits::largest_buffer_bytes);
    EXPECT_THAT(verdict_on(desc_of(full.fields, full.field, full.value + 1)),
                AllOf(HasSubstr(std::to_string(full.value + 1)), EndsWith(size_rule)));
  }
}

TEST(Limits, CountAPackedMatrixWithItsLastRowWhole) {
  const transform_desc desc = desc_of("k=1 n=1 src.type=s8", "dst.ld", largest_bytes / 4);
  EXPECT_EQ(transform::padded_bytes(desc), limits::largest_buffer_bytes);
  EXPECT_THAT(verdict_on(desc_of("k=1 n=1 src.type=s8", "dst.ld", desc.dst.ld + 1)),
              EndsWith(is("dst.ld", desc.dst.ld + 1) + size_rule));
}

TEST(Limits, NameTheFieldsOfAProductThatWraps) {
  EXPECT_EQ(verdict_on(plain_desc(dim{1} << 32, dim{1} << 32)),
            std::string("k is 4294967296, n is 4294967296 and src.ld is 4294967296") + size_rule);
}

TEST(Limits, SpareStridesThatAreNeverTaken) {
  for (const auto& [fields, field] :
       {std::pair{"k=1 n=4", "src.ld"},
        {"k=4 n=1 src.order=n_by_k", "src.ld"},
        {"k=4 n=4", "dst.panel_stride"},
        {"k=4 n=4 dst.k_block=4", "dst.panel_stride"},
        {"k=4 n=4 dst.k_block=4", "dst.k_block_stride"},
        {"k=4 n=3 dst.panel_width=4 dst.tail=narrowed column_sums=true sums_at=after_each_panel",
         "dst.panel_stride"},
        {"k=4 n=4 dst.type=f32 scales.n=1", "scales.ld"},
        {"k=0 n=4", "src.ld"},
        {"k=4 n=0", "dst.ld"},
        {"k=0 n=9 dst.panel_width=2 dst.k_block=4", "dst.panel_stride"}}) {
    EXPECT_EQ(verdict_on(desc_of(std::string("src.type=s8 ") + fields, field, unlimited)), accepted)
        << fields << " " << field;
  }
  product_case one_row{plain_product(1, 4, 4, u8, s8)};
  one_row.desc.lda = one_row.desc.ldc = one_row.desc.b.panel_stride = unlimited;
  EXPECT_EQ(verdict_on(one_row), accepted);
}

TEST(Limits, OfGatheredRows) {
  const auto with = [](dim ld, dim source_rows) {
    return verdict([&] {
      transform(desc_of("k=4 n=512 src.type=s8 gather=s64 src.order=n_by_k", "src.ld", ld))
          .buffer_bytes({.source_rows = source_rows});
    });
  };
  EXPECT_EQ(with(4, largest_dimension), accepted);
  EXPECT_EQ(with(4, largest_dimension + 1),
            is("source_rows", largest_dimension + 1) + dimension_rule);
  EXPECT_EQ(with(largest_bytes / 2 - 2, 3), accepted);
  EXPECT_THAT(with(largest_bytes / 2 - 1, 3),
              AllOf(StartsWith("source_rows is 3"), EndsWith(size_rule)));
}

TEST(Limits, OfAProductsDimensions) {
  for (const bool is_matmul : {false, true}) {
    for (const auto& [field, member] :
         {std::pair{"m", &gemm_desc::m}, {"n", &gemm_desc::n}, {"k", &gemm_desc::k}}) {
      for (const dim others : {0, 1}) {
        product_case call{plain_product(others, others, others, u8, s8)};
        if (is_matmul) call.plain_b = {s8};
        call.desc.*member = largest_dimension;
        EXPECT_EQ(verdict_on(call), accepted);
        ++(call.desc.*member);
        EXPECT_EQ(verdict_on(call), is(field, largest_dimension + 1) + dimension_rule);
      }
    }
  }
  product_case wide{plain_product(1, 1, 1, u8, s8)};
  wide.desc.b.panel_width = largest_dimension + 1;
  EXPECT_EQ(verdict_on(wide), is("b.panel_width", largest_dimension + 1) + dimension_rule);

  const gemm product(plain_product(1, 1, 1, u8, s8));
  EXPECT_EQ(verdict([&] { product.sizes({.batch_size = largest_dimension}); }), accepted);
  EXPECT_EQ(verdict([&] { product.sizes({.batch_size = largest_dimension + 1}); }),
            is("batch_size", largest_dimension + 1) + dimension_rule);
}

TEST(Limits, OfAProductsStridesAndBuffers) {
  const auto expect_limit = [](const char* field, dim largest,
                               const std::function<void(product_case&, dim)>& set) {
    const auto with = [&](dim value) {
      product_case call{plain_product(2, 32, 2, f32, f32)};
      set(call, value);
      return verdict_on(call);
    };
    EXPECT_EQ(with(largest), accepted) << field;
    EXPECT_THAT(with(largest + 1), EndsWith(is(field, largest + 1) + size_rule));
    EXPECT_EQ(with(largest_stride + 1), is(field, largest_stride + 1) + stride_rule);
  };
  constexpr dim floats = largest_bytes / 4;
  expect_limit("lda", floats - 2, [](product_case& call, dim ld) { call.desc.lda = ld; });
  expect_limit("ldc", floats - 32, [](product_case& call, dim ld) { call.desc.ldc = ld; });
  expect_limit("b.ld", floats / 2, [](product_case& call, dim ld) { call.desc.b.ld = ld; });
  expect_limit("b.ld", floats - 32, [](product_case& call, dim ld) {
    call.plain_b = {f32, source_order::k_by_n, ld};
  });
  expect_limit("b.panel_stride", floats - 32, [](product_case& call, dim stride) {
    call.desc.b = {.type = f32, .panel_width = 16, .panel_stride = stride};
  });
}

// Whatever it takes goes past no other rule, even if no window is too large for it.
TEST(Limits, HoldForEveryCallThatIsQueuedAsPrepared) {
  case_source random(1);
  const auto near_a_power = [&](int most_bits) {
    return (dim{1} << random.between(0, most_bits)) + random.between(-2, 1);
  };
  int taken = 0;
  for (int i = 0; i < 2000; ++i) {
    transform_desc desc = plain_desc(at_run_time, at_run_time, random.one_of({f32, s8}),
                                     random.one_of({source_order::k_by_n, source_order::n_by_k}));
    desc.src.ld = desc.dst.ld = desc.dst.panel_stride = at_run_time;
    desc.dst.panel_width = random.one_of<dim>({automatic, 1, 16});
    desc.dst.tail =
        random.one_of({column_tail::untouched, column_tail::zero_filled, column_tail::narrowed});
    const packing::valid_desc valid = packing::validate(desc);
    const packing::kernel_key key = packing::key_of(valid, isa::avx2);
    const packing::routing routes;
    ASSERT_TRUE(packing::prepared_call::serves(valid, routes));
    const packing::prepared_call prepared(valid, key, routes);
    for (int j = 0; j < 50; ++j) {
      const auto stride = [&] { return random.one_in(2) ? automatic : near_a_power(28); };
      transform_args args{
          .shape = {near_a_power(22), near_a_power(22), stride(), stride(), stride()}};
      if (args.shape.k < 1 || args.shape.n < 1) continue;
      if (random.one_in(2))
        (random.one_in(2) ? args.window.k_begin = args.shape.k - 1
                          : args.window.n_begin = args.shape.n - 1);
      args.plain_is_window = random.one_in(2);
      packing::kernel_call call;  // NOLINT(*-member-init): only written
      if (!prepared.queue(args, args.window, call.queue.data())) continue;
      ++taken;
      ASSERT_NO_THROW(packing::measure_args(valid, args)) << desc << ", draw " << i << '.' << j;
    }
  }
  EXPECT_GT(taken, 5000);
}

}  // namespace
}  // namespace tilepack::test
