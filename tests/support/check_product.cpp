#include "tests/support/check_product.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#include "tests/support/float_fields.hpp"
#include "tests/support/footprint.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/only_named.hpp"

namespace tilepack::test {
namespace {

using byte_span = std::span<std::uint8_t>;

constexpr std::size_t arena_bytes = 64 << 20;
constexpr std::uint8_t poison = 0xFF;

struct product_buffer {
  byte_span memory;
  byte_set usable;  // empty if all of it is
  bool is_written;

  bool holds(const simulator::access& access) const {
    const std::uintptr_t first = access.address - reinterpret_cast<std::uintptr_t>(memory.data());
    if (first > memory.size() || access.bytes > memory.size() - first) return false;
    return usable.empty() || (first + access.bytes <= usable.size() &&
                              std::memchr(&usable[first], 0, access.bytes) == nullptr);
  }
};

// The elements of a row-major matrix, or of a window of it.
byte_set elements_of(dim rows, dim columns, dim ld, data_type type,
                     const matrix_window& window = {}) {
  const data_type same_width = element_bits(type) == 8 ? data_type::u8 : type;
  return footprint_of({rows, columns, {same_width, source_order::k_by_n, ld}, {same_width}}, window)
      .read;
}

void last_task_first(void* /*pool*/, dim tasks, thread_pool::task_function task, void* context) {
  while (tasks-- > 0) task(context, tasks);
}

// The library hands a kernel its terms in the caller's array, or in one on the stack.
bool is_a_term(const simulator::access& access, const std::vector<gemm_term>& batch) {
  constexpr std::uintptr_t stack_reach_bytes = 32 << 10;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return access.bytes == sizeof(void*) &&
         (access.address - reinterpret_cast<std::uintptr_t>(batch.data()) <
              batch.size() * sizeof(gemm_term) ||
          here - access.address < stack_reach_bytes);
}

data_type type_of(bias_type bias) {
  if (bias == bias_type::s32) return data_type::s32;
  if (bias == bias_type::f32) return data_type::f32;
  return bias == bias_type::f16 ? data_type::f16 : data_type::bf16;
}

data_type second_type_of(const gemm_desc& desc) {
  const second_elements type = desc.output.second_type;
  if (type == second_elements::as_c) return desc.c_type;
  if (type == second_elements::f32) return data_type::f32;
  return type == second_elements::f16 ? data_type::f16 : data_type::bf16;
}

class product_check {
 public:
  product_check(const product_case& call, isa ceiling, against guard)
      : call_(call), desc_(call.desc), ceiling_(ceiling), guard_(guard), random_(call.data_seed) {}

  std::string run() {
    args_.range = call_.range;
    args_.batch_size = call_.batch_size;
    if (call_.workers != 0) args_.threads = {last_task_first, nullptr, call_.workers};
    if (desc_.output.second != second_matrix::none && random_() % 2 == 0)
      args_.output.second_ld = desc_.n + 3;
    const multiplication product = create_with_shape(call_, {ceiling_}, args_.shape);
    if (product.selected_isa() != expected_isa(desc_, ceiling_)) {
      return "ran as " + to_string(product.selected_isa());
    }
    const gemm_sizes sizes = product.sizes(args_);
    if (sizes.scratch_bytes > product.scratch_bytes()) return "scratch_bytes() is short";
    place_inputs(sizes);
    place_operands(sizes);
    const byte_span c = place_c(sizes);
    args_.scratch = place(sizes.scratch_bytes, {}, true).data();

    std::vector<std::uint8_t> expected(c.begin(), c.end());
    run_reference(desc_, expected.data(), call_.range);
    const auto seen = run_on_machine(ceiling_, [&] { product.execute(args_, sizes); });
    if (seen && !seen->fault.empty()) return seen->fault;
    if (seen && !all_allowed(seen->reads, false)) return "a kernel read a byte that is not its own";
    if (seen && !all_allowed(seen->writes, true))
      return "a kernel wrote a byte that is not its own";

    const auto differs = std::mismatch(c.begin(), c.end(), expected.begin());
    if (differs.first == c.end()) return "";
    return "byte " + std::to_string(differs.first - c.begin()) + " of C is " +
           std::to_string(*differs.first) + ", not " + std::to_string(*differs.second);
  }

 private:
  void run_reference(const gemm_desc& desc, void* c, const gemm_range& range) const {
    gemm_args args = args_;
    args.c = c;
    args.shape = {};
    args.range = range;
    args.output = only_named(desc, args.output);
    if (call_.plain_b) return reference::multiply(as_matmul(desc, *call_.plain_b), args);
    reference::multiply(desc, args);
  }

  byte_span place(std::size_t size, byte_set usable = {}, bool is_written = false) {
    static std::deque<guarded_arena> arenas;
    if (arenas.size() == buffers_.size()) arenas.emplace_back(arena_bytes);
    const byte_span memory = arenas[buffers_.size()].place(size, guard_);
    std::fill(memory.begin(), memory.end(), poison);
    buffers_.push_back({memory, std::move(usable), is_written});
    return memory;
  }

  void fill(byte_span memory, const byte_set& elements, data_type type) {
    const auto size = static_cast<std::size_t>(element_bits(type) / 8);
    const bool is_float = float_fields_of(type).has_value();
    for (std::size_t at = 0; at < std::min(memory.size(), elements.size()); at += size) {
      if (elements[at] == 0) continue;
      auto bits = static_cast<std::uint32_t>(random_());
      if (is_float) bits = whole_element(dim{bits % 15} - 7, type);
      std::memcpy(&memory[at], &bits, size);
    }
  }

  // Into the latest buffer.
  void put(byte_span memory, dim first_bit, int bits, std::uint32_t code) {
    for (int bit = 0; bit < bits; bit += 4) {
      const auto at = static_cast<std::size_t>((first_bit + bit) / 8);
      const int shift = static_cast<int>((first_bit + bit) % 8);
      const std::uint32_t nibble = (code >> bit & 0xF) << shift;
      memory[at] = static_cast<std::uint8_t>((memory[at] & (0xF0U >> shift)) | nibble);
      buffers_.back().usable[at] = 1;
    }
  }

  std::uint32_t random_code(data_type type) {
    return element_bits(type) == 8 && float_fields_of(type)
               ? whole_element(static_cast<dim>(random_() % 15) - 7, type)
               : static_cast<std::uint32_t>(random_());
  }

  // By the manual's formulas. Scales are small powers of two, so that sums stay exact.
  const void* place_scaled_b(std::size_t size, const group_scales& scales) {
    const byte_span memory = place(size, byte_set(size));
    if (size == 0) return memory.data();
    const packed_layout b = resolve(call_.b_desc());
    const int bits = element_bits(b.type);
    const int scale_bits = element_bits(scales.type);
    const dim group_rows = scales.k == automatic ? desc_.k : scales.k;
    for (dim n = 0; n < desc_.n; ++n) {
      const dim panel_bit = n / b.panel_width * b.panel_stride * bits;
      const dim column = n % b.panel_width;
      for (dim k = 0; k < desc_.k || k % b.k_group != 0; ++k) {
        const dim in_group = k % b.k_group;
        const std::uint32_t code = random_code(b.type);
        put(memory, panel_bit + ((k - in_group) * b.ld + column * b.k_group + in_group) * bits,
            bits, k < desc_.k ? code : poison);
        if (k % group_rows != 0 || k >= desc_.k) continue;
        const dim record_bit =
            panel_bit + b.panel_stride * bits -
            (k / group_rows + 1) * b.ld * (scale_bits + (scales.zero_points ? 8 : 0));
        const auto exponent = static_cast<std::uint32_t>(random_() % 2);
        put(memory, record_bit + column * scale_bits, scale_bits,
            scale_bits == 8 ? 127 + exponent : whole_element(exponent + 1, scales.type));
        const auto zero_point = static_cast<std::uint32_t>(random_() % (1U << bits)) -
                                (b.type == data_type::s4 ? 8 : 0);
        if (scales.zero_points)
          put(memory, record_bit + b.ld * scale_bits + column * 8, 8, zero_point);
      }
    }
    return memory.data();
  }

  // A group that reaches 127 has a scale of 1, and is quantized as it is.
  void add_peaks(byte_span a) {
    const auto size = static_cast<std::size_t>(element_bits(desc_.a_type) / 8);
    for (dim row = 0; row < desc_.m; ++row) {
      for (dim k = 0; k < desc_.k; k += 32) {
        const std::uint32_t bits = whole_element(random_() % 2 == 0 ? 127 : -127, desc_.a_type);
        const dim place = k + static_cast<dim>(random_() % 32) % (desc_.k - k);
        std::memcpy(&a[static_cast<std::size_t>(
                           row * (desc_.lda == automatic ? desc_.k : desc_.lda) + place) *
                       size],
                    &bits, size);
      }
    }
  }

  const void* place_b(std::size_t size) {
    if (desc_.b.scales) return place_scaled_b(size, *desc_.b.scales);
    const transform_desc b = call_.b_desc();
    footprint touched = footprint_of(b);
    std::vector<std::uint8_t> plain(touched.read.size(), poison);
    fill(plain, touched.read, desc_.b.type);
    const byte_span memory = place(size, std::move(call_.plain_b ? touched.read : touched.written));
    if (size != 0 && call_.plain_b) std::copy(plain.begin(), plain.end(), memory.begin());
    if (size == 0 || call_.plain_b) return memory.data();
    // A longer matrix, of which the product takes K rows: the rest of its last group is poison.
    std::vector<std::uint8_t> packed(transform::required_bytes(b), poison);
    reference::pack(b, plain.data(), packed.data());
    const auto bytes = static_cast<std::size_t>(element_bits(b.dst.type) / 8);
    const dim group = resolve(b).k_group;
    for (dim n = 0; b.k % group != 0 && n < b.n; ++n) {
      const auto last = static_cast<std::size_t>(element_offset(b, b.k - 1, n));
      std::fill_n(&packed[(last + 1) * bytes],
                  static_cast<std::size_t>(group - b.k % group) * bytes, poison);
    }
    std::copy_n(packed.begin(), size, memory.begin());
    return memory.data();
  }

  void place_inputs(const gemm_sizes& sizes) {
    const byte_set a_elements = elements_of(desc_.m, desc_.k, desc_.lda, desc_.a_type);
    for (dim i = 0; i < (call_.batch_size == automatic ? 1 : call_.batch_size); ++i) {
      const byte_span a = place(sizes.a_bytes, a_elements);
      fill(a, a_elements, desc_.a_type);
      if (desc_.quantize_a && !a.empty()) add_peaks(a);
      terms_.push_back({a.data(), place_b(sizes.b_bytes)});
    }
    if (call_.batch_size != automatic) {
      args_.batch = terms_.data();
    } else {
      args_.a = terms_[0].a;
      args_.b = terms_[0].b;
    }
  }

  template <class Make>
  auto place_values(std::size_t size, Make make) {
    using element = decltype(make());
    const byte_span memory = place(size);
    for (std::size_t at = 0; at < size; at += sizeof(element)) {
      const element value = make();
      std::memcpy(&memory[at], &value, sizeof value);
    }
    return size != 0 ? reinterpret_cast<const element*>(memory.data()) : nullptr;
  }

  const void* place_matrix(std::size_t size, dim rows, dim ld, data_type type) {
    if (size == 0) return nullptr;
    const byte_set elements = elements_of(rows, desc_.n, ld, type);
    const byte_span memory = place(size, elements);
    fill(memory, elements, type);
    return memory.data();
  }

  void place_operands(const gemm_sizes& sizes) {
    const auto up_to = [&](std::uint32_t size) {
      return [this, size] {
        return static_cast<std::int32_t>(
            static_cast<dim>(random_() % (2 * std::uint64_t{size} + 1)) - size);
      };
    };
    const auto fraction = [&] { return static_cast<float>(up_to(1000)()) / 1000; };
    output_operands& operands = args_.output;
    if (desc_.output.a_zero_point) operands.a_zero_point = up_to(128)();
    operands.column_sums = place_values(sizes.column_sums_bytes, up_to(2000));
    operands.b_zero_points = place_values(sizes.b_zero_points_bytes, up_to(128));
    operands.row_zero_points = place_values(sizes.row_zero_points_bytes, up_to(128));
    if (desc_.output.bias == bias_type::f32) {
      operands.bias = place_values(sizes.bias_bytes, fraction);
    } else if (desc_.output.bias == bias_type::s32) {
      operands.bias = place_values(sizes.bias_bytes, up_to(5000));
    } else {
      operands.bias = place_matrix(sizes.bias_bytes, 1, automatic, type_of(desc_.output.bias));
    }

    // Results stay within about 128 of the zero point, since saturated ones would prove nothing.
    const bool scales = sizes.scales_bytes + sizes.shifts_bytes != 0;
    const float largest = scales ? largest_sum() : 1;
    const int shift = std::ilogb(largest) - 6;
    operands.multipliers = place_values(sizes.multipliers_bytes, up_to(0x7FFFFFFF));
    operands.shifts = place_values(sizes.shifts_bytes, [&] { return shift + up_to(1)(); });
    operands.scales = place_values(sizes.scales_bytes, [&] { return fraction() * 128 / largest; });
    operands.row_scales = place_values(sizes.row_scales_bytes, fraction);
    operands.second = place_matrix(sizes.second_bytes, desc_.m,
                                   operands.second_ld == automatic ? desc_.ldc : operands.second_ld,
                                   second_type_of(desc_));
    if (element_bits(desc_.c_type) == 8) {
      operands.c_zero_point = up_to(20)() + (desc_.c_type == data_type::u8 ? 128 : 0);
    }
    if (!desc_.output.clamp) return;
    const int centre = operands.c_zero_point;
    operands.clamp_min = centre - 80 + fraction() * 30.0;
    operands.clamp_max = centre + 80 + fraction() * 30.0;
  }

  // Before scaling, among the first few rows.
  float largest_sum() const {
    gemm_desc unscaled = desc_;
    unscaled.m = std::min<dim>(desc_.m, 2);
    unscaled.c_type = data_type::f32;
    unscaled.ldc = automatic;
    unscaled.accumulate = false;
    unscaled.output = {desc_.output.a_zero_point, desc_.output.b_zero_points, desc_.output.bias};
    unscaled.output.row_zero_points = desc_.output.row_zero_points;
    std::vector<float> sums(static_cast<std::size_t>(unscaled.m * desc_.n));
    run_reference(unscaled, sums.data(), {});
    float largest = 1;
    for (const float sum : sums) largest = std::max(largest, std::abs(sum));
    return largest;
  }

  byte_span place_c(const gemm_sizes& sizes) {
    const gemm_range& range = call_.range;
    byte_set owned = elements_of(desc_.m, desc_.n, desc_.ldc, desc_.c_type,
                                 {range.m_begin, range.m_end, range.n_begin, range.n_end});
    owned.push_back(0);  // an empty range owns nothing
    const byte_span c = place(sizes.c_bytes, owned, true);
    if (desc_.accumulate) fill(c, owned, desc_.c_type);
    args_.c = c.data();
    return c;
  }

  bool all_allowed(const std::vector<simulator::access>& log, bool writes) const {
    return std::all_of(log.begin(), log.end(), [&](const simulator::access& access) {
      if (!writes && is_a_term(access, terms_)) return true;
      return std::any_of(buffers_.begin(), buffers_.end(), [&](const product_buffer& held) {
        return (held.is_written || !writes) && held.holds(access);
      });
    });
  }

  const product_case& call_;
  const gemm_desc& desc_;
  isa ceiling_;
  against guard_;
  std::mt19937_64 random_;
  gemm_args args_;
  std::vector<gemm_term> terms_;
  std::vector<product_buffer> buffers_;
};

}  // namespace

std::string first_fault(const product_case& call, isa ceiling) {
  for (const against guard : {against::last_page, against::first_page}) {
    const std::string fault = product_check(call, ceiling, guard).run();
    if (fault.empty()) {
      // The simulator's log has already seen both ends.
      if (is_simulated()) break;
      continue;
    }
    std::ostringstream report;
    report << fault << "\n  under " << ceiling << ": " << call;
    return report.str();
  }
  return "";
}

}  // namespace tilepack::test
