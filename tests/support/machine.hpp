// Where kernels run: one test program links the CPU's version of this, the other the simulator's.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <tilepack/options.hpp>

#include "tests/simulator/observe.hpp"

namespace tilepack::test {

bool is_simulated();

// While the result lives, the simulated CPU lacks these. A real one stays as it is.
std::shared_ptr<void> hide_features(cpu::feature_set hidden);

// Runs `calls`. The simulator also says what their kernels did.
std::optional<simulator::observation> run_on_machine(isa allowed,
                                                     const std::function<void()>& calls);

}  // namespace tilepack::test
