#include "tests/process/workload.hpp"

namespace tilepack::test {

std::string workload::step() {
  constexpr std::size_t most_kept = 16;
  const options opts{random_.one_of({isa::avx2, isa::best})};
  const checked_object made(any_job(random_), opts);
  if (made.selected_isa() == isa::reference) return "no kernel runs: " + made.why_no_better_isa();
  std::string fault = made.first_fault();
  if (kept_.size() < most_kept) {
    kept_.push_back(made);
    return fault;
  }
  checked_object& older = kept_[static_cast<std::size_t>(random_.between(0, most_kept - 1))];
  if (fault.empty()) fault = older.first_fault();
  older = made;
  return fault;
}

std::string workload::advance(int steps) {
  std::string fault;
  for (int i = 0; i < steps && fault.empty(); ++i) fault = step();
  return fault;
}

std::string workload::check_kept() const {
  for (const checked_object& object : kept_) {
    if (std::string fault = object.first_fault(); !fault.empty()) return fault;
  }
  return "";
}

}  // namespace tilepack::test
