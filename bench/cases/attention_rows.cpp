// Flash attention over packed pages of keys and values: one loop, on each library's products.
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "bench/cases/rows.hpp"

namespace tilepack::bench {
namespace {

constexpr dim head_size = 64;
constexpr dim page_tokens = 32;
constexpr dim tokens = 2035;
constexpr dim pages = (tokens + page_tokens - 1) / page_tokens;
constexpr float score_scale = 0.125F;

// A query row's state. The loops over it are simple enough for a compiler's vectors.
struct running_softmax {
  float largest = -1e6F;
  float sums[page_tokens] = {};
};

// For x <= 0, to 2e-4: far finer than the bf16 that it is rounded to.
[[gnu::always_inline]] inline float quick_exp(float x) {
  const float power = x * std::numbers::log2e_v<float>;
  const int whole = static_cast<int>(power);
  const float rest = power - static_cast<float>(whole);
  const float fraction = 1 + rest * (0.691593F + rest * (0.231031F + rest * 0.039492F));
  return std::bit_cast<float>(std::bit_cast<int>(fraction) + std::max(whole, -100) * (1 << 23));
}

// Turns a page's scores into bf16 weights, and rescales what the earlier pages gave.
[[gnu::target_clones("avx512f", "avx2", "default")]] void update_softmax(
    std::vector<running_softmax>& rows, int count, float* __restrict scores,
    std::uint16_t* __restrict weights, float* __restrict mixed) {
  for (running_softmax& row : rows) {
    std::fill(scores + count, scores + page_tokens, -1e6F);
    int is_larger = 0;
    for (int i = 0; i < page_tokens; ++i) is_larger |= static_cast<int>(scores[i] > row.largest);
    if (is_larger != 0) {
      const float largest = *std::max_element(scores, scores + page_tokens);
      const float factor = quick_exp((row.largest - largest) * score_scale);
      for (float& sum : row.sums) sum *= factor;
      for (dim i = 0; i < head_size; ++i) mixed[i] *= factor;
      row.largest = largest;
    }
    const float largest = row.largest;
#pragma GCC unroll 1
    for (int i = 0; i < page_tokens; ++i) {
      const auto bits =
          std::bit_cast<std::uint32_t>(quick_exp((scores[i] - largest) * score_scale));
      const std::uint32_t rounded = (bits + 0x8000) & 0xffff0000;
      row.sums[i] += std::bit_cast<float>(rounded);
      weights[i] = static_cast<std::uint16_t>(rounded >> 16);
    }
    scores += page_tokens;
    weights += page_tokens;
    mixed += head_size;
  }
}

page_product our_page_product(const product& shape, bool accumulates) {
  const gemm kernel({shape.m, shape.n, shape.k, shape.types.a, one_panel(shape), shape.types.c,
                     automatic, automatic, accumulates});
  return [kernel, scratch = aligned_bytes(kernel.scratch_bytes())](
             const void* a, const void* b, void* c) { kernel.execute(a, b, c, scratch.data()); };
}

class attention {
 public:
  explicit attention(dim rows)
      : score_({bf16_types, rows, page_tokens, head_size, pages}),
        // One page more than is used, so that the values are other numbers than the keys.
        mix_({bf16_types, rows, head_size, page_tokens, pages + 1, weights::packed,
              source_order::k_by_n}),
        softmax_(static_cast<std::size_t>(rows)) {}

  // Leaves the result in `mix_.c`. The last page is multiplied whole, and masked.
  work loop_on(decltype(peer::make_page_product) make) {
    const auto one_page = [](product shape) {
      shape.terms = 1;
      return shape;
    };
    return repeat([this, score = make(one_page(score_.shape), false),
                   mix = make(one_page(mix_.shape), true), keys = score_.terms_with(keys_),
                   values = mix_.terms_with(values_)] {
      auto* const mixed = mix_.c.as<float>();
      std::memset(mixed, 0, mix_.c.size());
      std::fill(softmax_.begin(), softmax_.end(), running_softmax{});
      for (std::size_t page = 0; page < keys.size(); ++page) {
        const dim count = std::min(page_tokens, tokens - static_cast<dim>(page) * page_tokens);
        score(score_.a.data(), keys[page].b, score_.c.data());
        update_softmax(softmax_, static_cast<int>(count), score_.c.as<float>(),
                       mix_.a.as<std::uint16_t>(), mixed);
        mix(mix_.a.data(), values[page].b, mixed);
      }
      for (std::size_t row = 0; row < softmax_.size(); ++row) {
        const float factor =
            1 / std::reduce(std::begin(softmax_[row].sums), std::end(softmax_[row].sums));
        for (std::size_t i = 0; i < head_size; ++i) mixed[row * head_size + i] *= factor;
      }
    });
  }

  bool is_computed_by(const work& loop) const {
    loop(1);
    for (dim row = 0; row < score_.shape.m; ++row) {
      const std::vector<double> expected = by_the_formula(row);
      const auto is_close = [](double a, float b) { return std::abs(a - b) < 1e-4; };
      if (!std::equal(expected.begin(), expected.end(), mix_.c.as<float>() + row * head_size,
                      is_close))
        return false;
    }
    return true;
  }

 private:
  std::vector<double> by_the_formula(dim row) const {
    const auto at = [](const aligned_bytes& matrix, dim stored_row, dim column) {
      const std::uint32_t bits = matrix.as<std::uint16_t>()[stored_row * head_size + column];
      return std::bit_cast<float>(bits << 16);
    };
    std::vector<double> result(head_size);
    double sum = 0;
    for (dim token = 0; token < tokens; ++token) {
      double score = 0;
      for (dim i = 0; i < head_size; ++i) score += at(score_.a, row, i) * at(score_.b, token, i);
      const double weight = std::exp(score * score_scale);
      sum += weight;
      for (dim i = 0; i < head_size; ++i)
        result[static_cast<std::size_t>(i)] += weight * at(mix_.b, token, i);
    }
    for (double& value : result) value /= sum;
    return result;
  }

  product_data score_;  // Its terms' B are the pages, and its first A the queries.
  product_data mix_;
  aligned_bytes keys_ = score_.packed_b(one_panel(score_.shape));
  aligned_bytes values_ = mix_.packed_b(one_panel(mix_.shape));
  std::vector<running_softmax> softmax_;
};

void measure_attention(race& row, dim rows, const campaign& run) {
  attention head(rows);
  const work loop = head.loop_on(our_page_product);
  if (!head.is_computed_by(loop)) throw std::runtime_error("attention differs from its formula");
  row.contenders.push_back(timed(ours, loop));
  row.operations = static_cast<double>(4 * rows * tokens * head_size);
  run.enter_peers(row, &peer::make_page_product, [&](const std::string& name, auto make) {
    const work theirs = head.loop_on(make);
    if (!head.is_computed_by(theirs)) throw peer_refusal("gives wrong sums");
    row.contenders.push_back(timed(name, theirs));
  });
  const auto nothing = [](const product&, bool) -> page_product { return [](auto...) {}; };
  row.contenders.push_back(timed("softmax alone", head.loop_on(nothing)));
  row.run();
}

}  // namespace

void add_attention_rows(const campaign& run) {
  for (const dim rows : {1, 3, 8, 32})
    run.add("attention/" + std::to_string(rows),
            [&run, rows](race& row) { measure_attention(row, rows, run); });
}

}  // namespace tilepack::bench
