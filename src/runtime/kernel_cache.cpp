#include "src/runtime/kernel_cache.hpp"

#include <cstddef>
#include <list>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "jit/pack/generator.hpp"
#include "src/layout/measure.hpp"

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
  return plan::plan_specialised(*matrix, prepared.target, prepared.size_classes);
}

class kernel_cache {
 public:
  std::shared_ptr<const prepared_transform> find_or_make(const transform_desc& desc, isa target) {
    // Generating under the lock is what gives racing threads one kernel.
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto found = index_.find({desc, target}); found != index_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
      return recent_.front();
    }
    // The list only grows by splicing, which cannot fail after the index has taken the entry.
    entries made{make(desc, target)};
    index_.emplace(key{desc, target}, made.begin());
    recent_.splice(recent_.begin(), made);
    if (recent_.size() > most_cached_transforms) {
      index_.erase({recent_.back()->valid.desc, recent_.back()->target});
      recent_.pop_back();
    }
    return recent_.front();
  }

 private:
  using entries = std::list<std::shared_ptr<const prepared_transform>>;
  using key = std::pair<transform_desc, isa>;

  struct key_hash {
    std::size_t operator()(const key& of) const noexcept {
      return std::hash<transform_desc>{}(of.first) + static_cast<std::size_t>(of.second);
    }
  };

  std::shared_ptr<const prepared_transform> make(const transform_desc& desc, isa target) {
    auto made = std::make_shared<prepared_transform>();
    made->valid = layout::validate(desc);
    made->target = target;
    if (const auto matrix = known_geometry(made->valid)) {
      made->sizes = layout::sizes_of(*matrix, layout::whole(*matrix));
    }
    if (target == isa::reference) return made;

    // Any call may bring a window, and `execute` must not generate code then.
    made->general = plan::general_kernel_for(made->valid, target);
    made->size_classes = plan::size_classes_for(cpu::host(), made->valid.element_bytes);
    made->general_code = general_code(made->general);
    if (const auto plan = specialised_plan(*made)) {
      made->specialised_code = jit::make_executable(jit::generate(*plan));
    }
    return made;
  }

  // There are at most a few dozen for an instruction set, so they are never dropped.
  jit::executable_code general_code(const plan::general_kernel& kernel) {
    for (const auto& [held, code] : general_) {
      if (held == kernel) return code;
    }
    return general_
        .emplace_back(kernel, jit::make_executable(jit::generate(plan::plan_general(kernel))))
        .second;
  }

  std::mutex mutex_;
  entries recent_;  // most recently used first
  std::unordered_map<key, entries::iterator, key_hash> index_;
  std::vector<std::pair<plan::general_kernel, jit::executable_code>> general_;
};

}  // namespace

std::shared_ptr<const prepared_transform> prepare(const transform_desc& desc, isa target) {
  // Never destroyed, so that other static destructors can still create transforms.
  static auto* const cache = new kernel_cache;
  return cache->find_or_make(desc, target);
}

plan::pack_plan whole_matrix_plan(const prepared_transform& prepared) {
  return specialised_plan(prepared).value_or(plan::plan_general(prepared.general));
}

}  // namespace tilepack::runtime
