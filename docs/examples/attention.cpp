// softmax(Q K^T / sqrt(d)) V in bf16, a token a step. Each step packs only the new key and value,
// and the same four kernels serve every length.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace {

using namespace tilepack;
using bf16_vector = std::vector<std::uint16_t>;

constexpr data_type bf16 = data_type::bf16;
constexpr dim heads = 4;  // of queries; they share the keys and values
constexpr dim head_size = 64;
constexpr dim capacity = 75;
constexpr float scale = 0.125F;

std::uint16_t to_bf16(float value) {
  return static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(value) + 0x8000) >> 16);
}

float to_float(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

void softmax(std::span<float> row) {
  const float largest = *std::max_element(row.begin(), row.end());
  float sum = 0;
  for (float& value : row) sum += value = std::exp(value - largest);
  for (float& value : row) value /= sum;
}

// A packed matrix whose strides come from its full size, so that they stay as it grows.
struct packed_cache {
  packed_cache(dim k, dim n, source_order order)
      : packed_cache({k, n, {bf16, order}, gemm::preferred_layout(bf16, bf16)}) {}

  explicit packed_cache(const transform_desc& full)
      : layout(resolve(full)),
        pack({at_run_time, at_run_time, full.src, layout}),
        bytes(transform::required_bytes(full)) {}

  packed_layout layout;
  transform pack;
  std::vector<std::byte> bytes;
};

class attention {
 public:
  // `keys` and `values` have a row for each of the `tokens`, of which the last is new.
  void append(const bf16_vector& keys, const bf16_vector& values, dim tokens) {
    tokens_ = tokens;
    keys_.pack.execute(
        {keys.data(), keys_.bytes.data(), {.k = head_size, .n = tokens}, {.n_begin = tokens - 1}});
    // A value is a row, and rows are packed in groups: its group is packed again.
    const dim group_begin = (tokens - 1) / values_.layout.k_group * values_.layout.k_group;
    values_.pack.execute({values.data(),
                          values_.bytes.data(),
                          {.k = tokens, .n = head_size},
                          {.k_begin = group_begin}});
  }

  std::vector<float> attend(const bf16_vector& queries) {
    const auto length = static_cast<std::size_t>(tokens_);
    std::vector<float> scores(heads * length);
    gemm_args args{queries.data(), keys_.bytes.data(), scores.data(), scratch_.data()};
    args.shape.n = tokens_;
    args.output.scales = &scale;
    score_.execute(args);

    for (std::size_t head = 0; head < heads; ++head) softmax({&scores[head * length], length});
    bf16_vector weights(scores.size());
    std::transform(scores.begin(), scores.end(), weights.begin(), to_bf16);

    std::vector<float> result(heads * head_size);
    mix_.execute(
        {weights.data(), values_.bytes.data(), result.data(), scratch_.data(), {.k = tokens_}});
    return result;
  }

 private:
  packed_cache keys_{head_size, capacity, source_order::n_by_k};
  packed_cache values_{capacity, head_size, source_order::k_by_n};
  gemm score_{{.m = heads,
               .n = at_run_time,
               .k = head_size,
               .a_type = bf16,
               .b = keys_.layout,
               .c_type = data_type::f32,
               .output = {.scales = granularity::per_tensor}}};
  gemm mix_{{heads, head_size, at_run_time, bf16, values_.layout, data_type::f32}};
  std::vector<std::byte> scratch_{std::max(score_.scratch_bytes(), mix_.scratch_bytes())};
  dim tokens_ = 0;
};

std::vector<float> by_the_formula(const bf16_vector& queries, const bf16_vector& keys,
                                  const bf16_vector& values) {
  std::vector<float> result(heads * head_size);
  for (std::size_t head = 0; head < result.size(); head += head_size) {
    std::vector<float> scores(keys.size() / head_size);
    for (std::size_t i = 0; i < keys.size(); ++i)
      scores[i / head_size] += scale * to_float(queries[head + i % head_size]) * to_float(keys[i]);
    softmax(scores);
    for (std::size_t i = 0; i < values.size(); ++i)
      result[head + i % head_size] += scores[i / head_size] * to_float(values[i]);
  }
  return result;
}

void add_made_up(bf16_vector& matrix, dim count) {
  static std::minstd_rand random;
  std::uniform_real_distribution<float> any(-2, 2);
  for (dim i = 0; i < count; ++i) matrix.push_back(to_bf16(any(random)));
}

}  // namespace

int main() {
  attention block;
  bf16_vector keys;
  bf16_vector values;
  for (dim tokens = 1; tokens <= capacity; ++tokens) {
    bf16_vector queries;
    add_made_up(queries, heads * head_size);
    add_made_up(keys, head_size);
    add_made_up(values, head_size);
    block.append(keys, values, tokens);
    const std::vector<float> result = block.attend(queries);

    // Rounding the weights to bf16 costs at most 2^-8 of the largest value.
    const std::vector<float> expected = by_the_formula(queries, keys, values);
    const auto is_close = [](float a, float b) { return std::abs(a - b) < 0.01F; };
    if (!std::equal(result.begin(), result.end(), expected.begin(), is_close)) return 1;
  }
}
