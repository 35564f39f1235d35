#include <iostream>

#include "bench/report.hpp"
#include "bench/table.hpp"

namespace tilepack::bench {
namespace {

void print_mode(const char* title, const std::vector<pack_result>& measured,
                const std::vector<peer>& peers) {
  if (measured.empty()) return;
  std::vector<std::string> timed{specialised, run_time, plain_copy};
  for (const peer& other : peers)
    if (other.make_packer) timed.push_back(other.name);

  table rows{{"shape (KxN)"}};
  rows[0].insert(rows[0].end(), timed.begin(), timed.end());
  rows[0].insert(rows[0].end(), {"peer/ours", "ours/memcpy", "run-time/ours", "code bytes"});
  for (const pack_result& result : measured) {
    auto& row = rows.emplace_back(1, result.packed.name());
    for (const std::string& name : timed)
      row.push_back(result.seconds.contains(name) ? time_text(result.seconds.at(name)) : "-");
    const auto speedup = result.speedup();
    row.insert(
        row.end(),
        {speedup ? ratio_text(*speedup) : "-", ratio_text(result.over(specialised, plain_copy)),
         ratio_text(result.over(run_time, specialised)), std::to_string(result.code_bytes)});
  }

  std::cout << "\n" << title << " Median times; \"peer\" is the faster one.\n\n";
  print_table(rows);
  for (const pack_result& result : measured)
    for (const std::string& reason : result.left_out)
      std::cout << "Left out of " << result.packed.name() << ": " << reason << ".\n";
}

}  // namespace

void print_shapes(const campaign& run) {
  print_mode("Warm: the same buffers on every call.", run.measured.warm, run.peers);
  print_mode("Cold: buffers rotate through 4x the last-level cache.", run.measured.cold, run.peers);
}

}  // namespace tilepack::bench
