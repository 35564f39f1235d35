#include "bench/product_data.hpp"

#include <bit>
#include <cstring>
#include <random>
#include <tilepack/reference.hpp>

#include "bench/buffers.hpp"
#include "bench/shapes.hpp"

namespace tilepack::bench {
namespace {

template <class Encode>
void fill(void* matrix, dim count, Encode encode) {
  auto* const elements = static_cast<decltype(encode(0))*>(matrix);
  std::mt19937_64 random(static_cast<std::uint64_t>(count));
  std::uint64_t bits = 0;
  for (dim i = 0; i < count; ++i, bits >>= 4) {
    if (i % 16 == 0) bits = random();
    elements[i] = encode(static_cast<int>(bits & 15) - 8);
  }
}

aligned_bytes small_numbers(dim count, data_type type) {
  aligned_bytes matrix(bytes_of(count, type));
  if (type == data_type::f32) {
    fill(matrix.data(), count, [](int value) { return static_cast<float>(value); });
  } else if (type == data_type::bf16) {
    fill(matrix.data(), count, [](int value) {
      const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
      return static_cast<std::uint16_t>(bits >> 16);
    });
  } else {
    fill(matrix.data(), count, [](int value) { return static_cast<std::int8_t>(value); });
  }
  return matrix;
}

// Overwrites the element with the reference's, and tells whether it already had that value.
bool matches_reference(const product_data& data, dim row, dim column) {
  const product& shape = data.shape;
  auto* const element = static_cast<std::uint32_t*>(data.c.data()) + row * shape.n + column;
  const std::uint32_t computed = *element;
  reference::multiply(shape.plain_desc(), {.a = data.a.data(),
                                           .b = data.b.data(),
                                           .c = data.c.data(),
                                           .range = {row, row + 1, column, column + 1}});
  return computed == *element;
}

}  // namespace

product_data::product_data(const product& given)
    : shape(given),
      a(small_numbers(shape.m * shape.k, shape.types.a)),
      b(small_numbers(shape.n * shape.k, shape.types.b)),
      c(bytes_of(shape.m * shape.n, shape.types.c)) {}

bool product_data::is_computed_by(const multiplier& multiply) const {
  std::memset(c.data(), unwritten, bytes_of(shape.m * shape.n, shape.types.c));
  multiply();
  for (const dim row : {dim{0}, shape.m - 1})
    for (const dim column : {dim{0}, shape.n - 1})
      if (!matches_reference(*this, row, column)) return false;
  std::minstd_rand random;
  for (int i = 0; i < 200; ++i) {
    const dim row = static_cast<dim>(random()) % shape.m;
    if (!matches_reference(*this, row, static_cast<dim>(random()) % shape.n)) return false;
  }
  return true;
}

}  // namespace tilepack::bench
