#include "src/pack/prepare.hpp"

#include <cstddef>
#include <vector>

#include <tilepack/text.hpp>

#include "jit/pack/generator.hpp"
#include "jit/pack/quantizer.hpp"
#include "src/cache/install_kernel.hpp"
#include "src/pack/plan/planner.hpp"
#include "src/pack/quantize.hpp"
#include "src/pack/scaled_calls.hpp"
#include "src/pack/self_check.hpp"
#include "src/pack/sizes.hpp"

namespace tilepack::packing {
namespace {

// Half of an instruction cache. A matrix whose kernel would be larger is left to the general one.
constexpr std::size_t most_code_bytes = 16 << 10;

bool is_fixed(const valid_desc& valid) { return first_run_time_field(valid.desc) == nullptr; }

struct own_kernel {
  pack_plan plan;
  std::vector<std::uint8_t> code;
};

std::optional<own_kernel> specialise(const valid_desc& valid, const general_kernel& kernel,
                                     const routing& routes) {
  if (!is_fixed(valid) || valid.desc.dst.scales) return std::nullopt;
  std::optional<pack_plan> plan = plan_specialised(valid, whole_call(valid), kernel, routes);
  auto code = plan ? jit::generate_within(*plan, most_code_bytes) : std::nullopt;
  if (!plan || !code) return std::nullopt;
  return own_kernel{std::move(*plan), std::move(*code)};
}

std::size_t hash_of(const general_kernel& kernel) {
  auto mixed = static_cast<std::size_t>(kernel.width + kernel.key.sums_factor);
  for (const std::optional<buffer_form>& form : kernel.key.forms) {
    if (!form) continue;
    for (const dim field : {static_cast<dim>(form->type), form->step, form->gathered_rows}) {
      mixed = mixed * 131 + static_cast<std::size_t>(field);
    }
  }
  return mixed + static_cast<std::size_t>(kernel.key.band_rows) * 8191;
}

std::shared_ptr<shared_kernel> make_general(const general_kernel& kernel) {
  auto made = std::make_shared<shared_kernel>();
  made->general = kernel;
  made->routes = routing_for(cpu::host(), kernel);
  const std::vector<std::uint8_t> code = jit::generate(plan_general(kernel, made->routes));
  made->code = install_kernel(code, kernel.key.target, *made, [&] {
    return "transform of any shape, " + to_string(kernel.key) +
           (kernel.width != 0 ? ", panels of " + std::to_string(kernel.width) : "");
  });
  return made;
}

std::shared_ptr<prepared_transform> without_kernels(const transform_desc& desc, settings chosen) {
  auto made = std::make_shared<prepared_transform>();
  made->valid = validate_to_run(desc);
  made->chosen = chosen;
  if (is_fixed(made->valid) && first_operand_field(made->valid) == nullptr) {
    const call all = whole_call(made->valid);
    made->sizes = {.src = bytes_read(made->valid, all, automatic),
                   .dst = bytes_written(made->valid, all, automatic)};
  }
  return made;
}

std::shared_ptr<const shared_kernel> find_general(const turn_to_generate& turn,
                                                  const valid_desc& valid, isa target) {
  const general_kernel asked = general_kernel_for(valid, target);
  return find_or_make<shared_kernel>(turn, asked, hash_of(asked),
                                     [&](const turn_to_generate&) { return make_general(asked); });
}

std::shared_ptr<const shared_quantizer> find_quantizer(const turn_to_generate& turn,
                                                       const quantizer_key& key) {
  const std::size_t hash = static_cast<std::size_t>(key.elements) * data_types.size() +
                           static_cast<std::size_t>(key.source);
  return find_or_make<shared_quantizer>(turn, key, hash, [&](const turn_to_generate&) {
    auto made = std::make_shared<shared_quantizer>();
    made->key = key;
    made->code = install_kernel(jit::generate(key), key.target, *made,
                                [&] { return "transform of any shape, " + to_string(key); });
    return made;
  });
}

// A layout with scales has one kernel for all its calls.
void add_scaled_kernel(const turn_to_generate& turn, prepared_transform& made) {
  if (made.valid.finds_scales()) {
    made.shared = find_quantizer(turn, quantizer_key_of(made.valid, made.chosen.target));
    made.whole_matrix_kernel = entry_of(made.quantizer().code);
  } else {
    made.elements = std::make_unique<const valid_desc>(elements_of(made.valid));
    made.shared = find_general(turn, *made.elements, made.chosen.target);
    made.whole_matrix_kernel = entry_of(made.general().code);
  }
  if (made.chosen.verify) check_scaled_kernel(made);
}

// Any call may bring a window, and `execute` must not generate code then.
void add_general_kernel(const turn_to_generate& turn, prepared_transform& made) {
  made.shared = find_general(turn, made.valid, made.chosen.target);
  const shared_kernel& general = made.general();
  if (prepared_call::serves(made.valid, general.routes)) {
    made.call.emplace(made.valid, general.general.key, general.routes);
  }
  made.whole_matrix_kernel = entry_of(general.code);
  if (!made.chosen.verify || general.verified) return;
  check_general_kernel(made);
  general.verified = true;
}

void add_specialised_kernel(prepared_transform& made) {
  const auto own = specialise(made.valid, made.general().general, made.general().routes);
  if (!own) return;
  try {
    made.specialised_code = install_kernel(own->code, made.chosen.target, made, [&] {
      return "transform " + to_string(made.valid.desc);
    });
  } catch (const error&) {
    return;  // A process that entered its sandbox after warming up still has the general kernel.
  }
  made.whole_matrix_kernel = entry_of(made.specialised_code);
  if (!made.call) made.whole = std::make_unique<const call>(whole_call(made.valid));
}

std::shared_ptr<const prepared_transform> find_or_generate(const transform_key& key) {
  const std::size_t hash = std::hash<transform_desc>{}(key.desc);
  return find_or_make<prepared_transform>(key, hash, [&](const turn_to_generate& turn) {
    auto made = without_kernels(key.desc, key.chosen);
    if (key.chosen.target == isa::reference) return made;
    if (key.desc.dst.scales) {
      add_scaled_kernel(turn, *made);
      return made;
    }
    add_general_kernel(turn, *made);
    add_specialised_kernel(*made);
    if (key.chosen.verify) check_own_matrix(*made);
    return made;
  });
}

}  // namespace

std::shared_ptr<const prepared_transform> prepare(const transform_desc& desc, const options& opts) {
  const settings chosen = settings_for(opts);
  try {
    auto found = find_or_generate({desc, chosen});
    if (chosen.target == isa::reference && !asks_for_reference(opts)) {
      accept_fallback(opts, status::unsupported, why_without(cpu::avx2_core, opts.max_isa));
    }
    return found;
  } catch (const error& refusal) {
    if (refusal.status() != status::system_failure) throw;
    accept_fallback(opts, refusal.status(), refusal.what());
    // It stays out of the cache, so that the next object asks the system again.
    auto scalar = without_kernels(desc, {isa::reference, false});
    scalar->refusal = std::make_unique<const std::string>(refusal.what());
    return scalar;
  }
}

pack_plan whole_matrix_plan(const valid_desc& valid, isa target, bool may_specialise) {
  const general_kernel kernel =
      general_kernel_for(valid.desc.dst.scales ? elements_of(valid) : valid, target);
  const routing routes = routing_for(cpu::host(), kernel);
  const auto own = may_specialise ? specialise(valid, kernel, routes) : std::nullopt;
  return own ? own->plan : plan_general(kernel, routes);
}

}  // namespace tilepack::packing
