// Two threads that pack one matrix by ranges of panels, beside two that copy.
#include <thread>

#include "bench/cases/generated_shapes.hpp"
#include "bench/cases/rows.hpp"
#include "src/cli/measure/fastest_copy.hpp"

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

void measure_halves(race& row, const transform_desc& desc) {
  const transform kernel(desc);
  packing field(row, desc, cache::warm);
  field.enter(ours, pack_halves(kernel));
  field.enter("one thread", whole_matrix_packer(kernel));
  row.contenders.push_back(
      enter_fastest_copy("copy", field.turns, field.memory,
                         [&](copy_function copy) { return copy_halves(copy, data_bytes(desc)); }));
  row.run();
}

}  // namespace

void add_thread_rows(const campaign& run) {
  for (const shape& packed : model_shapes())
    run.add("threads/" + packed.name(), [packed](race& row) { measure_halves(row, packed.desc); });
}

}  // namespace tilepack::bench
