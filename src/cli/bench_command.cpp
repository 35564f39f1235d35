#include "src/cli/bench_command.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>
#include <tilepack/tilepack.hpp>

#include "src/cli/measure/entries.hpp"
#include "src/cli/measure/fastest_copy.hpp"
#include "src/cli/measure/peak.hpp"
#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

constexpr int bench_rounds = 15;

// Options for each level at which `level_of` has a kernel of its own.
template <typename LevelOf>
std::vector<options> distinct_levels(options opts, const LevelOf& level_of) {
  std::vector<options> found;
  for (isa level = level_of(opts); level != isa::reference; level = level_of(opts)) {
    found.insert(found.begin(), {.max_isa = level, .verify = true});
    using enum isa;
    const isa ladder[] = {reference, avx2, avx2_vnni, avx512, avx512_vnni, avx512_bf16, amx};
    opts.max_isa = *std::prev(std::find(std::begin(ladder), std::end(ladder), level));
  }
  return found;
}

timed_case time_packing(const bench::shape& packed, const options& ceiling) {
  const auto levels = distinct_levels(
      ceiling, [&](const options& opts) { return transform(packed.desc, opts).selected_isa(); });
  bench::race row{.rounds = bench_rounds};
  bench::packing field(row, packed.desc, bench::cache::warm);
  for (const options& opts : levels)
    field.enter(to_string(opts.max_isa), bench::whole_matrix_packer(transform(packed.desc, opts)));
  row.contenders.push_back(bench::enter_fastest_copy("copy", field.turns, field.memory));
  row.run();
  timed_case result{packed.name(), row.bytes, {}};
  for (const options& opts : levels)
    result.levels.push_back(
        {opts.max_isa, row.seconds.at(to_string(opts.max_isa)), row.seconds.at("copy")});
  return result;
}

timed_case time_product(const bench::product& shape, const options& ceiling) {
  const auto levels = distinct_levels(
      ceiling, [&](const options& opts) { return bench::kernel_for(shape, opts).selected_isa(); });
  bench::race row{.rounds = bench_rounds};
  const bench::product_data data(shape);
  for (const options& opts : levels) {
    bench::enter_product(row, to_string(opts.max_isa), data, opts);
    bench::enter_peak(row, "peak " + to_string(opts.max_isa), shape, opts.max_isa);
  }
  row.run();
  timed_case result{shape.name(), row.operations, {}};
  for (const options& opts : levels) {
    const std::string name = to_string(opts.max_isa);
    result.levels.push_back({opts.max_isa, row.seconds.at(name), row.seconds.at("peak " + name)});
  }
  return result;
}

void print_table(std::ostream& out, const char* title, const std::vector<timed_case>& cases) {
  if (cases.empty()) return;
  std::set<isa> levels;
  for (const timed_case& each : cases)
    for (const level_time& time : each.levels) levels.insert(time.level);
  constexpr int name_width = 30;
  constexpr int cell_width = 14;
  out << '\n' << title << "\n\n| " << std::left << std::setw(name_width) << "case" << std::right;
  for (const isa level : levels) out << " | " << std::setw(cell_width) << level;
  out << " |\n| " << std::string(name_width, '-');
  for (std::size_t i = 0; i < levels.size(); ++i)
    out << " | " << std::string(cell_width - 1, '-') << ':';
  for (const timed_case& each : cases) {
    out << " |\n| " << std::left << std::setw(name_width) << each.name << std::right;
    for (const isa level : levels) {
      const auto time = std::ranges::find(each.levels, level, &level_time::level);
      if (time == each.levels.end())
        out << " | " << std::string(cell_width, ' ');
      else
        out << " | " << std::fixed << std::setprecision(1) << std::setw(cell_width - 7)
            << each.work / time->seconds / 1e9 << " (" << std::setw(3)
            << std::lround(100 * time->limit_seconds / time->seconds) << "%)";
    }
  }
  out << " |\n";
}

nlohmann::json cases_json(const std::vector<timed_case>& cases, const char* work,
                          const char* limit) {
  auto array = nlohmann::json::array();
  for (const timed_case& each : cases)
    for (const level_time& time : each.levels)
      array.push_back({{"case", each.name},
                       {"isa", to_string(time.level)},
                       {work, each.work},
                       {"seconds", time.seconds},
                       {limit, time.limit_seconds}});
  return array;
}

}  // namespace

bench_report run_bench(const std::string& version, const bench_arguments& arguments) {
  const options& ceiling = arguments.kernel_options;
  const multiplication probe = bench::kernel_for({bench::f32_types, 1, 16, 16}, ceiling);
  if (probe.selected_isa() == isa::reference)
    fail("there is no generated code to time: ", probe.why_no_better_isa());

  const auto is_chosen = [&](const auto& each) {
    return each.name().find(arguments.filter) != std::string::npos;
  };
  bench_report report{version, describe_cpu().name, {}, {}};
  for (const bench::shape& packed : bench::listed_shapes())
    if (is_chosen(packed)) report.packing.push_back(time_packing(packed, ceiling));
  for (const bench::product_types& types : {bench::f32_types, bench::bf16_types, bench::u8s8_types})
    for (const auto listed : {bench::small_products, bench::large_products})
      for (const bench::product& shape : listed(types))
        if (is_chosen(shape)) report.products.push_back(time_product(shape, ceiling));
  if (report.packing.empty() && report.products.empty())
    fail("--filter ", quote(arguments.filter),
         " is in no case's name; use a part of one, such as bf16 or 64x64");
  return report;
}

void print_text(std::ostream& out, const bench_report& report) {
  out << "tilepack " << report.version << " on one thread of "
      << (report.cpu.empty() ? "an unnamed CPU" : printable(report.cpu))
      << ". Every kernel agrees with the reference.\n";
  print_table(out, "Packing K x N: GB/s, and the share of the fastest copy's speed",
              report.packing);
  print_table(out, "Multiplying [terms x] M x N x K: GOP/s, and the share of that level's peak",
              report.products);
}

void print_json(std::ostream& out, const bench_report& report) {
  const nlohmann::json object{
      {"version", report.version},
      {"cpu", report.cpu},
      {"packing", cases_json(report.packing, "bytes", "copy_seconds")},
      {"products", cases_json(report.products, "operations", "peak_seconds")}};
  out << object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
}

}  // namespace tilepack::cli
