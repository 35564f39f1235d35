#include "tests/support/machine.hpp"

namespace tilepack::test {

bool is_simulated() { return false; }

std::shared_ptr<void> hide_features(cpu::feature_set /*hidden*/) { return nullptr; }

std::optional<simulator::observation> run_on_machine(isa /*allowed*/,
                                                     const std::function<void()>& calls) {
  calls();
  return std::nullopt;
}

}  // namespace tilepack::test
