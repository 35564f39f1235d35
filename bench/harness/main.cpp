// The benchmark's command line.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <charconv>
#include <fstream>
#include <iostream>
#include <span>
#include <string_view>
#include <tilepack/tilepack.hpp>

#include "bench/cases/rows.hpp"

namespace tilepack::bench {
namespace {

void print_usage() {
  std::cout << R"(Usage: ./dev bench [FILTER] [--rounds=N] [--shapes=FILE] [--seed=N] [--plots=DIR]
                   [--benchmark_...]
       ./dev bench --bytes-written

  FILTER         a regular expression that selects rows, such as warm/block, small/f32,
                 '^(gemm|matmul)/f32' or attention; --benchmark_list_tests names them all
  --rounds=N     turns that each contender takes (default 63; fewer if calls are long)
  --shapes=FILE  other shapes, as CSV: a header, then class,type,order,k,n,source_ld,panel
  --seed=N       another draw of the random and search rows (default 1)
  --plots=DIR    draws the rows that ran, as SVG files

--bytes-written times nothing: it counts the bytes that each library writes for small blocks.
--benchmark_out=FILE saves every median as JSON. TILEPACK_MAX_ISA limits the peers too.
)";
}

struct arguments {
  std::string filter = benchmark::GetBenchmarkFilter();
  std::string shapes_path{};
  int rounds = race{}.rounds;
  int seed = 1;
  bool bytes_written = false;
};

int parse_positive(const std::string& option, const std::string& text) {
  int number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < 1)
    throw std::runtime_error(option + " is '" + text + "'; use a number from 1 to 2147483647");
  return number;
}

arguments parse_arguments(std::span<char*> words) {
  arguments result;
  for (const std::string_view word : words) {
    const std::string value(word.substr(word.find('=') + 1));
    if (word.starts_with("--rounds="))
      result.rounds = parse_positive("--rounds", value);
    else if (word.starts_with("--seed="))
      result.seed = parse_positive("--seed", value);
    else if (word.starts_with("--shapes="))
      result.shapes_path = value;
    else if (word == "--bytes-written")
      result.bytes_written = true;
    else if (word.starts_with("--"))
      throw std::runtime_error("unknown option " + std::string(word) + "; see --help");
    else
      result.filter = word;
  }
  return result;
}

// The report comes at the end; until then a terminal shows which row finished last.
class progress_reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    show(runs.front().run_name.function_name);
  }
  void Finalize() override { show(""); }

 private:
  static void show(const std::string& text) {
    if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\033[K" << text;
  }
};

// Each time is a counter, named for its contender.
void record(const race& row, benchmark::State& state) {
  state.SetIterationTime(row.seconds.at(ours));
  for (const auto& [name, seconds] : row.seconds) state.counters["seconds " + name] = seconds;
  state.counters["bytes"] = row.bytes;
  state.counters["operations"] = row.operations;
  std::string label;
  for (const std::string& note : row.notes) label.append(label.empty() ? "" : "; ").append(note);
  state.SetLabel(label);
}

int run_benchmark(const arguments& given) {
  if (given.bytes_written) {
    print_bytes_written(load_peers());
    return 0;
  }
  std::ifstream file(given.shapes_path);
  const campaign run{
      given.shapes_path.empty() ? listed_shapes() : read_shapes(file, given.shapes_path),
      load_peers(), given.rounds, static_cast<unsigned>(given.seed)};
  benchmark::AddCustomContext("cpu", describe_cpu().name);
  benchmark::AddCustomContext("level", to_string(std::min(describe_cpu().best, isa_ceiling())));
  for (const peer& other : run.peers)
    benchmark::AddCustomContext("peer " + other.name, other.version);
  for (const auto add_rows :
       {add_pack_rows, add_thread_rows, add_stage_rows, add_search_rows, add_quantize_rows,
        add_create_rows, add_product_rows, add_attention_rows})
    add_rows(run);
  progress_reporter progress;
  return benchmark::RunSpecifiedBenchmarks(&progress, given.filter) == 0 ? 1 : 0;
}

}  // namespace

void campaign::add(const std::string& name, const std::function<void(race&)>& measure) const {
  const auto run_row = [this, measure](benchmark::State& state) {
    race row{.rounds = rounds};
    while (state.KeepRunning()) {
      measure(row);
      record(row, state);
    }
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it.
  benchmark::RegisterBenchmark(name.c_str(), run_row)->Iterations(1)->UseManualTime();
}

}  // namespace tilepack::bench

int main(int argc, char** argv) {
  namespace bench = tilepack::bench;
  try {
    benchmark::Initialize(&argc, argv, bench::print_usage);
    return bench::run_benchmark(bench::parse_arguments({argv + 1, argv + argc}));
  } catch (const std::exception& e) {
    std::cerr << "tilepack_bench: " << e.what() << "\n";
    return 1;
  }
}
