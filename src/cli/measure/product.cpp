#include "src/cli/measure/product.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <tilepack/reference.hpp>

#include "src/cli/measure/shapes.hpp"

namespace tilepack::bench {
namespace {

template <class Element>
void fill_from(const std::uint8_t* sixteen, void* matrix, dim count) {
  std::mt19937_64 random(static_cast<std::uint64_t>(count));
  std::uint64_t bits = 0;
  for (dim i = 0; i < count; ++i, bits >>= 4) {
    if (i % 16 == 0) bits = random();
    std::memcpy(static_cast<Element*>(matrix) + i, sixteen + bits % 16 * sizeof(Element),
                sizeof(Element));
  }
}

double element_of(const std::uint8_t* matrix, data_type type, dim index) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, matrix + bytes_of(index, type), bytes_of(1, type));
  if (type == data_type::s32) return std::bit_cast<std::int32_t>(bits);
  return std::bit_cast<float>(type == data_type::bf16 ? bits << 16 : bits);
}

// For the root mean square of the error, over that of the result.
double tolerance(const product& shape) {
  if (shape.quantized) return element_bits(shape.quantized.type) == 4 ? 0.06 : 0.01;
  return shape.types.c == data_type::bf16 ? 0x1p-8 : 0;  // An activation may tip the rounding.
}

}  // namespace

std::string product::extents() const {
  return (terms == 1 ? "" : std::to_string(terms) + "x") + std::to_string(m) + "x" +
         std::to_string(n) + "x" + std::to_string(k);
}

std::size_t weight_copies(std::size_t bytes, cache mode) {
  return mode == cache::warm ? 1 : 3 * last_level_cache_bytes() / bytes + 1;
}

rotation::rotation(const aligned_bytes& b, cache mode)
    : step_bytes_(round_up(b.size(), line_bytes)), copies_(b) {
  if (weight_copies(b.size(), mode) == 1) return;
  copies_ = aligned_bytes(weight_copies(b.size(), mode) * step_bytes_);
  do std::memcpy(next(), b.data(), b.size());
  while (*at_ != 0);
}

aligned_bytes small_numbers(dim count, data_type type) {
  std::uint8_t sixteen[16 * sizeof(float)];
  float values[16];
  for (int i = 0; i < 16; ++i) {
    sixteen[i] = static_cast<std::uint8_t>(i - 8);
    values[i] = static_cast<float>(i - 8) / 16;
  }
  const int bits = element_bits(type);
  if (bits > 8) reference::pack({1, 16, {data_type::f32}, {type, 1}}, values, sixteen);

  aligned_bytes matrix(bytes_of(count, type));
  if (bits == 8) fill_from<std::uint8_t>(sixteen, matrix.data(), count);
  if (bits == 16) fill_from<std::uint16_t>(sixteen, matrix.data(), count);
  if (bits == 32) fill_from<std::uint32_t>(sixteen, matrix.data(), count);
  return matrix;
}

product_data::product_data(const product& given)
    : shape(given),
      a(small_numbers(shape.terms * shape.m * shape.k, shape.types.a)),
      b(small_numbers(shape.terms * shape.n * shape.k, shape.types.b)),
      c(bytes_of(shape.m * shape.n, shape.types.c)),
      bias(small_numbers(shape.n, data_type::f32)),
      plain_b(b, shape.form == weights::packed ? cache::warm : shape.mode) {}

aligned_bytes product_data::packed_b(const packed_layout& layout) const {
  const transform pack({shape.k, shape.n, {shape.types.b, shape.order}, layout});
  const std::size_t term_bytes = round_up(pack.padded_bytes(), line_bytes);
  const auto terms = static_cast<std::size_t>(shape.terms);
  aligned_bytes packed(terms * term_bytes);
  for (std::size_t i = 0; i < terms; ++i)
    pack.execute(b.data() + i * pack.source_bytes(), packed.data() + i * term_bytes);
  return packed;
}

std::vector<gemm_term> product_data::terms_with(const aligned_bytes& any_b) const {
  std::vector<gemm_term> terms(static_cast<std::size_t>(shape.terms));
  for (std::size_t i = 0; i < terms.size(); ++i)
    terms[i] = {a.data() + i * a.size() / terms.size(),
                any_b.data() + i * any_b.size() / terms.size()};
  return terms;
}

bool product_data::is_computed_by(const work& multiply) const {
  std::memset(c.data(), unwritten, c.size());
  multiply(1);

  const std::vector<gemm_term> terms = terms_with(b);
  gemm_args args{.c = c.data(), .batch = terms.data(), .batch_size = shape.terms};
  if (shape.output.bias != bias_type::none) args.output.bias = bias.data();

  std::minstd_rand random;
  double squares = 0;
  double error_squares = 0;
  for (dim i = 0; i < 100; ++i) {
    const dim row = i < 4 ? i / 2 * (shape.m - 1) : static_cast<dim>(random()) % shape.m;
    const dim column = i < 4 ? i % 2 * (shape.n - 1) : static_cast<dim>(random()) % shape.n;
    const double computed = element_of(c.data(), shape.types.c, row * shape.n + column);
    args.range = {row, row + 1, column, column + 1};
    reference::multiply(shape.plain_desc(), args);
    const double expected = element_of(c.data(), shape.types.c, row * shape.n + column);
    squares += expected * expected;
    error_squares += (computed - expected) * (computed - expected);
  }
  return std::sqrt(error_squares) <= tolerance(shape) * std::sqrt(squares);
}

}  // namespace tilepack::bench
