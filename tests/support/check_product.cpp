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

class product_check {
 public:
  product_check(const product_case& call, isa ceiling, against guard)
      : call_(call), desc_(call.desc), ceiling_(ceiling), guard_(guard), random_(call.data_seed) {}

  std::string run() {
    args_.range = call_.range;
    args_.batch_size = call_.batch_size;
    const multiplication product = create_with_shape(call_, {ceiling_}, args_.shape);
    if (product.selected_isa() != expected_isa(desc_.a_type, ceiling_)) {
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

  const void* place_b(std::size_t size) {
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
    operands.bias = desc_.output.bias == bias_type::f32
                        ? static_cast<const void*>(place_values(sizes.bias_bytes, fraction))
                        : place_values(sizes.bias_bytes, up_to(5000));

    // Results stay within about 128 of the zero point, since saturated ones would prove nothing.
    const bool scales = sizes.scales_bytes + sizes.shifts_bytes != 0;
    const float largest = scales ? largest_sum() : 1;
    const int shift = std::ilogb(largest) - 6;
    operands.multipliers = place_values(sizes.multipliers_bytes, up_to(0x7FFFFFFF));
    operands.shifts = place_values(sizes.shifts_bytes, [&] { return shift + up_to(1)(); });
    operands.scales = place_values(sizes.scales_bytes, [&] { return fraction() * 128 / largest; });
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
