// Creating a kernel, new or cached, beside the peers. Calls go round the shapes.
#include <algorithm>
#include <tilepack/tilepack.hpp>

#include "bench/cases/rows.hpp"
#include "src/cli/timing.hpp"

namespace tilepack::bench {
namespace {

using descriptors = std::vector<transform_desc>;

std::shared_ptr<void> create_transform(const transform_desc& desc) {
  return std::make_shared<transform>(desc);
}

work find_transform(const transform_desc& desc) {
  return repeat([desc, kept = transform(desc)] { const transform found(desc); });
}

contender creator(const std::string& name, decltype(peer::create_kernel) create,
                  descriptors descs) {
  return {name, [create, descs = std::move(descs)](std::size_t calls) mutable {
            std::vector<std::shared_ptr<void>> kernels;  // Destroyed off the clock.
            kernels.reserve(calls * descs.size());
            const double seconds = cli::seconds_of([&] {
              for (std::size_t i = 0; i < calls * descs.size(); ++i) {
                transform_desc& desc = descs[i % descs.size()];
                desc.src.ld += 64;  // A stride that no cache has seen.
                kernels.push_back(create(desc));
              }
            });
            return seconds / static_cast<double>(descs.size());
          }};
}

contender seeker(const std::string& name, decltype(peer::find_kernel) find,
                 const descriptors& descs) {
  std::vector<work> finders(descs.size());
  std::transform(descs.begin(), descs.end(), finders.begin(), find);
  contender entry = timed(name, [finders](std::size_t calls) {
    for (const work& each : finders) each(calls);
  });
  entry.calls_per_row = 1 / static_cast<double>(finders.size());
  return entry;
}

// tilepack and each peer that has `job`, all on the shapes that every one of them accepts.
template <class Job>
void measure_creation(race& row, const campaign& run, Job peer::*job, Job our_job,
                      auto make_contender) {
  descriptors descs;
  for (const shape& candidate : run.shapes) {
    try {
      for (const peer& other : run.peers)
        if (other.*job) (other.*job)(candidate.desc);
      descs.push_back(candidate.desc);
    } catch (const peer_refusal&) {
      continue;  // Its packing row says why.
    }
  }
  if (descs.empty()) throw std::runtime_error("the peers refuse every shape; filter out create/");

  row.contenders.push_back(make_contender(ours, our_job, descs));
  run.enter_peers(row, job, [&](const std::string& name, Job theirs) {
    row.contenders.push_back(make_contender(name, theirs, descs));
  });
  row.run();
}

// What a shape adds to a cache that has the kernel which its key shares: code and bookkeeping.
std::string kernel_sizes(const campaign& run) {
  std::vector<std::size_t> sizes;
  for (shape each : run.shapes) {
    tilepack::cache::clear();
    const transform sibling(each.desc);
    const std::size_t before = tilepack::cache::statistics().bytes;
    each.desc.src.ld += 64;
    const transform added(each.desc);
    sizes.push_back(tilepack::cache::statistics().bytes - before);
  }
  std::sort(sizes.begin(), sizes.end());
  return "a kernel takes a median of " + std::to_string(sizes[sizes.size() / 2]) + " bytes";
}

void measure_cached_gemm(race& row) {
  const packed_layout layout = gemm::preferred_layout(data_type::bf16, data_type::bf16);
  const gemm_desc desc{32, 64, 64, data_type::bf16, layout, data_type::f32};
  row.contenders = {
      timed(ours, repeat([desc, kept = gemm(desc)] { const gemm found(desc); })),
      timed("transform", find_transform({desc.k, desc.n, {data_type::bf16}, layout}))};
  row.run();
}

}  // namespace

void add_create_rows(const campaign& run) {
  run.add("create/new", [&](race& row) {
    measure_creation(row, run, &peer::create_kernel, &create_transform, creator);
    row.notes.push_back(kernel_sizes(run));
  });
  run.add("create/cached", [&](race& row) {
    measure_creation(row, run, &peer::find_kernel, &find_transform, seeker);
  });
  run.add("create/cached_gemm", measure_cached_gemm);
}

}  // namespace tilepack::bench
