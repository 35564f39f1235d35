#include <iostream>
#include <set>

#include "bench/report.hpp"
#include "bench/table.hpp"

namespace tilepack::bench {
namespace {

void print_mode(const std::string& title, const std::vector<pack_result>& measured,
                const std::vector<peer>& peers) {
  if (measured.empty()) return;
  std::vector<std::string> timed{specialised, run_time, plain_copy, best_copy};
  if (measured.front().seconds.contains(hinted)) timed.emplace_back(hinted);
  for (const peer& other : peers)
    if (other.make_packer) timed.push_back(other.name);

  table rows{{"shape (KxN)"}};
  rows[0].insert(rows[0].end(), timed.begin(), timed.end());
  rows[0].insert(rows[0].end(),
                 {"peer/ours", "ours/memcpy", "ours/copy", "run-time/ours", "code bytes"});
  for (const pack_result& result : measured) {
    auto& row = rows.emplace_back(1, result.name);
    for (const std::string& name : timed)
      row.push_back(result.seconds.contains(name) ? time_text(result.seconds.at(name)) : "-");
    const auto speedup = result.speedup();
    row.insert(
        row.end(),
        {speedup ? ratio_text(*speedup) : "-", ratio_text(result.over(specialised, plain_copy)),
         ratio_text(result.over(specialised, best_copy)),
         ratio_text(result.over(run_time, specialised)), std::to_string(result.code_bytes)});
  }

  std::cout << "\n" << title << " Median times; \"peer\" is the faster one.\n\n";
  print_table(rows);
  for (const pack_result& result : measured)
    for (const std::string& reason : result.left_out)
      std::cout << "Left out of " << result.name << ": " << reason << ".\n";
}

std::string speeds_text(const pack_result& result) {
  const auto speed = [&](double seconds) { return giga_text(result.bytes() / seconds); };
  const auto& theirs = result.faster_peer_seconds;
  return speed(result.seconds.at(specialised)) + " / " + (theirs ? speed(*theirs) : "-") + " / " +
         speed(result.seconds.at(best_copy));
}

}  // namespace

void print_shapes(const campaign& run) {
  print_mode("Warm: the same buffers on every call.", run.measured.warm, run.peers);
  print_mode("Cold: buffers rotate through 4x the last-level cache.", run.measured.cold, run.peers);
  print_mode("Random: real models' dimensions, warm, from seed " + std::to_string(run.seed) + ".",
             run.measured.random, run.peers);
  print_mode("Misaligned: source and destination off a cache line by so many bytes, warm.",
             run.measured.misaligned, run.peers);
}

void print_sweeps(const campaign& run) {
  if (run.measured.sweeps.empty()) return;
  table rows{{"extent"}};
  std::set<dim> extents;
  std::map<std::string, int> left_out;
  for (const auto& [series, points] : run.measured.sweeps) {
    rows[0].push_back(series);
    for (const auto& [extent, result] : points) {
      extents.insert(extent);
      for (const std::string& reason : result.left_out) ++left_out[reason];
    }
  }
  for (const dim extent : extents) {
    auto& row = rows.emplace_back(1, std::to_string(extent));
    for (const auto& [series, points] : run.measured.sweeps)
      row.push_back(points.contains(extent) ? speeds_text(points.at(extent)) : "-");
  }
  std::cout << "\nSweeps: median GB/s of tilepack / the faster peer / the copy, warm.\n\n";
  print_table(rows);
  for (const auto& [reason, count] : left_out)
    std::cout << "Left out of " << count << " points: " << reason << ".\n";
}

void print_threads(const campaign& run) {
  if (run.measured.threads.empty()) return;
  table rows{{"shape (KxN)", specialised, two_packing, best_copy, two_copying, "ours/ours x2",
              "ours x2/copy x2"}};
  for (const auto& [name, seconds] : run.measured.threads) {
    auto& row = rows.emplace_back(1, name);
    for (const char* who : {specialised, two_packing, best_copy, two_copying})
      row.push_back(time_text(seconds.at(who)));
    row.push_back(ratio_text(seconds.at(specialised) / seconds.at(two_packing)));
    row.push_back(ratio_text(seconds.at(two_packing) / seconds.at(two_copying)));
  }
  std::cout << "\nThreads: median times; \"x2\" is two threads, each with half of the matrix.\n\n";
  print_table(rows);
}

}  // namespace tilepack::bench
