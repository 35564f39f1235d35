// Calls on a layout with scales: random ones, and the check of one.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include <tilepack/tilepack.hpp>

#include "tests/support/random_case.hpp"

namespace tilepack::test {

enum class scaled_job { finding, given, importing, unpacking, looking_up };
inline constexpr std::array scaled_jobs{scaled_job::finding, scaled_job::given,
                                        scaled_job::importing, scaled_job::unpacking,
                                        scaled_job::looking_up};

struct scaled_case {
  transform_desc desc;  // no field is `at_run_time`
  transform_args args;  // without pointers or a shape
  bool defers_shape = false;
  std::uint32_t data_seed = 0;
};

std::string to_string(const scaled_case& call);

scaled_case any_scaled_case(case_source& source, scaled_job job, dim largest_extent);

// Holds the call against the reference, guard pages, and a footprint worked out from the manual's
// formula. Returns what is wrong, or nothing. `around` is given the library's calls, to run them.
using call_wrapper = std::function<void(const std::function<void()>& calls)>;
std::string first_fault(
    const scaled_case& call, isa level,
    const call_wrapper& around = [](const auto& calls) { calls(); });

}  // namespace tilepack::test
