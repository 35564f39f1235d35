#include "src/cli/verify_command.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <ostream>
#include <string>
#include <vector>

#include "src/cli/check_descriptor.hpp"
#include "src/cli/message.hpp"
#include "src/cli/sweep.hpp"

namespace tilepack::cli {
namespace {

constexpr dim most_reported_failures = 10;

// While it lives, a kernel that faults ends the program with `line` instead of a bare signal.
class crash_report {
 public:
  explicit crash_report(const std::string& line) {
    pending = line.c_str();
    for (std::size_t i = 0; i < faults.size(); ++i) previous_[i] = std::signal(faults[i], report);
  }
  crash_report(const crash_report&) = delete;
  crash_report& operator=(const crash_report&) = delete;
  ~crash_report() {
    for (std::size_t i = 0; i < faults.size(); ++i) std::signal(faults[i], previous_[i]);
  }

 private:
  static constexpr std::array faults{SIGSEGV, SIGBUS, SIGILL};
  static inline std::atomic<const char*> pending;

  static void report(int /*signal*/) {
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, pending, std::strlen(pending));
    ::_exit(1);
  }

  std::array<void (*)(int), faults.size()> previous_{};
};

std::vector<isa> generated_isas(isa ceiling) {
  const transform_desc empty{0, 0, {data_type::f32}, {data_type::f32}};
  std::vector<isa> levels;
  for (const isa level : {isa::avx2, isa::avx512, isa::avx512_bf16}) {
    if (level <= ceiling && transform(empty, {level}).selected_isa() == level) {
      levels.push_back(level);
    }
  }
  return levels;
}

}  // namespace

verify_report check_kernels(const verify_arguments& arguments,
                            const std::function<void(const kernel_fault&)>& on_failure) {
  const std::vector<isa> levels = generated_isas(arguments.kernel_options.max_isa);
  if (levels.empty()) {
    fail(
        "nothing to verify: generated code needs avx2, and the CPU, --max-isa or "
        "TILEPACK_MAX_ISA rules it out");
  }

  verify_report found{levels};
  const auto check = [&](const transform_desc& desc) {
    const descriptor_check expected(desc);
    ++found.descriptors;
    for (const isa level : levels) {
      const std::string again =
          "tilepack verify --max-isa " + to_string(level) + " --desc '" + to_string(desc) + "'";
      const std::string last_words = "tilepack: a kernel crashed; to repeat it: " + again + "\n";
      const crash_report report(last_words);
      const std::string fault = expected.first_fault(level);
      if (fault.empty() || ++found.failed > most_reported_failures) continue;
      found.first_failures.push_back({level, fault, again});
      if (on_failure) on_failure(found.first_failures.back());
    }
  };
  if (arguments.only) {
    check(*arguments.only);
  } else {
    for_each_in_sweep(arguments.seed, arguments.cases, check);
  }
  return found;
}

void require_success(const verify_report& report) {
  if (report.failed == 0) return;
  fail(report.failed, " of ", report.descriptors * std::ssize(report.levels),
       " checks failed; set TILEPACK_MAX_ISA below the instruction set named, and please report "
       "this");
}

void run_verify(const verify_arguments& arguments, std::ostream& out) {
  const verify_report report = check_kernels(arguments, [&](const kernel_fault& each) {
    out << each.level << ": " << each.fault << "; to repeat it:\n  " << each.command << '\n'
        << std::flush;
  });
  require_success(report);
  for (const isa level : report.levels) {
    out << level << ": " << report.descriptors
        << (report.descriptors == 1 ? " descriptor matches" : " descriptors match")
        << " the reference\n";
  }
}

}  // namespace tilepack::cli
