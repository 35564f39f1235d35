// Users store packed bytes, so these expectations never change. Each was worked out from the
// layout's formula. `old` marks an element that must keep its value.
#include <gmock/gmock.h>

#include <cstdint>
#include <vector>

#include "tests/support/elements.hpp"
#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::ElementsAreArray;
constexpr int old = -1;

// Packs a source that holds 1, 2, 3 and so on, gaps included.
template <class Element>
std::vector<int> packed(const transform_desc& desc) {
  const auto src = counting<Element>(transform::source_bytes(desc) / sizeof(Element));
  std::vector<Element> dst(transform::required_bytes(desc) / sizeof(Element), old);
  reference::pack(desc, src.data(), dst.data());
  return {dst.begin(), dst.end()};
}

TEST(Reference, PairsRowsOf16BitElements) {
  EXPECT_THAT(packed<std::int16_t>(plain_desc(4, 4)),
              ElementsAreArray({1, 5, 2, 6, 3, 7, 4, 8, 9, 13, 10, 14, 11, 15, 12, 16}));
}

TEST(Reference, TakesGroupsFromTheRowsOfATransposedSource) {
  EXPECT_THAT(packed<std::int16_t>(plain_desc(4, 3, data_type::f16, source_order::n_by_k)),
              ElementsAreArray({1, 2, 5, 6, 9, 10, 3, 4, 7, 8, 11, 12}));
}

TEST(Reference, CompletesTheLastGroupOfBytesWithZeros) {
  EXPECT_THAT(packed<std::int8_t>(plain_desc(5, 2, data_type::s8)),
              ElementsAreArray({1, 3, 5, 7, 2, 4, 6, 8, 9, 0, 0, 0, 10, 0, 0, 0}));
  EXPECT_THAT(packed<std::int8_t>(plain_desc(7, 2, data_type::u8, source_order::n_by_k)),
              ElementsAreArray({1, 2, 3, 4, 8, 9, 10, 11, 5, 6, 7, 0, 12, 13, 14, 0}));
}

TEST(Reference, SkipsTheGapsOfBothBuffers) {
  transform_desc desc = plain_desc(3, 2);
  desc.src.ld = 5;
  desc.dst.ld = 3;
  EXPECT_THAT(packed<std::int16_t>(desc), ElementsAreArray({1, 6, 2, 7, old, old, 11, 0, 12, 0}));
}

TEST(Reference, WritesZeroRowsUpToTheAlignment) {
  transform_desc desc = plain_desc(3, 1);
  desc.dst.k_align = 6;
  desc.dst.ld = 2;
  EXPECT_THAT(packed<std::int16_t>(desc), ElementsAreArray({1, 2, old, old, 3, 0, old, old, 0, 0}));
}

TEST(Reference, TreatsTheLastPanelAsItsTailSays) {
  transform_desc desc = plain_desc(2, 3, data_type::f32);
  desc.dst.panel_width = 2;
  EXPECT_THAT(packed<std::int32_t>(desc), ElementsAreArray({1, 2, 4, 5, 3, old, 6}));
  desc.dst.tail = column_tail::zero_filled;
  EXPECT_THAT(packed<std::int32_t>(desc), ElementsAreArray({1, 2, 4, 5, 3, 0, 6, 0}));
  desc.dst.tail = column_tail::narrowed;
  EXPECT_THAT(packed<std::int32_t>(desc), ElementsAreArray({1, 2, 4, 5, 3, 6}));
}

TEST(Reference, StartsEachPanelAtItsStride) {
  transform_desc desc = plain_desc(3, 3);
  desc.dst.panel_width = 2;
  desc.dst.panel_stride = 9;
  desc.dst.tail = column_tail::narrowed;
  EXPECT_THAT(packed<std::int16_t>(desc),
              ElementsAreArray({1, 4, 2, 5, 7, 0, 8, 0, old, 3, 6, 9, 0}));
}

TEST(Reference, LetsPanelsStandSideBySide) {
  transform_desc desc = plain_desc(2, 4, data_type::s32);
  desc.dst.panel_width = 2;
  desc.dst.panel_stride = 3;
  desc.dst.ld = 5;
  EXPECT_THAT(packed<std::int32_t>(desc), ElementsAreArray({1, 2, old, 3, 4, 5, 6, old, 7, 8}));
}

TEST(Reference, RefusesANullPointerUnlessTheMatrixIsEmpty) {
  std::int16_t element = 0;
  EXPECT_EQ(refusal([&] { reference::pack(plain_desc(1, 1), &element, nullptr); },
                    status::invalid_buffer),
            "dst is null, but the destination needs 4 bytes");
  EXPECT_NO_THROW(reference::pack(plain_desc(0, 1), nullptr, nullptr));
}

}  // namespace
}  // namespace tilepack::test
