#include "tests/support/machine.hpp"

namespace tilepack::test {

bool is_simulated() { return true; }

std::shared_ptr<void> hide_features(cpu::feature_set hidden) {
  return std::make_shared<simulator::missing_features>(hidden);
}

std::optional<simulator::observation> run_on_machine(isa allowed,
                                                     const std::function<void()>& calls) {
  return simulator::observe(allowed, calls);
}

}  // namespace tilepack::test
