// The benchmark's command line.
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <iostream>
#include <span>
#include <string_view>

#include "bench/bytes_written.hpp"
#include "bench/report.hpp"

namespace tilepack::bench {
namespace {

void print_usage() {
  std::cout << R"(Usage: ./dev bench [FILTER] [--rounds=N] [--shapes=FILE] [--seed=N] [--plots=DIR]
                   [--benchmark_...]
       ./dev bench --bytes-written

  FILTER         a regular expression that selects rows, such as warm, 'warm/block|create',
                 warm/model/bf16/k_by_n, warm/stage, 'gemm|matmul', gemm/f32/128x768x768,
                 random, sweep/k/bf16, misaligned, threads or pack_then_multiply;
                 --benchmark_list_tests names them all
  --rounds=N     turns that each contender takes (default 63; fewer on the largest shapes)
  --shapes=FILE  other shapes, in the form of bench/pack-shapes.csv
  --seed=N       another draw of the random rows (default 1)
  --plots=DIR    draws the rows that ran, as SVG files

--bytes-written times nothing: it counts the bytes that each library writes for small blocks.
--benchmark_out=FILE saves every median as JSON. TILEPACK_MAX_ISA limits the peers too.
)";
}

struct arguments {
  std::string filter = benchmark::GetBenchmarkFilter();
  std::string shapes_path = TILEPACK_SHAPES_PATH;
  std::string plots_directory{};
  int rounds = 63;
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

// Before the rows run, so that a bad path does not waste them.
std::string make_plots_directory(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure)
    throw std::runtime_error("--plots is '" + path +
                             "'; use a directory that exists or can be made (" + failure.message() +
                             ")");
  return path;
}

arguments parse_arguments(std::span<char*> words) {
  arguments result;
  for (const std::string_view word : words) {
    const std::string value(word.substr(word.find('=') + 1));
    if (word.starts_with("--rounds="))
      result.rounds = parse_positive("--rounds", value);
    else if (word.starts_with("--seed="))
      result.seed = parse_positive("--seed", value);
    else if (word.starts_with("--plots="))
      result.plots_directory = make_plots_directory(value);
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

// The tables come at the end; until then a terminal shows which row finished last.
class progress_reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    has_run_ = true;
    show(runs.front().run_name.function_name);
  }
  void Finalize() override { show(""); }

  bool has_run() const { return has_run_; }

 private:
  static void show(const std::string& text) {
    if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\033[K" << text;
  }

  bool has_run_ = false;
};

int run_benchmark(const arguments& given) {
  if (given.bytes_written) {
    print_bytes_written(load_peers());
    return 0;
  }
  campaign run{read_shapes(given.shapes_path), load_peers(), given.rounds,
               static_cast<unsigned>(given.seed)};
  register_pack_rows(run);
  register_thread_rows(run);
  register_stage_rows(run);
  register_create_rows(run);
  register_product_rows(run);
  progress_reporter progress;
  if (benchmark::RunSpecifiedBenchmarks(&progress, given.filter) == 0) return 1;
  if (!progress.has_run()) return 0;  // The rows were only listed.
  print_shapes(run);
  print_sweeps(run);
  print_threads(run);
  print_stages(run);
  print_products(run);
  print_goals(run);
  if (!given.plots_directory.empty()) write_plots(run, given.plots_directory);
  return 0;
}

}  // namespace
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
