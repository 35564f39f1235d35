#include "src/cli/info_command.hpp"

#include <cstdlib>
#include <iomanip>
#include <ostream>
#include <tilepack/tilepack.hpp>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

job_level multiply_level(data_type a, data_type b, data_type c, const options& opts,
                         bool quantize_a = false) {
  gemm_desc desc{1, 16, 16, a, gemm::preferred_layout(a, b, opts), c};
  desc.quantize_a = quantize_a;
  const gemm product(desc, opts);
  return {(quantize_a ? "quantize_a " : "multiply ") + to_string(a) + " x " + to_string(b),
          product.selected_isa(), product.why_no_better_isa()};
}

std::string feature_names(const cpu_info& cpu, bool present) {
  std::string names;
  for (const cpu_feature& feature : cpu.features) {
    if (feature.present == present) names.append(names.empty() ? "" : " ").append(feature.name);
  }
  return names.empty() ? "none" : names;
}

}  // namespace

machine_report examine_machine(const std::string& version, const options& kernel_options) {
  using enum data_type;
  const transform packer({4, 4, {bf16}, {bf16}}, kernel_options);
  machine_report report{
      version, describe_cpu(), {{"pack", packer.selected_isa(), packer.why_no_better_isa()}}, {}};
  for (const data_type type : {f32, bf16})
    report.jobs.push_back(multiply_level(type, type, f32, kernel_options));
  for (const data_type a : {u8, s8}) {
    for (const data_type b : {s8, u8})
      report.jobs.push_back(multiply_level(a, b, s32, kernel_options));
  }
  report.jobs.push_back(multiply_level(f16, f16, f32, kernel_options));
  for (const bool quantize_a : {false, true})
    report.jobs.push_back(multiply_level(bf16, s4, f32, kernel_options, quantize_a));
  for (const char* name :
       {"TILEPACK_MAX_ISA", "TILEPACK_VERIFY", "TILEPACK_VERBOSE", "TILEPACK_PERF_MAP"}) {
    const char* value = ::secure_getenv(name);  // As the library reads them.
    report.environment.push_back(
        {name, value != nullptr ? std::optional<std::string>(value) : std::nullopt});
  }
  return report;
}

void print_text(std::ostream& out, const machine_report& report) {
  const auto row = [&](const std::string& label) -> std::ostream& {
    return out << "  " << std::left << std::setw(22) << label;
  };
  const cpu_info& cpu = report.cpu;
  out << "tilepack " << report.version << "\n\nCPU\n";
  row("name") << (cpu.name.empty() ? "unknown" : printable(cpu.name)) << '\n';
  row("highest level") << cpu.best << '\n';
  row("has") << feature_names(cpu, true) << '\n';
  row("lacks") << feature_names(cpu, false) << '\n';
  row("data caches") << "L1 " << cpu.level1_bytes / 1024 << " KiB, L2 " << cpu.level2_bytes / 1024
                     << " KiB, last level " << cpu.last_level_bytes / 1024 << " KiB\n";
  out << "\nWhat is used, and why nothing better\n";
  for (const auto& [job, level, reason] : report.jobs) {
    row(job) << std::setw(13) << level << (reason.empty() ? "no level has more for it" : reason)
             << '\n';
  }
  out << "\nEnvironment\n";
  for (const auto& [name, value] : report.environment)
    row(name) << (value ? quote(*value) : "not set") << '\n';
}

}  // namespace tilepack::cli
