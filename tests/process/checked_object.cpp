#include "tests/process/checked_object.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <vector>

#include "tests/support/buffers.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/float_fields.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/only_named.hpp"

namespace tilepack::test {
namespace {

using bytes = std::vector<std::uint8_t>;

std::variant<transform, multiplication> object_for(const job& asked, const options& opts) {
  if (const auto* call = std::get_if<pack_case>(&asked)) {
    return transform(call->desc_to_create(), opts);
  }
  return create(std::get<product_case>(asked), opts);
}

template <class Case>
std::string difference(const bytes& result, const bytes& expected, const char* name,
                       const Case& call) {
  if (result == expected) return "";
  const auto differs = std::mismatch(result.begin(), result.end(), expected.begin());
  std::ostringstream report;
  report << "byte " << differs.first - result.begin() << " of " << name << " is "
         << int{*differs.first} << ", not " << int{*differs.second} << ": " << call;
  return report.str();
}

bytes random_bytes(std::minstd_rand& random, std::size_t size) {
  bytes made(size);
  for (std::uint8_t& byte : made) byte = static_cast<std::uint8_t>(random() >> 8);
  return made;
}

// Unpacking is only defined for what packing writes.
bytes packed_bytes(std::minstd_rand& random, transform_desc desc) {
  desc.kind = transform_kind::pack;
  desc.gather = index_type::none;
  desc.src.ld = automatic;
  const bytes plain = random_bytes(random, transform::source_bytes(desc));
  bytes packed(transform::required_bytes(desc));
  std::vector<std::int32_t> sums(static_cast<std::size_t>(desc.n));
  reference::pack(desc, only_named(desc, {plain.data(), packed.data(), {}, {}, sums.data()}));
  return packed;
}

// Unlike `data_for` it has no static state, so any thread and any destructor can call it.
buffer_contents random_buffers(const pack_case& call, const transform_bytes& sizes) {
  std::minstd_rand random(call.data_seed + 1);
  buffer_contents data;
  for (const buffer_row& row : all_buffers) data[row.which] = random_bytes(random, sizes.*row.size);
  const transform_desc& desc = call.desc;
  if (sizes.src != 0 && desc.kind == transform_kind::unpack && desc.src.type != desc.dst.type) {
    data[src_buffer] = packed_bytes(random, desc);
  }
  if (sizes.indices == 0) return data;
  const call_formula formula(call);
  const std::size_t width = desc.gather == index_type::s32 ? 4 : 8;
  for (std::size_t row = 0; row < sizes.indices / width; ++row) {
    std::memcpy(&data[indices_buffer][row * width], &formula.indices.at(row), width);
  }
  return data;
}

std::string fault_of(const transform& packer, const pack_case& call, const call_maker& make) {
  buffer_contents result = random_buffers(call, packer.buffer_bytes(call.args(nullptr, nullptr)));
  buffer_contents expected = result;
  reference::pack(call.desc_to_create(), args_on(call, expected));
  const transform_args args = args_on(call, result);
  make([&] { packer.execute(args); });
  for (const buffer_row& row : all_buffers) {
    std::string fault = difference(result[row.which], expected[row.which], row.name, call);
    if (!fault.empty()) return fault;
  }
  return "";
}

// From 1 to 7, so that float sums are exact in any order.
bytes small_numbers(case_source& random, data_type type, std::size_t size) {
  bytes numbers(size);
  const element_view elements(numbers.data(), type);
  const dim count = static_cast<dim>(size) * 8 / element_bits(type);
  for (dim i = 0; i < count; ++i) elements.set(i, whole_element(random.between(1, 7), type));
  return numbers;
}

bytes b_for(case_source& random, const product_case& call) {
  const transform_desc b = call.b_desc();
  bytes plain = small_numbers(random, b.src.type, transform::source_bytes(b));
  if (call.plain_b) return plain;
  bytes packed(transform::required_bytes(b));
  if (!plain.empty()) reference::pack(b, plain.data(), packed.data());
  return packed;
}

std::string fault_of(const multiplication& product, const product_case& call,
                     const call_maker& make) {
  const gemm_desc& desc = call.desc;
  const gemm_sizes sizes = product.sizes();
  case_source random(call.data_seed);
  const bytes a = small_numbers(random, desc.a_type, sizes.a_bytes);
  const bytes b = b_for(random, call);
  bytes result = small_numbers(random, desc.c_type, sizes.c_bytes);
  bytes expected = result;
  bytes scratch(sizes.scratch_bytes);

  const auto columns = static_cast<std::size_t>(std::max(desc.m, desc.n)) + 1;
  const std::vector<std::int32_t> threes(columns, 3);
  const std::vector<std::int32_t> halves(columns, 1 << 30);
  const std::vector<float> fractions(columns, 1.0F / 16);
  const bytes second(sizes.second_bytes, bytes::value_type{0x3C});
  const void* bias = threes.data();
  if (desc.output.bias == bias_type::f32) bias = fractions.data();
  gemm_args args{a.data(), b.data(), result.data(), scratch.data(), {}, call.range};
  args.output = {.a_zero_point = 2,
                 .column_sums = threes.data(),
                 .b_zero_points = threes.data(),
                 .bias = bias,
                 .multipliers = halves.data(),
                 .shifts = threes.data(),
                 .scales = fractions.data(),
                 .row_scales = fractions.data(),
                 .row_zero_points = threes.data(),
                 .second = second.data()};
  args.output = only_named(desc, args.output);

  make([&] { product.execute(args); });
  args.c = expected.data();
  if (call.plain_b) {
    reference::multiply(as_matmul(desc, *call.plain_b), args);
  } else {
    reference::multiply(desc, args);
  }
  return difference(result, expected, "C", call);
}

}  // namespace

job any_job(case_source& random) {
  if (!random.one_in(8)) return random.any_staged_case(48);
  product_case call = any_product(random, 32, /*may_have_scales=*/false);
  call.deferred = false;
  call.batch_size = automatic;
  return call;
}

checked_object::checked_object(const job& asked, const options& opts)
    : job_(asked), object_(object_for(asked, opts)) {}

std::string checked_object::first_fault(const call_maker& make) const {
  if (const auto* packer = std::get_if<transform>(&object_)) {
    return fault_of(*packer, std::get<pack_case>(job_), make);
  }
  return fault_of(std::get<multiplication>(object_), std::get<product_case>(job_), make);
}

isa checked_object::selected_isa() const {
  return std::visit([](const auto& object) { return object.selected_isa(); }, object_);
}

std::string checked_object::why_no_better_isa() const {
  return std::visit([](const auto& object) { return object.why_no_better_isa(); }, object_);
}

}  // namespace tilepack::test
