#include "tests/onednn/brgemm.hpp"

#include <oneapi/dnnl/dnnl_ukernel.h>

#include <bit>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <type_traits>

#include <tilepack/tilepack.hpp>

#include "tests/support/float_fields.hpp"

namespace tilepack::test {
namespace {

// More than one register block of rows, and a tail.
constexpr dim m = 19;

bool is_integer(data_type type) { return type == data_type::s8 || type == data_type::u8; }

// Without AMX, a signed A needs a compensation that the ukernel leaves to its caller.
data_type a_type(data_type b) { return is_integer(b) ? data_type::u8 : b; }

dim a_value(dim row, dim k) { return 1 + (row * 3 + k * k) % 7; }

dim b_value(data_type type, dim k, dim n) {
  const dim value = (k * 5 + n * 3 + k * n + n / 13) % 13;
  return type == data_type::u8 ? value : value - 6;
}

void put(byte_vector& matrix, data_type type, dim index, dim value) {
  const auto size = static_cast<std::size_t>(element_bits(type) / 8);
  const std::uint32_t bits = whole_element(value, type);
  std::memcpy(&matrix.at(static_cast<std::size_t>(index) * size), &bits, size);
}

// Rows are dense, so a load of K's last group sees the next row. The rest is slack.
byte_vector small_a(data_type type, dim columns) {
  byte_vector a(static_cast<std::size_t>(m * columns * 4 + 64));
  for (dim row = 0; row < m; ++row)
    for (dim k = 0; k < columns; ++k) put(a, type, row * columns + k, a_value(row, k));
  return a;
}

void check(dnnl_status_t status) {
  if (status != dnnl_success)
    throw std::runtime_error("brgemm's status: " + std::to_string(status));
}

// Through the C API, since the C++ finalize() changed how it fails between releases.
std::shared_ptr<dnnl_brgemm> finalized(data_type type, dim k, dim n, dim ldb) {
  dnnl_brgemm_t handle = nullptr;
  check(dnnl_brgemm_create(&handle, m, n, k, /*batch_size=*/1, /*lda=*/k, ldb, /*ldc=*/n,
                           onednn_type(a_type(type)), onednn_type(type),
                           is_integer(type) ? dnnl_s32 : dnnl_f32));
  std::shared_ptr<dnnl_brgemm> kernel(handle, dnnl_brgemm_destroy);
  check(dnnl_brgemm_set_add_C(handle, 0));
  return dnnl_brgemm_finalize(handle) == dnnl_success ? kernel : nullptr;
}

// oneDNN 3.7 asks the kernel, and later releases the types.
template <class Query>
dnnl_pack_type_t wanted_packing(Query query, const_dnnl_brgemm_t kernel, data_type type) {
  dnnl_pack_type_t wanted = dnnl_pack_type_undef;
  if constexpr (std::is_invocable_v<Query, const_dnnl_brgemm_t, dnnl_pack_type_t*>)
    check(query(kernel, &wanted));
  else
    check(query(&wanted, onednn_type(a_type(type)), onednn_type(type)));
  return wanted;
}

}  // namespace

byte_vector small_b(const transform_desc& desc) {
  byte_vector b(transform::source_bytes(desc), poison);
  const bool by_rows = desc.src.order == source_order::k_by_n;
  for (dim k = 0; k < desc.k; ++k) {
    for (dim n = 0; n < desc.n; ++n) {
      put(b, desc.src.type, by_rows ? k * desc.src.ld + n : n * desc.src.ld + k,
          b_value(desc.src.type, k, n));
    }
  }
  return b;
}

product expected_product(const transform_desc& desc, dim first, dim columns) {
  product c;
  for (dim row = 0; row < m; ++row) {
    for (dim n = first; n < first + columns; ++n) {
      dim sum = 0;
      for (dim k = 0; k < desc.k; ++k) sum += a_value(row, k) * b_value(desc.src.type, k, n);
      c.push_back(static_cast<float>(sum));
    }
  }
  return c;
}

std::optional<product> brgemm_product(const transform_desc& desc, const void* panel, dim columns) {
  const data_type type = desc.dst.type;
  const auto kernel = finalized(type, desc.k, columns, desc.dst.panel_width);
  if (!kernel) return std::nullopt;
  check(dnnl_brgemm_generate(kernel.get()));
  std::size_t scratch_bytes = 0;
  check(dnnl_brgemm_get_scratchpad_size(kernel.get(), &scratch_bytes));

  const byte_vector a = small_a(a_type(type), desc.k);
  const dnnl_dim_t offsets[] = {0, 0};
  const auto count = static_cast<std::size_t>(m * columns);
  std::vector<std::int32_t> c(count + 16);  // Slack for a whole last vector.
  byte_vector scratch(scratch_bytes + 1);   // Never a null pointer.
  check(dnnl_brgemm_set_hw_context(kernel.get()));
  check(dnnl_brgemm_execute(kernel.get(), a.data(), panel, offsets, c.data(), scratch.data()));
  check(dnnl_brgemm_release_hw_context());

  product values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = is_integer(type) ? static_cast<float>(c[i]) : std::bit_cast<float>(c[i]);
  return values;
}

std::string brgemm_refusal(data_type type) {
  const auto kernel = finalized(type, 64, 16, 16);
  if (!kernel)
    return "oneDNN's brgemm has no " + to_string(type) + " kernel for this instruction set";
  const auto wanted = wanted_packing(dnnl_brgemm_get_B_pack_type, kernel.get(), type);
  // Packed f32 is plain f32.
  if (wanted == dnnl_pack_type_pack32 || type == data_type::f32) return "";
  return "oneDNN's brgemm wants " + to_string(type) + " unpacked on this instruction set";
}

}  // namespace tilepack::test
