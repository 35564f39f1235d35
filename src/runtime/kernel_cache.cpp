#include "src/runtime/kernel_cache.hpp"

#include <cstddef>
#include <list>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "jit/pack/generator.hpp"
#include "src/layout/sizes.hpp"
#include "src/plan/tile_shapes.hpp"
#include "src/runtime/self_check.hpp"

namespace tilepack::runtime {
namespace {

// With a page of code each, about 5 MiB.
constexpr std::size_t most_cached_transforms = 1024;

// Half of an instruction cache. A larger kernel is made of smaller tiles, or not specialised.
constexpr std::size_t most_code_bytes = 16 << 10;

bool is_fixed(const layout::valid_desc& valid) {
  return layout::first_run_time_field(valid.desc) == nullptr;
}

std::optional<plan::pack_plan> specialised_plan(const prepared_transform& prepared) {
  if (!is_fixed(prepared.valid)) return std::nullopt;
  return plan::plan_specialised(prepared.valid, layout::whole_call(prepared.valid),
                                prepared.general.family, prepared.routes);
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
    plan::general_kernel asked;
    plan::general_kernel kernel;
    jit::executable_code code;
    bool verified = false;
  };

  std::shared_ptr<const prepared_transform> make(const transform_desc& desc,
                                                 const settings& chosen) {
    auto made = std::make_shared<prepared_transform>();
    made->valid = layout::validate(desc);
    made->chosen = chosen;
    if (is_fixed(made->valid) && layout::first_operand_field(made->valid) == nullptr) {
      made->sizes = layout::buffer_bytes(made->valid, layout::whole_call(made->valid), automatic);
    }
    if (chosen.target == isa::reference) return made;

    // Any call may bring a window, and `execute` must not generate code then.
    shared_kernel& shared =
        find_or_make_general(plan::general_kernel_for(made->valid, chosen.target));
    made->general = shared.kernel;
    made->routes = plan::routing_for(cpu::host(), made->general.family);
    made->quick = plan::quick_cut::of(made->valid, made->general, made->routes);
    made->general_code = shared.code;
    if (chosen.verify && !shared.verified) {
      check_general_kernel(*made);
      shared.verified = true;
    }

    if (const auto plan = specialised_plan(*made)) {
      const std::vector<std::uint8_t> code = jit::generate(*plan);
      if (code.size() > most_code_bytes) return made;
      made->specialised_code = jit::make_executable(code);
      if (chosen.verify) check_specialised_kernel(*made);
    }
    return made;
  }

  shared_kernel& find_or_make_general(const plan::general_kernel& kernel) {
    for (shared_kernel& shared : general_) {
      if (shared.asked == kernel) return shared;
    }
    if (general_.size() >= most_cached_transforms) {
      std::erase_if(general_, [](const shared_kernel& old) { return old.code.use_count() == 1; });
    }
    plan::general_kernel fitted = kernel;
    std::vector<std::uint8_t> code = jit::generate(plan::plan_general(fitted));
    while (code.size() > most_code_bytes && fitted.family.times_shrunk < plan::most_times_shrunk) {
      ++fitted.family.times_shrunk;
      fitted.usual_columns = 0;
      code = jit::generate(plan::plan_general(fitted));
    }
    general_.push_back({kernel, fitted, jit::make_executable(code)});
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
  if (!prepared.specialised_code) return plan::plan_general(prepared.general);
  return specialised_plan(prepared).value_or(plan::plan_general(prepared.general));
}

}  // namespace tilepack::runtime
