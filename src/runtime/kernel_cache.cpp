#include "src/runtime/kernel_cache.hpp"

#include <cstddef>
#include <list>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "jit/pack/generator.hpp"
#include "src/layout/measure.hpp"
#include "src/runtime/self_check.hpp"

namespace tilepack::runtime {
namespace {

// With a page of code each, about 5 MiB.
constexpr std::size_t most_cached_transforms = 1024;

std::optional<layout::geometry> known_geometry(const layout::valid_desc& valid) {
  if (layout::first_run_time_field(valid.desc) != nullptr) return std::nullopt;
  return layout::measure(valid, {});
}

std::optional<plan::pack_plan> specialised_plan(const prepared_transform& prepared) {
  const std::optional<layout::geometry> matrix = known_geometry(prepared.valid);
  if (!matrix) return std::nullopt;
  return plan::plan_specialised(*matrix, prepared.general.family, prepared.size_classes);
}

class kernel_cache {
 public:
  std::shared_ptr<const prepared_transform> find_or_make(const transform_desc& desc,
                                                         const settings& chosen) {
    // Generating under the lock is what gives racing threads one kernel.
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto found = index_.find({desc, chosen}); found != index_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
      return recent_.front();
    }
    // The list only grows by splicing, which cannot fail after the index has taken the entry.
    entries made{make(desc, chosen)};
    index_.emplace(key{desc, chosen}, made.begin());
    recent_.splice(recent_.begin(), made);
    if (recent_.size() > most_cached_transforms) {
      index_.erase({recent_.back()->valid.desc, recent_.back()->chosen});
      recent_.pop_back();
    }
    return recent_.front();
  }

 private:
  using entries = std::list<std::shared_ptr<const prepared_transform>>;
  using key = std::pair<transform_desc, settings>;

  struct key_hash {
    std::size_t operator()(const key& of) const noexcept {
      return std::hash<transform_desc>{}(of.first) + static_cast<std::size_t>(of.second.target);
    }
  };

  struct shared_kernel {
    plan::general_kernel kernel;
    jit::executable_code code;
    bool verified = false;
  };

  std::shared_ptr<const prepared_transform> make(const transform_desc& desc,
                                                 const settings& chosen) {
    auto made = std::make_shared<prepared_transform>();
    made->valid = layout::validate(desc);
    made->chosen = chosen;
    if (const auto matrix = known_geometry(made->valid)) {
      made->sizes = layout::sizes_of(*matrix, layout::whole(*matrix));
    }
    if (chosen.target == isa::reference) return made;

    // Any call may bring a window, and `execute` must not generate code then.
    made->general = plan::general_kernel_for(made->valid, chosen.target);
    made->size_classes = plan::size_classes_for(cpu::host(), made->valid.element_bytes);
    shared_kernel& shared = find_or_make_general(made->general);
    made->general_code = shared.code;
    if (chosen.verify && !shared.verified) {
      check_general_kernel(*made);
      shared.verified = true;
    }

    if (const auto plan = specialised_plan(*made)) {
      made->specialised_code = jit::make_executable(jit::generate(*plan));
      if (chosen.verify) check_specialised_kernel(*made);
    }
    return made;
  }

  // There are at most a few dozen for an instruction set, so they are never dropped.
  shared_kernel& find_or_make_general(const plan::general_kernel& kernel) {
    for (shared_kernel& shared : general_) {
      if (shared.kernel == kernel) return shared;
    }
    general_.push_back({kernel, jit::make_executable(jit::generate(plan::plan_general(kernel)))});
    return general_.back();
  }

  std::mutex mutex_;
  entries recent_;  // most recently used first
  std::unordered_map<key, entries::iterator, key_hash> index_;
  std::vector<shared_kernel> general_;
};

}  // namespace

std::shared_ptr<const prepared_transform> prepare(const transform_desc& desc,
                                                  const settings& chosen) {
  // Never destroyed, so that other static destructors can still create transforms.
  static auto* const cache = new kernel_cache;
  return cache->find_or_make(desc, chosen);
}

plan::pack_plan whole_matrix_plan(const prepared_transform& prepared) {
  return specialised_plan(prepared).value_or(plan::plan_general(prepared.general));
}

}  // namespace tilepack::runtime
