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

constexpr dim most_printed_failures = 10;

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

void run_verify(const verify_arguments& arguments, std::ostream& out) {
  const std::vector<isa> levels = generated_isas(arguments.kernel_options.max_isa);
  if (levels.empty()) {
    fail(
        "nothing to verify: generated code needs avx2, and the CPU, --max-isa or "
        "TILEPACK_MAX_ISA rules it out");
  }

  dim checked = 0;
  dim failed = 0;
  const auto check = [&](const transform_desc& desc) {
    const descriptor_check expected(desc);
    ++checked;
    for (const isa level : levels) {
      const std::string again =
          "tilepack verify --max-isa " + to_string(level) + " --desc '" + to_string(desc) + "'\n";
      const std::string last_words = "tilepack: a kernel crashed; to repeat it: " + again;
      const crash_report report(last_words);
      const std::string fault = expected.first_fault(level);
      if (fault.empty() || ++failed > most_printed_failures) continue;
      out << level << ": " << fault << "; to repeat it:\n  " << again << std::flush;
    }
  };
  if (arguments.only) {
    check(*arguments.only);
  } else {
    for_each_in_sweep(arguments.seed, arguments.cases, check);
  }

  if (failed != 0) {
    fail(failed, " of ", checked * std::ssize(levels),
         " checks failed; set TILEPACK_MAX_ISA below the instruction set named, and please "
         "report this");
  }
  for (const isa level : levels) {
    out << level << ": " << checked << (checked == 1 ? " descriptor matches" : " descriptors match")
        << " the reference\n";
  }
}

}  // namespace tilepack::cli
