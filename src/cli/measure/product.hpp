// One multiplication to measure: its shape, its matrices, and the check of its result.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <tilepack/gemm_descriptor.hpp>
#include <vector>

#include "src/cli/measure/aligned_bytes.hpp"
#include "src/cli/measure/buffers.hpp"
#include "src/cli/measure/race.hpp"

namespace tilepack::bench {

struct product_types {
  const char* name;
  data_type a;
  data_type b;
  data_type c;
};

inline constexpr product_types f32_types{"f32", data_type::f32, data_type::f32, data_type::f32};
inline constexpr product_types bf16_types{"bf16", data_type::bf16, data_type::bf16, data_type::f32};
inline constexpr product_types u8s8_types{"u8s8", data_type::u8, data_type::s8, data_type::s32};

enum class weights {
  packed,    // Beforehand, as each library likes them.
  plain,     // On every call.
  repacked,  // By a call of its own before every multiplication.
};

// How an f32 B is stored: as small integers, with an f16 scale for each `group` rows.
struct quantization {
  data_type type = data_type::implied;  // Implied: B is not quantized.
  dim group = 32;
  bool zero_points = false;
  bool quantize_a = false;

  explicit operator bool() const { return type != data_type::implied; }
};

struct product {
  product_types types;
  dim m;
  dim n;
  dim k;
  dim terms = 1;  // Of a batch.
  weights form = weights::packed;
  source_order order = source_order::n_by_k;
  cache mode = cache::warm;     // Of B.
  output_stage output{};        // Its only operand is an f32 bias.
  dim panel_width = automatic;  // Automatic: the preferred one.
  quantization quantized{};

  // Such as "128x768x768", or with terms "16x32x32x32".
  std::string extents() const;
  std::string name() const { return std::string(types.name).append("/").append(extents()); }

  matmul_desc plain_desc() const {
    return {m, n, k, types.a, {types.b, order}, types.c, automatic, automatic, false, output};
  }

  // A multiplication and an addition count as two.
  double operations() const { return 2 * static_cast<double>(terms * m * n * k); }
};

// How many copies of B a contender takes in turn, so that a cold one has left the caches.
std::size_t weight_copies(std::size_t bytes, cache mode);

// Those copies. Copies of this object share their place.
class rotation {
 public:
  rotation(const aligned_bytes& b, cache mode);

  void* next() const {
    *at_ = *at_ + step_bytes_ < copies_.size() ? *at_ + step_bytes_ : 0;
    return copies_.data() + *at_;
  }

 private:
  std::size_t step_bytes_;
  aligned_bytes copies_;
  std::shared_ptr<std::size_t> at_ = std::make_shared<std::size_t>();
};

// Integers from -8 to 7, and in a float type a sixteenth of those: sums are exact in any order, and
// oneDNN's 16-bit sums of pairs do not saturate.
aligned_bytes small_numbers(dim count, data_type type);

// Dense matrices of small numbers, one term after another. Copies share the matrices.
struct product_data {
  explicit product_data(const product& given);

  // Each term's B in `layout`.
  aligned_bytes packed_b(const packed_layout& layout) const;

  // The terms of A, and of a B that is like the result of `packed_b`.
  std::vector<gemm_term> terms_with(const aligned_bytes& any_b) const;

  // Compares C's corners and a scattered sample with the reference. They must be equal unless
  // the product rounds something.
  bool is_computed_by(const work& multiply) const;

  product shape;
  aligned_bytes a;
  aligned_bytes b;
  aligned_bytes c;
  aligned_bytes bias;
  rotation plain_b;
};

}  // namespace tilepack::bench
