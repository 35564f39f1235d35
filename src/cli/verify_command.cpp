#include "src/cli/verify_command.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "src/cli/message.hpp"
#include "src/cli/product_sweep.hpp"
#include "src/cli/sweep.hpp"

namespace tilepack::cli {
namespace {

constexpr dim most_reported_failures = 10;
constexpr std::size_t most_buffer_bytes = std::size_t{1} << 30U;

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

std::vector<isa> ceilings_to_try(const options& opts, verify_report& found) {
  const transform_desc empty{0, 0, {data_type::f32}, {data_type::f32}};
  if (transform(empty, opts).selected_isa() == isa::reference) {
    fail(
        "nothing to verify: generated code needs avx2, and the CPU, --max-isa or "
        "TILEPACK_MAX_ISA rules it out");
  }
  std::vector<isa> ceilings{isa::avx2,        isa::avx2_vnni,   isa::avx512,
                            isa::avx512_vnni, isa::avx512_bf16, isa::amx};
  const isa highest = std::min(opts.max_isa, describe_cpu().best);
  std::erase_if(ceilings, [&](isa level) { return level > highest; });
  if (highest == isa::amx && why_no_amx() != nullptr) {
    found.why_no_amx = why_no_amx();
    ceilings.pop_back();
  }
  return ceilings;
}

// `options::verify` would check the kernels, but not on this matrix.
void require_matrix_to_check(const transform_desc& desc) {
  for (const dim field : {desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride}) {
    if (field != at_run_time) continue;
    fail("the descriptor has a field at_run_time; give a number, which is also tried at run time");
  }
  transform_args all;
  if (desc.gather != index_type::none) {
    all.source_rows = std::max<dim>(desc.src.order == source_order::k_by_n ? desc.k : desc.n, 1);
  }
  const transform_bytes sizes = transform(desc, {isa::reference}).buffer_bytes(all);
  const std::size_t largest = std::max(
      {sizes.src, sizes.dst, sizes.column_sums, sizes.scales, sizes.zero_points, sizes.indices});
  if (largest <= most_buffer_bytes) return;
  fail("a buffer of the descriptor has ", largest, " bytes, but verify takes at most ",
       most_buffer_bytes);
}

struct verdict {
  std::set<isa> matched;
  std::vector<kernel_fault> faults;
};

// Several ceilings may lead to one kernel, which counts once whether it is right or wrong.
verdict construct_under(const std::vector<isa>& ceilings, const any_desc& desc) {
  verdict found;
  const std::string text = text_of(desc);
  for (const isa level : ceilings) {
    const std::string again =
        "tilepack verify --max-isa " + to_string(level) + " --desc '" + text + "'";
    const std::string last_words = "tilepack: a kernel crashed; to repeat it: " + again + "\n";
    const crash_report report(last_words);
    const options checking{.max_isa = level, .verify = true, .allow_fallback = false};
    try {
      found.matched.insert(std::visit(
          [&](const auto& each) { return create(each, checking).selected_isa(); }, desc));
    } catch (const error& refusal) {
      if (refusal.status() != status::wrong_kernel) throw;
      const std::string message = refusal.what();
      const std::string fault = message.substr(0, message.find(';'));  // less the advice for C++
      if (found.faults.empty() || found.faults.back().fault != fault) {
        found.faults.push_back({level, fault, again});
      }
    }
  }
  return found;
}

void print_matches(std::ostream& out, isa level, dim count, const char* noun) {
  if (count == 0) return;
  out << level << ": " << count << ' ' << noun << (count == 1 ? " matches" : "s match")
      << " the reference\n";
}

}  // namespace

verify_report check_kernels(const verify_arguments& arguments,
                            const std::function<void(const kernel_fault&)>& on_failure) {
  verify_report found;
  const std::vector<isa> ceilings = ceilings_to_try(arguments.kernel_options, found);
  const auto check = [&](const any_desc& desc) {
    const auto count = std::holds_alternative<transform_desc>(desc) ? &verify_counts::descriptors
                                                                    : &verify_counts::products;
    const verdict result = construct_under(ceilings, desc);
    ++(found.swept.*count);
    for (const isa level : result.matched) ++(found.matched[level].*count);
    for (const kernel_fault& fault : result.faults) {
      if (++found.failed > most_reported_failures) break;
      found.first_failures.push_back(fault);
      if (on_failure) on_failure(fault);
    }
  };
  if (arguments.only) {
    if (const auto* desc = std::get_if<transform_desc>(&*arguments.only)) {
      require_matrix_to_check(*desc);
    }
    check(*arguments.only);
  } else {
    for_each_in_sweep(arguments.seed, arguments.cases, check);
    for_each_product(static_cast<double>(arguments.cases) / default_verify_cases, check);
  }
  return found;
}

void require_success(const verify_report& report) {
  if (report.failed == 0) return;
  dim checks = report.failed;
  for (const auto& [level, counts] : report.matched) checks += counts.descriptors + counts.products;
  fail(report.failed, " of ", checks,
       " checks failed; set TILEPACK_MAX_ISA below the instruction set named, and please report "
       "this");
}

void run_verify(const verify_arguments& arguments, std::ostream& out) {
  const verify_report report = check_kernels(arguments, [&](const kernel_fault& each) {
    out << each.level << ": " << each.fault << "; to repeat it:\n  " << each.command << '\n'
        << std::flush;
  });
  require_success(report);
  for (const auto& [level, counts] : report.matched) {
    print_matches(out, level, counts.descriptors, "descriptor");
    print_matches(out, level, counts.products, "product");
  }
  if (!report.why_no_amx.empty()) out << "amx is not checked: " << report.why_no_amx << '\n';
}

}  // namespace tilepack::cli
