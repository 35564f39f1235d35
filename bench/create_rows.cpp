// Creating a kernel, new or cached, beside the peers. Calls go round the shapes.
#include <algorithm>
#include <tilepack/transform.hpp>

#include "bench/rows.hpp"

namespace tilepack::bench {
namespace {

using descriptors = std::vector<transform_desc>;

std::shared_ptr<void> create_transform(const transform_desc& desc) {
  return std::make_shared<transform>(desc);
}

finder make_transform_finder(const transform_desc& desc) {
  return [desc, kept = transform(desc)](std::size_t repeats) {
    for (std::size_t i = 0; i < repeats; ++i) const transform found(desc);
  };
}

contender creator(const std::string& name, decltype(peer::create_kernel) create,
                  descriptors descs) {
  return {name, [create, descs = std::move(descs)](std::size_t calls) mutable {
            std::vector<std::shared_ptr<void>> kernels;  // Destroyed off the clock.
            kernels.reserve(calls * descs.size());
            const double seconds = seconds_of([&] {
              for (std::size_t i = 0; i < calls * descs.size(); ++i) {
                transform_desc& desc = descs[i % descs.size()];
                desc.src.ld += 64;  // A stride that no cache has seen.
                kernels.push_back(create(desc));
              }
            });
            return seconds / static_cast<double>(descs.size());
          }};
}

contender seeker(const std::string& name, decltype(peer::make_finder) make_finder,
                 const descriptors& descs) {
  std::vector<finder> finders(descs.size());
  std::transform(descs.begin(), descs.end(), finders.begin(), make_finder);
  return {name, [finders](std::size_t calls) {
            const double seconds = seconds_of([&] {
              for (const finder& find : finders) find(calls);
            });
            return seconds / static_cast<double>(finders.size());
          }};
}

// tilepack and each peer that has `job`, all on the shapes that every one of them accepts.
template <class Job>
timings measure(benchmark::State& state, const campaign& run, Job peer::*job, Job ours,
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

  std::vector<contender> contenders{make_contender(specialised, ours, descs)};
  for (const peer& other : run.peers)
    if (other.*job) contenders.push_back(make_contender(other.name, other.*job, descs));
  return take_turns(state, contenders);
}

}  // namespace

void register_create_rows(campaign& run) {
  register_row("create/new", run.rounds, [&](benchmark::State& state) {
    run.measured.new_kernel = measure(state, run, &peer::create_kernel, &create_transform, creator);
  });
  register_row("create/cached", run.rounds, [&](benchmark::State& state) {
    run.measured.cached_kernel =
        measure(state, run, &peer::make_finder, &make_transform_finder, seeker);
  });
}

}  // namespace tilepack::bench
