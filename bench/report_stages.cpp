#include <iostream>

#include "bench/report.hpp"
#include "bench/table.hpp"

namespace tilepack::bench {
namespace {

void print_mode(const char* title, const std::vector<stage_result>& measured) {
  if (measured.empty()) return;
  table rows{{"stage (KxN)", specialised, run_time, plain_copy, fastest_passes, peer_reorder,
              "ours/memcpy", "run-time/ours", "passes/ours", "reorder/ours", "fastest passes"}};
  for (const stage_result& result : measured) {
    auto& row = rows.emplace_back(1, result.name);
    for (const char* name : {specialised, run_time, plain_copy, fastest_passes, peer_reorder})
      row.push_back(result.seconds.contains(name) ? time_text(result.seconds.at(name)) : "-");
    row.push_back(ratio_text(result.over(specialised, plain_copy)));
    for (const char* name : {run_time, fastest_passes, peer_reorder})
      row.push_back(result.seconds.contains(name) ? ratio_text(result.over(name, specialised))
                                                  : "-");
    row.push_back(result.fastest_order.empty() ? "-" : result.fastest_order);
  }

  std::cout << "\n"
            << title
            << " Median times; \"passes\" are our own one after the other, and \"reorder\" is "
               "oneDNN's.\n\n";
  print_table(rows);
  for (const stage_result& result : measured)
    for (const std::string& reason : result.left_out)
      std::cout << "Left out of " << result.name << ": " << reason << ".\n";
}

}  // namespace

void print_stages(const campaign& run) {
  print_mode("Stages, warm.", run.measured.warm_stages);
  print_mode("Stages, cold.", run.measured.cold_stages);
}

}  // namespace tilepack::bench
