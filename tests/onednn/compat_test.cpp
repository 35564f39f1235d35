// dnnl_compat::transform, beside the class that it stands in for.
#include <algorithm>
#include <limits>
#include <type_traits>

#include "tests/onednn/drop_in.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/guarded_arena.hpp"

namespace tilepack::test {
namespace {

using dnnl::ukernel::pack_type;
using dnnl_compat::padding;
using dt = dnnl::memory::data_type;

// The same code must compile and behave with either name.
template <class Transform>
class EitherClass : public testing::Test {
 protected:
  static Transform make() {
    return Transform(2, 2, pack_type::no_trans, 2, 16, dt::bf16, dt::bf16, /*allow_empty=*/true);
  }

  std::vector<std::uint16_t> in = std::vector<std::uint16_t>(4096);
  std::vector<std::uint16_t> out = in;
};

using both_classes = testing::Types<dnnl::ukernel::transform, dnnl_compat::transform>;
TYPED_TEST_SUITE(EitherClass, both_classes, );

TYPED_TEST(EitherClass, PacksThroughACopyMadeBeforeGenerate) {
  TypeParam pack(2, 2, pack_type::no_trans, 2, 16, dt::bf16, dt::bf16);
  TypeParam copy;
  copy = pack;
  pack.generate();
  pack.generate();
  std::copy_n(std::vector<std::uint16_t>{1, 2, 3, 4}.begin(), 4, this->in.begin());
  copy.execute(this->in.data(), this->out.data());
  this->out.resize(4);
  EXPECT_EQ(this->out, (std::vector<std::uint16_t>{1, 3, 2, 4}));
}

TYPED_TEST(EitherClass, IsEmptyByDefault) {
  static_assert(!std::is_convertible_v<TypeParam, bool>);
  TypeParam pack;
  EXPECT_FALSE(pack);
  EXPECT_THROW(pack.generate(), dnnl::error);
  EXPECT_THROW(pack.execute(this->in.data(), this->out.data()), dnnl::error);
  pack = this->make();
  EXPECT_TRUE(pack);
}

TYPED_TEST(EitherClass, EqualsItsCopiesAlone) {
  const TypeParam pack = this->make();
  EXPECT_TRUE(pack == TypeParam(pack));
  EXPECT_TRUE(pack != this->make());
  EXPECT_TRUE(TypeParam() == TypeParam());
}

TYPED_TEST(EitherClass, RefusesNullPointers) {
  TypeParam pack = this->make();
  pack.generate();
  EXPECT_THROW(pack.execute(nullptr, this->out.data()), dnnl::error);
  EXPECT_THROW(pack.execute(this->in.data(), nullptr), dnnl::error);
}

struct bad_call {
  dim k = 4, n = 4;
  pack_type order = pack_type::no_trans;
  dim in_ld = 4, out_ld = 16;
  dt in = dt::bf16, out = dt::bf16;
};

void expect_refusal(const bad_call& c, dnnl_status_t status, const std::string& start) {
  const auto make = [&](bool allow_empty) {
    return dnnl_compat::transform(c.k, c.n, c.order, c.in_ld, c.out_ld, c.in, c.out, allow_empty);
  };
  EXPECT_FALSE(make(true)) << start;
  try {
    make(false);
    ADD_FAILURE() << "accepted: " << start;
  } catch (const dnnl::error& thrown) {
    EXPECT_EQ(thrown.status, status) << thrown.what();
    EXPECT_EQ(std::string(thrown.what()).substr(0, start.size()), start);
  }
}

TEST(DropInErrors, AreOneDnnsAndNameTheArgument) {
  expect_refusal({.k = at_run_time}, dnnl_invalid_arguments, "K is -2");
  expect_refusal({.n = -1}, dnnl_invalid_arguments, "N is -1");
  expect_refusal({.order = pack_type::pack32}, dnnl_invalid_arguments, "in_pack_type is");
  expect_refusal({.in_ld = automatic}, dnnl_invalid_arguments, "in_ld is -1");
  expect_refusal({.in_ld = 3}, dnnl_invalid_arguments, "src.ld is 3");
  expect_refusal({.out_ld = 0}, dnnl_invalid_arguments, "out_ld is 0");
  expect_refusal({.in = dt::undef}, dnnl_invalid_arguments, "in_dt is");
  expect_refusal({.out = dt::s4}, dnnl_unimplemented, "out_dt is");
  expect_refusal({.in = dt::s32}, dnnl_unimplemented, "dst.type is bf16");
  expect_refusal({.k = std::numeric_limits<dim>::max()}, dnnl_invalid_arguments, "");
}

TEST(DropInErrors, KeepAMessageWhenSliced) {
  dnnl::error kept(dnnl_success, "");
  try {
    dnnl_compat::transform(4, 4, pack_type::undef, 4, 16, dt::f32, dt::f32).generate();
  } catch (const dnnl::error& thrown) {
    kept = thrown;
  }
  EXPECT_STREQ(kept.what(), "could not create a tilepack transform");
}

TEST(DropInSizes, FollowThePadding) {
  const transform_desc desc = panel_desc(data_type::bf16, source_order::k_by_n, 3, 5, 16);
  EXPECT_EQ(drop_in(desc, padding::untouched).source_bytes(), 30U);
  EXPECT_EQ(drop_in(desc, padding::untouched).required_bytes(), 84U);
  EXPECT_EQ(drop_in(desc, padding::untouched).padded_bytes(), 128U);
  EXPECT_EQ(drop_in(desc, padding::untouched).panel_stride_bytes(), 1024U);
  EXPECT_EQ(drop_in(desc, padding::zero_columns).required_bytes(), 128U);
  EXPECT_EQ(drop_in(desc, padding::zero_blocks).required_bytes(), 1024U);
}

TEST(DropInSizes, AreZeroForAnEmptyMatrix) {
  using dnnl_compat::transform;
  EXPECT_EQ(transform(0, 4, pack_type::no_trans, 4, 16, dt::s8, dt::s8).required_bytes(), 0U);
  EXPECT_EQ(transform(4, 0, pack_type::no_trans, 0, 16, dt::s8, dt::s8).required_bytes(), 0U);
}

// docs/presets.md shows these lines.
TEST(DropInPanels, AreAStrideApartAndEndInZerosIfAsked) {
  using dnnl_compat::transform;
  const dim k = 4;
  const dim n = 17;
  const dim in_ld = n;
  const dim out_ld = 16;
  const std::size_t panel = 1;
  const dt u8 = dt::u8;

  const auto zeros = tilepack::dnnl_compat::padding::zero_columns;
  transform pack(k, n, pack_type::no_trans, in_ld, out_ld, u8, u8, zeros);

  std::vector<std::uint8_t> packed(pack.padded_bytes(), 9);
  pack.execute(std::vector<std::uint8_t>(k * n, 1).data(), packed.data());

  const std::uint8_t* b = packed.data() + panel * pack.panel_stride_bytes();

  EXPECT_EQ(std::vector(b, b + 8), (std::vector<std::uint8_t>{1, 1, 1, 1, 0, 0, 0, 0}));
}

class DropIn : public each_isa {
 protected:
  // Into exactly required_bytes() of poison, before a guard page.
  byte_vector pack(const transform_desc& desc, padding fill, const byte_vector& src) const {
    const dnnl_compat::transform packer = drop_in(desc, fill, GetParam());
    EXPECT_EQ(packer.packer().selected_isa(), GetParam());
    const auto dst = arena_.place(packer.required_bytes(), against::last_page);
    std::fill(dst.begin(), dst.end(), poison);
    packer.execute(src.data(), dst.data());
    return {dst.begin(), dst.end()};
  }

 private:
  guarded_arena arena_{std::size_t{1} << 20};
};

INSTANTIATE_TEST_SUITE_P(, DropIn, testing::ValuesIn(packing_isas()),
                         testing::PrintToStringParamName());

TEST_P(DropIn, ZeroColumnsGivesTheRowsOfOneDnnsTransform) {
  for (const data_type type : onednn_types) {
    for (const dim width : onednn_widths) {
      const transform_desc desc = panel_desc(type, source_order::k_by_n, 67, width - 3, width, 2);
      const byte_vector src = any_bits(desc);
      byte_vector theirs = onednn_transform(desc, src);
      theirs.resize(transform::padded_bytes(desc));
      EXPECT_EQ(pack(desc, padding::zero_columns, src), theirs) << desc;
    }
  }
}

TEST_P(DropIn, ZeroBlocksGivesWhatReorderGives) {
  for (const data_type type : {data_type::f32, data_type::bf16, data_type::s8}) {
    for (const source_order order : both_orders) {
      const transform_desc desc = panel_desc(type, order, 67, 131, 48);
      const byte_vector src = normal_numbers(desc);
      EXPECT_EQ(pack(desc, padding::zero_blocks, src), onednn_reorder(desc, src)) << desc;
    }
  }
}

TEST_P(DropIn, TakesAnyWidthAndLeavesThePaddingAlone) {
  std::vector<data_type> types{data_type::s32, data_type::f8_e8m0};
  types.insert(types.end(), std::begin(onednn_types), std::end(onednn_types));
  for (const data_type type : types) {
    for (const source_order order : both_orders) {
      for (const dim width : {1, 7, 16, 100}) {
        const transform_desc desc = panel_desc(type, order, 5, 37, width, 1);
        transform_desc spelled_out = desc;
        spelled_out.dst.panel_stride = 16 * resolve(desc).k_group * width;
        const byte_vector src = any_bits(desc);
        byte_vector expected(transform::required_bytes(spelled_out), poison);
        reference::pack(spelled_out, src.data(), expected.data());
        EXPECT_EQ(pack(desc, padding::untouched, src), expected) << desc;
      }
    }
  }
}

}  // namespace
}  // namespace tilepack::test
