#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <tilepack/tilepack.hpp>

#include "bench/generated_shapes.hpp"
#include "bench/report.hpp"
#include "bench/table.hpp"

namespace tilepack::bench {
namespace {

// Ratios, each with its shape's name, in ascending order.
using ratios = std::multimap<double, std::string>;

std::string cpu_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::map<std::string, std::string> fields;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();)
    if (const auto colon = line.find(": "); colon != std::string::npos)
      fields[line.substr(0, line.find('\t'))] = line.substr(colon + 2);
  // A virtual machine's name is vague; the numbers tell the generation.
  return fields["model name"] + " (family " + fields["cpu family"] + ", model " + fields["model"] +
         ")";
}

void add_row(table& rows, const std::string& what, const std::string& goal,
             const std::string& measured, bool met) {
  rows.push_back({what, goal, measured, met ? "met" : "NOT MET"});
}

void add_floor(table& rows, const std::string& what, double goal, double ratio,
               const std::string& detail) {
  add_row(rows, what, ">= " + ratio_text(goal), ratio_text(ratio) + " (" + detail + ")",
          ratio >= goal);
}

void add_ceiling(table& rows, const std::string& what, double goal, double ratio,
                 const std::string& detail) {
  add_row(rows, what, "<= " + ratio_text(goal), ratio_text(ratio) + " (" + detail + ")",
          ratio <= goal);
}

void add_worst(table& rows, const std::string& what, double goal, const ratios& all) {
  if (!all.empty()) add_ceiling(rows, what, goal, all.rbegin()->first, all.rbegin()->second);
}

double geometric_mean(const ratios& all) {
  double sum = 0;
  for (const auto& entry : all) sum += std::log(entry.first);
  return std::exp(sum / static_cast<double>(all.size()));
}

void add_packing(table& rows, const std::string& mode, const std::vector<pack_result>& measured,
                 const std::vector<stage_result>& stages, std::size_t listed) {
  ratios speedups;
  ratios over_memcpy;
  ratios over_copy;
  ratios over_specialised;
  for (const pack_result& result : measured) {
    const std::string& name = result.name;
    if (const auto speedup = result.speedup()) speedups.emplace(*speedup, name);
    if (result.packed.size_class == "model") {
      over_memcpy.emplace(result.over(specialised, plain_copy), name);
      over_copy.emplace(result.over(specialised, best_copy), name);
    }
    if (result.packed.size_class != "tiny")
      over_specialised.emplace(result.over(run_time, specialised), name);
  }
  for (const stage_result& result : stages)
    over_specialised.emplace(result.over(run_time, specialised), result.name);
  if (!speedups.empty()) {
    add_floor(rows, mode + ": faster peer / ours, geometric mean", 1.4, geometric_mean(speedups),
              std::to_string(speedups.size()) + " of " + std::to_string(listed) + " shapes");
    add_floor(rows, mode + ": faster peer / ours, worst", 0.97, speedups.begin()->first,
              speedups.begin()->second);
  }
  add_worst(rows, mode + ": ours / memcpy, worst of class model", 1.25, over_memcpy);
  add_worst(rows, mode + ": ours / fastest copy, worst of class model", 1.1, over_copy);
  add_worst(rows, mode + ": run-time / ours, worst of stages and class block up", 1.15,
            over_specialised);
}

// A jump counts in either direction. Dividing by the copy's own jump removes what is not ours: the
// edge of a cache, and the machine's drift from one row to the next.
void add_sweeps(table& rows, const results& measured) {
  constexpr double past_call_overhead_bytes = 32 << 10;
  ratios jumps;
  ratios jumps_over_copy;
  for (const auto& [series, points] : measured.sweeps) {
    for (const auto& [extent, from] : points) {
      const auto next = points.upper_bound(extent);
      // A filter may have left out the neighbour.
      if (next == points.end() || next->first > 2 * extent) continue;
      if (from.bytes() < past_call_overhead_bytes) continue;
      const pack_result& to = next->second;
      const std::string name = from.name + " to " + std::to_string(next->first);
      const auto add = [&](ratios& all, double jump) {
        all.emplace(std::max(jump, 1 / jump), name);
      };
      add(jumps,
          to.seconds.at(specialised) / from.seconds.at(specialised) * from.bytes() / to.bytes());
      add(jumps_over_copy, to.over(specialised, best_copy) / from.over(specialised, best_copy));
    }
  }
  add_worst(rows, "sweep: jump in cost per byte, worst from 32 KiB", 1.5, jumps);
  add_worst(rows, "sweep: jump in ours / fastest copy, worst from 32 KiB", 1.5, jumps_over_copy);
}

void add_fusion(table& rows, const std::string& mode, const std::vector<stage_result>& measured) {
  for (const char* rival : {fastest_passes, peer_reorder}) {
    ratios speedups;
    for (const stage_result& result : measured)
      if (result.seconds.contains(rival))
        speedups.emplace(result.over(rival, specialised), result.name);
    if (speedups.empty()) continue;
    add_floor(rows, mode + ": " + rival + " / fused, worst of " + std::to_string(speedups.size()),
              1.3, speedups.begin()->first, speedups.begin()->second);
  }
}

void add_creation(table& rows, const std::string& what, double goal, const timings& seconds) {
  if (seconds.empty()) return;
  const double ours = seconds.at(specialised);
  if (seconds.size() == 1)
    rows.push_back({what + " / peer", "<= " + ratio_text(goal), time_text(ours), "no peer"});
  for (const auto& [name, theirs] : seconds)
    if (name != specialised)
      add_ceiling(rows, std::string(what).append(" / ").append(name), goal, ours / theirs,
                  time_text(ours) + " / " + time_text(theirs));
}

// What a shape adds to a cache that has the kernel which its family shares: code and bookkeeping.
std::size_t kernel_bytes(transform_desc desc) {
  tilepack::cache::clear();
  const transform sibling(desc);
  const std::size_t before = tilepack::cache::statistics().bytes;
  desc.src.ld += 64;
  const transform added(desc);
  return tilepack::cache::statistics().bytes - before;
}

void add_code_size(table& rows, const std::vector<pack_result>& measured) {
  if (measured.empty()) return;
  std::vector<double> sizes;
  std::size_t largest = 0;
  for (const pack_result& result : measured) {
    sizes.push_back(static_cast<double>(kernel_bytes(result.packed.desc)));
    largest = std::max({largest, result.code_bytes, result.run_time_code_bytes});
  }
  const auto add = [&](const char* what, std::size_t goal, std::size_t bytes) {
    add_row(rows, what, "<= " + std::to_string(goal), std::to_string(bytes), bytes <= goal);
  };
  add("bytes of a kernel with its bookkeeping, median", 2048,
      static_cast<std::size_t>(median(sizes)));
  add("code bytes, largest, run-time kernels too", 16384, largest);
}

// The goal, and why if it is not the usual one.
std::pair<double, std::string> product_goal(const product_result& result) {
  if (result.peer_ran_f32) return {0.9, " f32"};
  if (result.shape.types.b == data_type::s8 && result.level == isa::avx2)
    return {0.55, " saturating int8"};
  return {result.shape.form == weights::plain ? 1.15 : 1.0, ""};
}

void add_products(table& rows, const std::vector<product_result>& measured) {
  std::map<std::pair<std::string, double>, ratios> by_goal;
  for (const product_result& result : measured) {
    if (!result.peer_rate) continue;
    const auto [goal, rival] = product_goal(result);
    const std::string what = result.shape.family() + ": ours / oneDNN" + rival + ", geometric mean";
    by_goal[{what, goal}].emplace(result.rate / *result.peer_rate, result.shape.name());
  }
  for (const auto& [goal, all] : by_goal)
    add_floor(rows, goal.first, goal.second, geometric_mean(all),
              "of " + std::to_string(all.size()) + "; worst " + ratio_text(all.begin()->first));
}

}  // namespace

void print_goals(const campaign& run) {
  std::cout << "\nOne thread of " << cpu_name() << ", " << (last_level_cache_bytes() >> 20)
            << " MiB of last-level cache.\ntilepack packs with "
            << transform(run.shapes.front().desc).selected_isa();
  for (const peer& other : run.peers) std::cout << "; " << other.name << " " << other.version;
  std::cout << ".\n\n";

  const results& measured = run.measured;
  table rows{{"what", "goal", "measured", "verdict"}};
  add_packing(rows, "warm", measured.warm, measured.warm_stages, run.shapes.size());
  add_packing(rows, "cold", measured.cold, measured.cold_stages, run.shapes.size());
  add_packing(rows, "random", measured.random, {}, random_shapes(run.seed).size());
  add_sweeps(rows, measured);
  add_fusion(rows, "warm", measured.warm_stages);
  add_fusion(rows, "cold", measured.cold_stages);
  add_creation(rows, "creating a new kernel", 0.5, measured.new_kernel);
  add_creation(rows, "creating a cached kernel", 3, measured.cached_kernel);
  add_code_size(rows, measured.warm.empty() ? measured.cold : measured.warm);
  add_products(rows, measured.products);
  print_table(rows);
}

}  // namespace tilepack::bench
