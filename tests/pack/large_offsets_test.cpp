// Offsets past 2^31 and 2^32 bytes in every packing kernel, from small matrices with huge strides
// and from windows at the far end of huge matrices.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "src/pack/call.hpp"
#include "src/pack/plan/planner.hpp"
#include "tests/support/check_sparse.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/large_offsets.hpp"

namespace tilepack::test {
namespace {

using enum data_type;

// With the first two, only several strides together pass 31 and 32 bits. As f32, the first is also
// short enough for the prepared call.
constexpr std::array far_strides_bytes{two_to(26) - 64, two_to(27) + 64, two_to(31) + 64,
                                       two_to(32) + 64};

constexpr std::array moving_forms{
    "src.type=s8",
    "src.type=bf16",
    "src.type=f32",
    "src.type=u8 dst.k_group=1",
    "src.type=bf16 dst.k_group=8",
    "src.type=f32 dst.k_group=2",
    "src.type=s4",
    "src.type=u4 dst.k_group=1 dst.nibbles=high_first",
    "src.type=s4 dst.k_group=2",
};
constexpr std::array staged_forms{
    "src.type=s8 dst.k_align=32 dst.tail=zero_filled",
    "src.type=bf16 dst.tail=narrowed",
    "src.type=bf16 dst.column_interleave=2",
    "src.type=f32 dst.type=bf16",
    "src.type=f8_e4m3 dst.type=f16",
    "src.type=s4 dst.type=s8",
    "src.type=s8 column_sums=true",
    "src.type=u8 column_sums=true sums_at=after_each_panel",
    "src.type=s8 column_sums=true sums_at=before_data dst.tail=zero_filled",
    "src.type=f32 dst.type=s8 scales.k=1 scales.n=1",
    "src.type=f32 dst.type=u8 scales.k=1 zero_points.type=s32 zero_points.n=1",
    "src.type=bf16 dst.type=s4 scales.type=bf16 scales.k=8 scales.n=1",
    "src.type=u4 dst.type=bf16 scales.type=f16 scales.k=8 scales.n=1 zero_points.type=u4 "
    "zero_points.k=8 zero_points.n=1",
    "src.type=f4_e2m1 dst.type=bf16 scales.type=f8_e8m0 scales.k=16 scales.n=1 "
    "scales.transposed=true",
    "src.type=s8 dst.type=f32 scales.k=4 scales.n=8 zero_points.type=s8 zero_points.k=1 "
    "zero_points.n=1 zero_points.transposed=true",
    "src.type=f32 dst.type=bf16 dst.k_group=2 kind=convert_packed",
    "src.type=s4 dst.type=s8 kind=convert_packed",
    "src.type=f32 dst.type=s8 kind=convert_packed scales.k=8 scales.n=1 column_sums=true",
};
constexpr std::array gathering_forms{
    "src.type=bf16 gather=s32",
    "src.type=s8 gather=s64",
    "src.type=f32 gather=s64 kind=unpack",
    "src.type=s4 gather=s32 kind=unpack",
    "src.type=f32 dst.type=s8 gather=s32 scales.k=2 scales.n=2",
    "src.type=u4 dst.type=bf16 gather=s64 scales.k=1 scales.n=1 zero_points.type=u4 "
    "zero_points.k=1 zero_points.n=1",
};

// The forms in both orders, with panels of 16 columns.
template <class Forms>
std::vector<transform_desc> descs_of(const Forms& forms, dim k, dim n) {
  std::vector<transform_desc> descs;
  for (const auto& form : forms) {
    transform_desc desc = parse_transform_desc("k=0 n=0 dst.panel_width=16 " + std::string(form));
    desc.k = k;
    desc.n = n;
    for (const source_order order : both_orders) {
      desc.src.order = order;
      descs.push_back(desc);
    }
  }
  return descs;
}

std::vector<transform_desc> every_form(dim k, dim n) {
  std::vector<transform_desc> descs = descs_of(moving_forms, k, n);
  for (transform_desc desc : descs_of(moving_forms, k, n)) {
    desc.kind = transform_kind::unpack;
    descs.push_back(desc);
  }
  for (const auto& more : {descs_of(staged_forms, k, n), descs_of(gathering_forms, k, n)}) {
    descs.insert(descs.end(), more.begin(), more.end());
  }
  return descs;
}

enum class axis { src_ld, dst_ld, panel_stride, k_block_stride, scales_ld, zero_points_ld };

std::vector<axis> axes_of(const transform_desc& desc) {
  std::vector<axis> axes{axis::dst_ld, axis::panel_stride};
  if (desc.kind != transform_kind::convert_packed) axes.push_back(axis::src_ld);
  if (desc.dst.sums_at != sums_place::after_each_panel) axes.push_back(axis::k_block_stride);
  if (desc.scales) axes.push_back(axis::scales_ld);
  if (desc.zero_points) axes.push_back(axis::zero_points_ld);
  return axes;
}

// One stride at a time, since any that is large keeps the planner from specialising on the others.
// 4-bit rows that are only read start in mid-byte.
transform_desc stretched(transform_desc desc, axis along, dim bytes) {
  const auto elements = [&](data_type type) { return bytes * 8 / element_bits(type); };
  const auto read_stride = [&](data_type type) {
    return elements(type) + (element_bits(type) == 4 ? 1 : 0);
  };
  packed_layout& dst = desc.dst;
  const bool unpacks = desc.kind == transform_kind::unpack;
  if (along == axis::src_ld) {
    desc.src.ld = unpacks ? elements(desc.src.type) : read_stride(desc.src.type);
  }
  if (along == axis::dst_ld) dst.ld = elements(dst.type) / k_group_of(dst);
  if (along == axis::panel_stride) dst.panel_stride = elements(dst.type);
  if (along == axis::k_block_stride) {
    dst.k_block = std::max<dim>(dst.k_align, 16);
    dst.k_block_stride = elements(dst.type);
  }
  if (along == axis::scales_ld && desc.scales) desc.scales->ld = read_stride(desc.scales->type);
  if (along == axis::zero_points_ld && desc.zero_points) {
    desc.zero_points->ld = read_stride(desc.zero_points->type);
  }
  return desc;
}

pack_case case_of(const transform_desc& desc, unsigned deferred = 0) {
  pack_case call{desc, deferred};
  if (desc.kind == transform_kind::convert_packed) call.deferred &= ~unsigned{defer_src_ld};
  if (desc.gather != index_type::none) call.source_rows = 40;
  return call;
}

packing::routing routes_of(const transform_desc& desc, isa level) {
  const isa target = std::max(level, isa::avx2);
  return packing::routing_for(cpu::host(),
                              packing::general_kernel_for(packing::validate(desc), target));
}

bool is_specialised(const transform_desc& desc, isa level) {
  const packing::valid_desc valid = packing::validate(desc);
  return packing::plan_specialised(valid, packing::whole_call(valid),
                                   packing::general_kernel_for(valid, level),
                                   routes_of(desc, level))
      .has_value();
}

TILEPACK_EACH_ISA(LargeOffsets);

TEST_P(LargeOffsets, ComeFromEveryStride) {
  sampler sample(GetParam());
  for (const transform_desc& dense : every_form(38, 38)) {
    for (const axis along : axes_of(dense)) {
      for (const dim bytes : far_strides_bytes) {
        for (const unsigned deferred : {0U, unsigned{defer_all}}) {
          if (!sample.takes()) continue;
          const pack_case call = case_of(stretched(dense, along, bytes), deferred);
          ASSERT_EQ(check_sparse(call, GetParam()).fault, "");
        }
      }
    }
  }
}

// Its first and last rows are parts of groups.
TEST_P(LargeOffsets, ComeFromAWindowBetweenFarRows) {
  sampler sample(GetParam());
  for (const transform_desc& dense : every_form(38, 38)) {
    const bool writes_nibbles = element_bits(dense.dst.type) == 4;
    for (const axis along : axes_of(dense)) {
      if (!sample.takes()) continue;
      pack_case call = case_of(stretched(dense, along, two_to(32) + 64));
      call.window = writes_nibbles ? matrix_window{18, 34, 18, 38} : matrix_window{17, 35, 17, 38};
      ASSERT_EQ(check_sparse(call, GetParam()).fault, "");
    }
  }
}

// The row or column itself needs more than 32 bits, and so do its sum, index and scale.
TEST_P(LargeOffsets, ComeFromTheEndOfAHugeMatrix) {
  sampler sample(GetParam());
  for (const dim extent : {two_to(31) + 22, two_to(32) + 22}) {
    for (const bool is_tall : {true, false}) {
      for (const transform_desc& desc : is_tall ? every_form(extent, 18) : every_form(10, extent)) {
        if (!sample.takes()) continue;
        pack_case call = case_of(desc, extent > two_to(32) ? unsigned{defer_all} : 0);
        call.window =
            is_tall ? matrix_window{.k_begin = extent - 40} : matrix_window{.n_begin = extent - 40};
        ASSERT_EQ(check_sparse(call, GetParam()).fault, "");
      }
    }
  }
}

TEST_P(LargeOffsets, ComeFromGatheredIndices) {
  for (const transform_desc& desc : descs_of(gathering_forms, 18, 18)) {
    for (const unsigned deferred : {0U, unsigned{defer_all}}) {
      pack_case call = case_of(desc, deferred);
      call.source_rows = desc.gather == index_type::s32 ? two_to(31) - 1 : two_to(32) + 1000;
      ASSERT_EQ(check_sparse(call, GetParam()).fault, "");

      // Few rows, at a stride that a specialised kernel holds as a constant.
      call.desc = stretched(desc, axis::src_ld, two_to(24));
      call.source_rows = 1000;
      ASSERT_EQ(check_sparse(call, GetParam()).fault, "");
    }
  }
}

// Kernels divide the index to find a shared scale. A group's last row is the first to go wrong.
TEST_P(LargeOffsets, ComeFromTheSharedScalesOfGatheredRows) {
  const std::array forms{"src.type=s8 dst.type=f32 scales.k=1"};
  for (transform_desc desc : descs_of(forms, 4, 4)) {
    for (const index_type type : {index_type::s32, index_type::s64}) {
      const dim most_rows = type == index_type::s32 ? two_to(31) : two_to(40);
      for (const dim shared :
           {dim{7}, dim{48}, two_to(20) - 1, two_to(31) + 1, two_to(33), two_to(40) - 1}) {
        desc.gather = type;
        desc.scales = block_values{f32, shared, shared};
        desc.zero_points = block_values{s8, shared, shared};
        for (const dim past_group : {0, 1}) {
          pack_case call = case_of(desc, past_group == 0 ? 0 : unsigned{defer_all});
          call.source_rows =
              shared < most_rows ? (most_rows - 1) / shared * shared + past_group : most_rows;
          ASSERT_EQ(check_sparse(call, GetParam()).fault, "");
        }
      }
    }
  }
}

// A window that is large for this machine's caches, in a matrix that is large enough to stream.
pack_case large_window(transform_desc desc, axis along, dim stride_bytes, isa level) {
  constexpr dim rows = 64;
  const packing::routing routes = routes_of(desc, level);
  const dim columns = round_up(routes.blocked_from / rows + 128, 64);
  desc.k = rows;
  desc.n = std::max(columns, round_up(routes.streamed_from / rows + 1, 64));
  desc.dst.panel_width = 64;
  // Real caches make for so many columns that the address space only allows a shorter stride.
  const bool by_columns = along == axis::panel_stride ||
                          (along == axis::src_ld && desc.src.order == source_order::n_by_k);
  if (by_columns && !is_simulated()) {
    const dim steps = along == axis::panel_stride ? columns / 64 : columns;
    stride_bytes = round_up(two_to(33) / steps, 64) + stride_bytes % 64;
  }
  desc = stretched(desc, along, stride_bytes);
  if (along == axis::dst_ld) desc.dst.panel_stride = 64 * k_group_of(desc.dst);
  pack_case call = case_of(desc);
  call.window = {.n_end = columns};
  return call;
}

TEST_P(LargeOffsets, TakeTheBlockedAndStreamedRoutes) {
  constexpr std::array forms{"src.type=s8", "src.type=bf16", "src.type=f32",
                             "src.type=f32 dst.type=bf16", "src.type=s4 dst.type=s8"};
  sampler sample(GetParam());
  for (const transform_desc& desc : descs_of(forms, 1, 1)) {
    for (const axis along : {axis::src_ld, axis::dst_ld, axis::panel_stride}) {
      // Only whole cache lines are streamed.
      for (const dim past_line_bytes : {0, 4}) {
        if (!is_simulated() && !sample.takes()) continue;
        pack_case call = large_window(desc, along, two_to(32) + 64 + past_line_bytes, GetParam());
        // Only 4-bit rows that start on bytes are blocked.
        if (along == axis::src_ld && past_line_bytes == 0) call.desc.src.ld &= ~dim{1};
        const sparse_verdict verdict = check_sparse(call, GetParam());
        ASSERT_EQ(verdict.fault, "");
        if (!is_simulated() || desc.src.type != desc.dst.type) continue;
        EXPECT_EQ(verdict.streaming_stores > 0, past_line_bytes == 0 || along == axis::src_ld)
            << call;
      }
    }
  }
}

// The last stride that is specialised and the first that is not, in bytes. One that is never taken
// has no edge, and gives a huge stride twice.
std::pair<dim, dim> specialising_edge(const transform_desc& dense, axis along, isa level) {
  constexpr dim step_bytes = 64;
  dim above = two_to(32);
  dim below = is_specialised(stretched(dense, along, above), level) ? above : two_to(13);
  while (above - below > step_bytes) {
    const dim middle = round_up((below + above) / 2, step_bytes);
    (is_specialised(stretched(dense, along, middle), level) ? below : above) = middle;
  }
  return {below, above};
}

// A specialised kernel has its offsets as 32-bit displacements. With two rows or panels, a single
// stride takes nearly all of the span that the planner allows it.
TEST_P(LargeOffsets, AreRightOnBothSidesOfTheLargestSpecialisedSpan) {
  if (GetParam() == isa::reference) GTEST_SKIP() << "the reference specialises nothing";
  sampler sample(GetParam());
  int edges = 0;
  for (const auto& [k, n] : {std::pair<dim, dim>{2, 32}, {32, 2}, {18, 34}}) {
    for (const transform_desc& dense : every_form(k, n)) {
      for (const axis along : axes_of(dense)) {
        if (!sample.takes()) continue;
        const auto with = [&](dim bytes) { return stretched(dense, along, bytes); };
        if (!is_specialised(with(two_to(13)), GetParam())) continue;
        const auto [below, above] = specialising_edge(dense, along, GetParam());
        edges += static_cast<int>(below != above);
        ASSERT_EQ(check_sparse(case_of(with(below)), GetParam()).fault, "");
        ASSERT_EQ(check_sparse(case_of(with(above)), GetParam()).fault, "");
      }
    }
  }
  EXPECT_GT(edges, 0);
}

}  // namespace
}  // namespace tilepack::test
