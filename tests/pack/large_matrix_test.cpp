// The routes and offsets that only large matrices reach.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <tilepack/text.hpp>
#include <vector>

#include "src/pack/plan/planner.hpp"
#include "src/pack/validate.hpp"
#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/guarded_arena.hpp"

namespace tilepack::test {
namespace {

constexpr std::array types{data_type::s8, data_type::bf16, data_type::f32};

// Just large enough to stream on this machine, with a tail in K and in N.
transform_desc streaming_desc(data_type type, source_order order, dim panel_width) {
  const packing::general_kernel kernel =
      packing::general_kernel_for(packing::validate(plain_desc(1, 1, type, order)), isa::avx2);
  const dim elements = packing::routing_for(cpu::host(), kernel).streamed_from;
  const dim k = is_simulated() ? 131 : 1027;
  transform_desc desc =
      plain_desc(k, (elements / k / panel_width + 2) * panel_width + 3, type, order);
  desc.dst.panel_width = panel_width;
  return desc;
}

// Packs into sparse memory, and checks each element where the formula puts it.
void check_far_apart(const transform& packer, const pack_case& call) {
  const transform_desc& desc = call.desc;
  const guarded_arena sources(transform::source_bytes(desc));
  const guarded_arena results(transform::required_bytes(desc));
  const auto src = sources.place(transform::source_bytes(desc), against::last_page);
  const auto dst = results.place(transform::required_bytes(desc), against::last_page);
  const auto each_element = [&](const auto& visit) {
    for (dim k = 0; k < desc.k; ++k) {
      for (dim n = 0; n < desc.n; ++n)
        visit(k, n, static_cast<std::uint8_t>(1 + (k * 7 + n) % 255));
    }
  };
  each_element([&](dim k, dim n, std::uint8_t value) {
    const bool by_rows = desc.src.order == source_order::k_by_n;
    src[static_cast<std::size_t>(by_rows ? k * desc.src.ld + n : n * desc.src.ld + k)] = value;
  });
  if (call.deferred == 0) {
    packer.execute(src.data(), dst.data());
  } else {
    packer.execute(call.args(src.data(), dst.data()));
  }
  each_element([&](dim k, dim n, std::uint8_t value) {
    ASSERT_EQ(dst[static_cast<std::size_t>(element_offset(desc, k, n))], value) << call;
  });
}

TILEPACK_EACH_ISA(LargeMatrix);

TEST_P(LargeMatrix, IsExactWhenItStreams) {
  // Real caches make each case millions of elements. Every fifth still meets each type and order.
  const int interval = is_simulated() ? 1 : std::min(sampling_interval(), 5);
  int index = 0;
  for (const data_type type : types) {
    for (const source_order order : both_orders) {
      for (const dim panel_width : {16, 32, 48, 80, 208}) {
        if (index++ % interval != 0) continue;
        const pack_case call{streaming_desc(type, order, panel_width), 0, std::nullopt, 16};
        ASSERT_EQ(first_fault(call, GetParam()), "");
      }
    }
  }
}

TEST_P(LargeMatrix, IsExactOnEveryRouteThatAHintOrAStrideChooses) {
  int index = 0;
  for (const data_type type : types) {
    for (const source_order order : both_orders) {
      for (const dim panel_width : {16, 32, 64}) {
        for (const dim ld_bytes : {1000, 4096}) {
          if (index++ % std::min(sampling_interval(), 5) != 0) continue;
          pack_case call{plain_desc(83, 9 * panel_width + 3, type, order), 0, std::nullopt, 16};
          if (order == source_order::n_by_k) call.desc.k = 8 * 600 / element_bits(type) + 3;
          call.desc.n = std::min<dim>(call.desc.n, 8 * ld_bytes / element_bits(type));
          call.desc.src.ld = 8 * ld_bytes / element_bits(type);
          call.desc.dst.panel_width = panel_width;
          for (const store_hint stores : {store_hint::streaming, store_hint::cached}) {
            call.stores = stores;
            ASSERT_EQ(first_fault(call, GetParam()), "");
          }
        }
      }
    }
  }
}

TEST_P(LargeMatrix, TakesTheAliasedRouteOnlyForStridesNearAMultipleOf4KiB) {
  if (GetParam() == isa::reference) GTEST_SKIP() << "the reference has no routes";
  for (const auto& [ld, is_aliased] : {std::pair{4000, false}, {4095, true}, {8192, true}}) {
    transform_desc desc =
        plain_desc(is_simulated() ? 64 : 3072, 32, data_type::s8, source_order::n_by_k);
    desc.src.ld = ld;
    desc.dst.panel_width = 16;
    EXPECT_THAT(make(desc).inspect().plan, testing::HasSubstr(is_aliased ? "aliased" : "blocked"));
  }
}

TEST_P(LargeMatrix, IsExactWhenItStreamsAtAnyAlignment) {
  int index = 0;
  for (std::size_t offset_bytes = 4; offset_bytes < 64; offset_bytes += 4) {
    for (const dim panel_width : {16, 48, 96}) {
      const data_type type = types.at(offset_bytes / 4 % types.size());
      pack_case call{plain_desc(8 * 576 / element_bits(type) + 5, 2 * panel_width + 5, type,
                                source_order::n_by_k),
                     index++ % 2 == 0 ? 0U : unsigned{defer_all}, std::nullopt, offset_bytes};
      call.desc.dst.panel_width = panel_width;
      call.stores = store_hint::streaming;
      ASSERT_EQ(first_fault(call, GetParam()), "");
    }
  }
}

TEST_P(LargeMatrix, IsExactAcrossPanelsWhoseRowsShareCacheSets) {
  for (const data_type type : types) {
    for (const dim n : {255, 256, 519}) {
      for (const unsigned deferred : {0U, unsigned{defer_all}}) {
        pack_case call{plain_desc(is_simulated() ? 135 : 263, n, type, source_order::n_by_k),
                       deferred};
        call.desc.dst.panel_width = 256;
        call.desc.column_sums = type == data_type::s8;
        call.stores = deferred == 0 ? store_hint::by_size : store_hint::cached;
        ASSERT_EQ(first_fault(call, GetParam()), "");
      }
    }
  }
}

TEST_P(LargeMatrix, IsExactWhenRowsThatShareOneCacheSetPassThroughTheStack) {
  for (const char* fields : {"src.type=s8 column_sums=true", "src.type=bf16", "src.type=s4",
                             "src.type=f32 dst.type=bf16", "src.type=u4 dst.type=f32"}) {
    for (const dim n : {16, 176, 179}) {
      for (const unsigned deferred : {0U, unsigned{defer_all}}) {
        pack_case call{parse_transform_desc(
                           fields + std::string(" k=330 n=1 src.order=n_by_k dst.panel_width=512")),
                       deferred};
        call.desc.n = n;
        call.stores = store_hint::cached;
        ASSERT_EQ(first_fault(call, GetParam()), "");
        if (deferred != 0 || n == 16 || GetParam() == isa::reference) continue;
        EXPECT_THAT(make(call.desc).inspect().plan, testing::HasSubstr("staged")) << call;
      }
    }
  }
}

// Nibbles cannot wrap, and must keep to the blocked route.
TEST_P(LargeMatrix, IsExactWhenConvertedColumnsAreAskedToStreamOffACacheLine) {
  for (const char* fields : {"src.type=f32 dst.type=bf16", "src.type=f8_e4m3 dst.type=f32",
                             "src.type=s4 dst.type=s8", "src.type=u4 dst.type=f32"}) {
    for (const dim panel_width : {16, 80}) {
      pack_case call{parse_transform_desc(fields + std::string(" k=1090 n=165 src.order=n_by_k")),
                     0, std::nullopt, 16};
      call.desc.dst.panel_width = panel_width;
      call.stores = store_hint::streaming;
      ASSERT_EQ(first_fault(call, GetParam()), "");
    }
  }
}

TEST_P(LargeMatrix, IsExactWhenATransposeIsCutAtCacheLines) {
  const dim n = is_simulated() ? 144 : 2080;
  for (const data_type type : types) {
    for (const dim panel_width : {dim{32}, automatic}) {
      for (const std::size_t offset_bytes : {4U, 16U, 60U}) {
        const dim k = 8 * 576 / element_bits(type) - 3;
        pack_case call{plain_desc(k, n, type, source_order::n_by_k), 0, std::nullopt, offset_bytes};
        call.desc.src.ld = k + 3;
        call.desc.dst.panel_width = panel_width;
        call.stores = offset_bytes == 16 ? store_hint::streaming : store_hint::cached;
        ASSERT_EQ(first_fault(call, GetParam()), "");
      }
    }
  }
}

TEST_P(LargeMatrix, IsExactWhenOneWidePanelStreamsOffACacheLine) {
  for (const data_type type : types) {
    transform_desc desc = streaming_desc(type, source_order::k_by_n, 16);
    desc.n += 141;
    desc.dst.panel_width = automatic;
    ASSERT_EQ(first_fault({desc, 0, std::nullopt, 20}, GetParam()), "");
  }
}

TEST_P(LargeMatrix, PutsInterleavedColumnsInOrder) {
  int index = 0;
  for (const char* fields : {"src.type=s8 column_sums=true", "src.type=bf16", "src.type=s4",
                             "src.type=f32 dst.type=bf16", "src.type=s8 dst.k_group=2",
                             "src.type=u4 dst.type=f32 scales.k=32 scales.n=1"}) {
    for (const source_order order : both_orders) {
      for (const auto& [width, runs] :
           {std::pair{8, 2}, {24, 3}, {32, 16}, {48, 4}, {64, 2}, {64, 32}}) {
        pack_case call{parse_transform_desc(fields + std::string(" k=166 n=200"))};
        call.desc.src.order = order;
        call.desc.dst.panel_width = width;
        call.desc.dst.column_interleave = runs;
        call.desc = make(call.desc).desc();
        call.deferred = index % 3 == 0 ? 0 : unsigned{defer_all};
        call.stores = index++ % 5 == 0 ? store_hint::streaming : store_hint::by_size;
        ASSERT_EQ(first_fault(call, GetParam()), "");
        if (GetParam() == isa::reference) continue;
        EXPECT_THAT(make(call.desc_to_create()).inspect().plan,
                    testing::HasSubstr("through the stack"))
            << call;
      }
    }
  }
}

TEST_P(LargeMatrix, PutsInterleavedGroupsOfEveryWidthInOrder) {
  for (const char* fields : {"src.type=s8 dst.k_group=1 dst.panel_width=16",
                             "src.type=u8 dst.type=s8 dst.k_group=1 dst.panel_width=256",
                             "src.type=s4 dst.k_group=2 dst.panel_width=112",
                             "src.type=bf16 dst.k_group=1 dst.panel_width=96",
                             "src.type=f8_e4m3 dst.type=bf16 dst.k_group=4 dst.panel_width=32",
                             "src.type=s8 dst.k_group=16 dst.panel_width=16",
                             "src.type=bf16 dst.k_group=2 dst.panel_width=16"}) {
    for (const source_order order : both_orders) {
      for (const auto& [runs, kind] :
           {std::pair{2, "pack"}, {8, "pack"}, {16, "pack"}, {2, "unpack"}, {8, "unpack"}}) {
        pack_case call{parse_transform_desc(fields + std::string(" k=86 n=272 kind=") + kind)};
        call.desc.src.order = order;
        call.desc.dst.column_interleave = runs;
        call.deferred = runs == 8 ? 0 : unsigned{defer_all};
        call.stores = runs == 16 ? store_hint::streaming : store_hint::by_size;
        ASSERT_EQ(first_fault(call, GetParam()), "");
        if (GetParam() == isa::reference) continue;
        EXPECT_THAT(make(call.desc_to_create()).inspect().plan,
                    testing::HasSubstr("through the stack"))
            << call;
      }
    }
  }
}

TEST_P(LargeMatrix, IsExactWhenColumnsAreStreamedThroughTheStack) {
  for (const char* fields : {"src.type=s8", "src.type=s8 column_sums=true", "src.type=f32",
                             "src.type=f32 dst.type=bf16", "src.type=f8_e4m3 dst.type=f32",
                             "src.type=bf16 dst.type=s8 scales.n=1", "src.type=f16 dst.type=s4"}) {
    for (const dim panel_width : {automatic, dim{16}, dim{96}}) {
      pack_case call{parse_transform_desc(fields + std::string(" k=330 n=208 src.order=n_by_k")), 0,
                     std::nullopt, 16};
      call.desc.dst.panel_width = panel_width;
      call.stores = store_hint::streaming;
      ASSERT_EQ(first_fault(call, GetParam()), "");
      call.misalignment_bytes = 0;
      ASSERT_EQ(first_fault(call, GetParam()), "");
    }
  }
}

TEST_P(LargeMatrix, IsExactWhenAliasedColumnsAreConvertedOrUnpacked) {
  for (const char* fields :
       {"src.type=f32 dst.type=bf16 src.ld=1024", "src.type=bf16 kind=unpack src.ld=1024",
        "src.type=s8 dst.k_group=16 src.ld=4096"}) {
    for (const dim panel_width : {dim{16}, dim{24}, automatic}) {
      pack_case call{parse_transform_desc(fields + std::string(" k=301 n=53 src.order=n_by_k"))};
      call.desc.dst.panel_width = panel_width;
      call.desc = make(call.desc).desc();
      for (const unsigned deferred : {0U, unsigned{defer_all}}) {
        call.deferred = deferred;
        ASSERT_EQ(first_fault(call, GetParam()), "");
      }
    }
  }
}

TEST_P(LargeMatrix, IsRightPast31And32Bits) {
  for (const source_order order : both_orders) {
    for (const dim stride : {dim{1} << 20, (dim{1} << 26) + 1, (dim{1} << 31) + 3}) {
      transform_desc desc = plain_desc(37, 35, data_type::u8, order);
      desc.src.ld = stride;
      desc.dst.panel_width = 16;
      desc.dst.ld = stride / 4;
      for (const unsigned deferred : {0U, unsigned{defer_all}}) {
        const pack_case call{desc, deferred};
        run([&] { check_far_apart(make(call.desc_to_create()), call); });
      }
    }
  }
}

}  // namespace
}  // namespace tilepack::test
