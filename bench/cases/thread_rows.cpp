// Two threads that share one packing or product by ranges of panels, beside one thread.
#include <immintrin.h>

#include <atomic>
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

// The calling thread and one more, which spins between tasks as an inference engine's would.
class pool_of_two {
 public:
  thread_pool borrowed() {
    const auto parallel_for = [](void* pool, dim /*two*/, thread_pool::task_function task,
                                 void* context) {
      auto& self = *static_cast<pool_of_two*>(pool);
      self.context_ = context;
      self.task_ = task;
      task(context, 0);
      while (self.task_ != nullptr) _mm_pause();
    };
    return {parallel_for, this, 2};
  }

 private:
  void* context_ = nullptr;
  std::atomic<thread_pool::task_function> task_ = nullptr;
  std::jthread worker_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); _mm_pause()) {
      if (task_ == nullptr) continue;
      task_.load()(context_, 1);
      task_ = nullptr;
    }
  }};
};

void measure_product_halves(race& row, const product& shape) {
  const product_data data(shape);
  const multiplication kernel = kernel_for(shape);
  const aligned_bytes b = data.packed_b(layout_for(shape));
  const aligned_bytes scratch(kernel.scratch_bytes());
  const work halves = repeat([&] {
    pool_of_two pool;
    kernel.execute({.a = data.a.data(),
                    .b = b.data(),
                    .c = data.c.data(),
                    .scratch = scratch.data(),
                    .threads = pool.borrowed()});
  });
  if (!data.is_computed_by(halves))
    throw std::runtime_error("two threads differ from the reference: " + shape.name());
  row.operations = shape.operations();
  row.contenders.push_back(timed(ours, halves));
  enter_product(row, "one thread", data);
  row.run();
}

}  // namespace

void add_thread_rows(const campaign& run) {
  for (const shape& packed : model_shapes())
    run.add("threads/" + packed.name(), [packed](race& row) { measure_halves(row, packed.desc); });
  for (const product_types& types : {f32_types, bf16_types, u8s8_types})
    for (const product& shape : {product{types, 2048, 2048, 2048}, {types, 128, 4096, 4096}})
      run.add("gemm_threads/" + shape.name(),
              [shape](race& row) { measure_product_halves(row, shape); });
}

}  // namespace tilepack::bench
