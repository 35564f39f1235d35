// What a sparse check reports.
#pragma once

#include <cstdint>
#include <functional>
#include <sstream>
#include <string>

#include <tilepack/tilepack.hpp>

#include "tests/support/machine.hpp"

namespace tilepack::test {

struct sparse_verdict {
  std::string fault;                  // the first, with the case, or nothing
  std::int64_t streaming_stores = 0;  // only the simulator counts them
};

inline sparse_verdict verdict_of_calls(isa level, const std::function<void()>& calls) {
  const auto seen = run_on_machine(level, calls);
  return seen ? sparse_verdict{seen->fault, seen->streaming_stores} : sparse_verdict{};
}

// Runs a `Check`, and adds the case to its fault.
template <class Check, class Case>
sparse_verdict with_the_case(const Case& call, isa level) {
  sparse_verdict verdict;
  try {
    verdict = Check(call, level).check();
  } catch (const error& refusal) {
    verdict.fault = std::string("refused: ") + refusal.what();
  }
  if (verdict.fault.empty()) return verdict;
  std::ostringstream report;
  report << verdict.fault << "\n  on " << level << ": " << call;
  return {report.str()};
}

}  // namespace tilepack::test
