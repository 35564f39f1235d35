#include "src/gemm/self_check.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

#include <tilepack/text.hpp>

#include "src/core/elements.hpp"
#include "src/core/refuse.hpp"
#include "src/gemm/driver.hpp"
#include "src/gemm/reference.hpp"

namespace tilepack::multiplying {
namespace {

// Whole iterations, single steps and a partial group for every type, and more than one segment.
constexpr dim probe_k = 171;

// A product on made-up data, whose sums are exact in any order.
class probe {
 public:
  probe(const runnable_product& product, const gemm_shape& shape)
      : product_(product), valid_(product.valid), shape_(measure(valid_, shape)) {
    const gemm_sizes sizes = sizes_of(valid_, shape_, select(valid_, shape_, args_));
    const epilogue_steps& steps = valid_.steps;
    args_.a = made_up_a(sizes.a_bytes);
    args_.b = made_up_b(sizes.b_bytes);
    args_.scratch = buffers_.emplace_back(product.plan.scratch.total_bytes).data();
    // Small enough to leave most results unsaturated.
    const float unit = steps.has_integer_accumulators() || valid_.b_scales() ? 0x1p-12F : 0x1p-3F;
    const auto integers = [&](std::size_t bytes, int least, int most) {
      return static_cast<const std::int32_t*>(numbers(bytes, data_type::s32, least, most));
    };
    const auto floats = [&](std::size_t bytes, float factor) {
      return static_cast<const float*>(numbers(bytes, data_type::f32, 1, 7, factor));
    };
    output_operands& given = args_.output;
    given = {steps.a_zero_point ? 3 : 0,
             integers(sizes.column_sums_bytes, -99, 99),
             integers(sizes.b_zero_points_bytes, -9, 9),
             numbers(sizes.bias_bytes, steps.bias_type, -9, 9),
             integers(sizes.multipliers_bytes, 1 << 29, 1 << 30),
             integers(sizes.shifts_bytes, 9, 12),
             floats(sizes.scales_bytes, unit),
             is_byte_integer(steps.c_type) ? 5 : 0};
    if (steps.clamp) given.clamp_min = -(given.clamp_max = 100);
    given.row_scales = floats(sizes.row_scales_bytes, 0.25F);
    given.row_zero_points = integers(sizes.row_zero_points_bytes, -9, 9);
    given.second = numbers(sizes.second_bytes, steps.second_type, -3, 3);
    numbers(sizes.c_bytes, steps.c_type, -7, 7);
    old_c_ = expected_ = buffers_.back();
    args_.c = expected_.data();
    reference::multiply_range(valid_, shape_, select(valid_, shape_, args_), args_);
  }

  // `run(shape, part, args)` multiplies the first rows and columns.
  template <class Run>
  void compare(dim rows, dim columns, Run run) {
    std::vector<std::byte> actual = old_c_;
    std::vector<std::byte> wanted = old_c_;
    const dim size = element_bytes(valid_.steps.c_type);
    for (dim first = 0, row = 0; row < rows; ++row, first += shape_.ldc * size) {
      std::copy_n(expected_.begin() + first, columns * size, wanted.begin() + first);
    }
    args_.c = actual.data();
    args_.range = {0, rows, 0, columns};
    run(shape_, select(valid_, shape_, args_), args_);
    if (actual == wanted) return;
    refuse(status::wrong_kernel, "the ", tilepack::to_string(product_.plan.level).c_str(),
           " kernels for ", row_of(valid_.a_type).name, " times ", row_of(valid_.b_type()).name,
           " differ from the reference at m=", rows, " n=", columns, " k=", shape_.b.k,
           "; lower options.max_isa, and please report this");
  }

 private:
  static std::uint32_t code_of(const data_type_row& type, float number) {
    if (type.is_integer())
      return static_cast<std::uint32_t>(static_cast<std::int32_t>(number)) & type.mask();
    if (type.code == encoding::power_of_two) return std::bit_cast<std::uint32_t>(number) >> 23;
    return reference::encode(type, number);
  }

  static void put(void* buffer, dim index, data_type type, float number) {
    reference::store_code(buffer, index, row_of(type).bits, nibble_order::low_first,
                          code_of(row_of(type), number));
  }

  float between(int least, int most) {
    return static_cast<float>(std::uniform_int_distribution(least, most)(random_));
  }

  void* numbers(std::size_t bytes, data_type type, int least, int most, float factor = 1) {
    if (bytes == 0) return nullptr;
    void* buffer = buffers_.emplace_back(bytes).data();
    for (dim i = 0; i < 8 * static_cast<dim>(bytes) / row_of(type).bits; ++i)
      put(buffer, i, type, between(least, most) * factor);
    return buffer;
  }

  void* elements(std::size_t bytes, data_type type) {
    return row_of(type).is_integer() ? numbers(bytes, type, -128, 127)
                                     : numbers(bytes, type, -4, 4);
  }

  // A group that reaches 127 is quantized as it is.
  const void* made_up_a(std::size_t bytes) {
    void* a = elements(bytes, valid_.a_type);
    for (dim row = 0; valid_.quantizes_a && row < shape_.m; ++row) {
      for (dim k = 0; k < shape_.b.k; k += scale_rows_multiple)
        put(a, row * shape_.lda + k, valid_.a_type, 127);
    }
    return a;
  }

  const void* made_up_b(std::size_t bytes) {
    auto* packed = static_cast<std::byte*>(elements(bytes, valid_.b_type()));
    const geometry& b = shape_.b;
    for (dim n = 0; valid_.b_scales() && n < b.n; ++n) {
      for (dim group = 0; group < b.scale_groups(); ++group) {
        put(packed + b.scale_offset_bytes(group, n), 0, b.scale_type, between(1, 2));
        if (!b.has_zero_points) continue;
        const data_type_row& type = row_of(valid_.b_type());
        put(packed + b.zero_point_offset_bytes(group, n), 0, data_type::s8,
            between(static_cast<int>(type.least()), static_cast<int>(type.most())));
      }
    }
    return packed;
  }

  const runnable_product& product_;
  const valid_product& valid_;
  product shape_;
  std::minstd_rand random_;
  std::deque<std::vector<std::byte>> buffers_;
  gemm_args args_;
  std::vector<std::byte> old_c_;
  std::vector<std::byte> expected_;
};

// The same kernels, for any dense shape.
runnable_product with_open_shape(runnable_product open) {
  valid_product& valid = open.valid;
  transform_desc b = valid.b.desc;
  b.k = b.n = at_run_time;
  b.src.ld = automatic;
  const kernel_plan& kernel = open.plan.routes.back().kernel;
  const dim width = kernel.fixed.panel_width == at_run_time ? std::gcd(b.dst.panel_width, dim{256})
                                                            : kernel.fixed.panel_width;
  b.dst = {.type = b.dst.type,
           .panel_width = width == 0 || valid.b_is_plain ? automatic : width,
           .scales = b.dst.scales};
  valid.b = packing::validate(b);
  valid.m = at_run_time;
  valid.lda = valid.ldc = automatic;
  plan_blocks(valid, cpu::host(), open.plan);
  return open;
}

void check_routes(const runnable_product& open) {
  for (std::size_t index = 0; index < open.plan.routes.size(); ++index) {
    const kernel_plan& kernel = open.plan.routes[index].kernel;
    const bool uses_tiles = kernel.method == dot_method::tiles;
    // Narrow tiles are up to twice as high.
    const dim rows = kernel.is_one_tile_high || uses_tiles ? kernel.mr : 2 * kernel.mr;
    const dim columns = kernel.nr() + std::min<dim>(kernel.nr(), 64);
    probe data(open, {rows, columns, probe_k});
    for (dim m = rows; m > 0; m -= uses_tiles ? 8 : 1) {
      // A whole tile, and then each remainder: of vectors, and without masks of pieces.
      for (dim n = columns; n > kernel.nr();
           n -= kernel.has_masks() || n - kernel.nr() > 8 ? kernel.lanes() - 1 : 3) {
        data.compare(m, n, [&](const auto&... call) { run_route(open, index, call...); });
      }
      data.compare(m, 1, [&](const auto&... call) { run_route(open, index, call...); });
    }
  }
}

}  // namespace

void check_product_kernels(const prepared_product& prepared) {
  const reference::ieee_arithmetic modes;
  if (!prepared.kernels->is_verified) check_routes(with_open_shape(prepared));
  prepared.kernels->is_verified = true;
  if (!prepared.plan.whole) return;
  probe(prepared, {}).compare(prepared.valid.m, prepared.valid.b.desc.n, [&](const auto&... call) {
    run_product(prepared, call...);
  });
}

}  // namespace tilepack::multiplying
