// One multiplication beside the peer's and the CPU's peak.
#include <tilepack/tilepack.hpp>

#include "bench/peak.hpp"
#include "bench/rows.hpp"

namespace tilepack::bench {
namespace {

struct prepared {
  multiplication kernel;
  aligned_bytes b;
  std::optional<transform> repack{};  // Fills `b` on every call.
};

prepared prepare(const product_data& data) {
  const product& shape = data.shape;
  const matmul_desc plain = shape.plain_desc();
  if (shape.form == weights::plain) return {matmul(plain), data.b};

  const packed_layout layout = gemm::preferred_layout(shape.types.a, shape.types.b);
  const transform pack({shape.k, shape.n, plain.b, layout});
  const aligned_bytes packed(pack.required_bytes());
  const gemm kernel({shape.m, shape.n, shape.k, shape.types.a, layout, shape.types.c});
  if (shape.form == weights::repacked) return {kernel, packed, pack};
  pack.execute(data.b.data(), packed.data());
  return {kernel, packed};
}

multiplier our_multiplier(const prepared& ours, const product_data& data) {
  return [ours, data, scratch = aligned_bytes(ours.kernel.scratch_bytes())] {
    if (ours.repack) ours.repack->execute(data.b.data(), ours.b.data());
    ours.kernel.execute(data.a.data(), ours.b.data(), data.c.data(), scratch.data());
  };
}

multiplier checked_multiplier(const peer& other, const product_data& data) {
  multiplier multiply = other.make_multiplier(data);
  if (!data.is_computed_by(multiply)) throw peer_refusal("gives wrong sums");
  return multiply;
}

multiplier peer_multiplier(const peer& other, const product_data& data, product_result& result) {
  try {
    return checked_multiplier(other, data);
  } catch (const peer_refusal&) {
    if (data.shape.types.a != data_type::bf16) throw;
  }
  product widened = data.shape;
  widened.types = f32_types;
  result.peer_ran_f32 = true;
  return checked_multiplier(other, product_data(widened));
}

contender repeating(const std::string& name, const multiplier& multiply) {
  return {name, [multiply](std::size_t calls) {
            return seconds_of([&] {
              for (std::size_t i = 0; i < calls; ++i) multiply();
            });
          }};
}

product_result measure(benchmark::State& state, const product& shape,
                       const std::vector<peer>& peers) {
  const product_data data(shape);
  const prepared ours = prepare(data);
  product_result result{.shape = shape, .level = ours.kernel.selected_isa()};

  const multiplier multiply = our_multiplier(ours, data);
  if (!data.is_computed_by(multiply))
    throw std::runtime_error(shape.name() + " differs from the reference");
  std::vector<contender> contenders{repeating(specialised, multiply)};
  // It takes turns too, because the clock drifts.
  const auto peak = make_peak_loop(shape.types.a, result.level);
  if (peak) contenders.push_back(repeating("peak", peak->run));
  for (const peer& other : peers) {
    if (!other.make_multiplier) continue;
    try {
      contenders.push_back(repeating(other.name, peer_multiplier(other, data, result)));
    } catch (const peer_refusal& refusal) {
      result.left_out.push_back(other.name + " " + refusal.what());
    }
  }

  const timings seconds = take_turns(state, contenders);
  result.rate = shape.operations() / seconds.at(specialised);
  if (peak) result.peak_rate = peak->operations / seconds.at("peak");
  for (const peer& other : peers)
    if (seconds.contains(other.name))
      result.peer_rate = shape.operations() / seconds.at(other.name);
  return result;
}

}  // namespace

void register_product_rows(campaign& run) {
  for (const product& shape : listed_products()) {
    // One call on these is as long as ten turns or more.
    const bool is_long = shape.operations() > 1e9 || shape.n * shape.k > 10'000'000;
    const int rounds = is_long ? run.rounds / 5 + 1 : run.rounds;
    register_row(shape.name(), rounds, [&run, shape](benchmark::State& state) {
      run.measured.products.push_back(measure(state, shape, run.peers));
    });
  }
}

}  // namespace tilepack::bench
