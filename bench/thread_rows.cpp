// Two threads that pack one matrix by ranges of panels, beside two that copy.
#include <thread>
#include <tilepack/text.hpp>

#include "bench/fastest_copy.hpp"
#include "bench/generated_shapes.hpp"
#include "bench/output_check.hpp"
#include "bench/rows.hpp"

namespace tilepack::bench {
namespace {

// A call takes milliseconds, which hides the start of a thread.
packer on_two_threads(const std::function<void(const operands&, bool is_second)>& do_half) {
  return make_packer([do_half](const operands& at) {
    std::thread second(do_half, at, true);
    do_half(at, false);
    second.join();
  });
}

packer pack_halves(const transform& kernel) {
  const transform_desc& desc = kernel.desc();
  const dim middle = desc.n / desc.dst.panel_width / 2 * desc.dst.panel_width;
  return on_two_threads([kernel, middle](const operands& at, bool is_second) {
    const auto half = is_second ? matrix_window{.n_begin = middle} : matrix_window{.n_end = middle};
    kernel.execute({.src = at.src, .dst = at.dst, .window = half});
  });
}

packer copy_halves(copy_function copy, std::size_t bytes) {
  return on_two_threads([copy, bytes](const operands& at, bool is_second) {
    const std::size_t begin = is_second ? bytes / 2 : 0;
    const std::size_t end = is_second ? bytes : bytes / 2;
    copy(at.dst + begin, at.dense_src + begin, end - begin);
  });
}

timings measure(benchmark::State& state, const transform_desc& desc, const packer_turns& turns) {
  const transform kernel(desc);
  const packer whole = make_packer([&](const operands& at) { kernel.execute(at.src, at.dst); });
  const packer halves = pack_halves(kernel);
  buffers memory(desc, turns.copies());
  const output_check check(desc, memory.first());
  if (!check.passes(whole) || !check.passes(halves))
    throw std::runtime_error("one thread or two differ from the reference: " + to_string(desc));
  const auto copying = [&](copy_function copy) { return copy_halves(copy, turns.moved_bytes); };
  return take_turns(
      state, {turns.enter(two_packing, halves, memory), turns.enter(specialised, whole, memory),
              enter_fastest_copy(two_copying, turns, memory, copying),
              enter_fastest_copy(best_copy, turns, memory)});
}

}  // namespace

void register_thread_rows(campaign& run) {
  for (const shape& packed : model_shapes()) {
    const packer_turns turns{cache::warm, data_bytes(packed.desc)};
    register_row("threads/" + packed.name(), turns.rounds(run.rounds),
                 [&run, packed, turns](benchmark::State& state) {
                   run.measured.threads[packed.name()] = measure(state, packed.desc, turns);
                 });
  }
}

}  // namespace tilepack::bench
