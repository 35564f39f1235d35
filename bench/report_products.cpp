#include <iostream>
#include <tilepack/text.hpp>

#include "bench/report.hpp"
#include "bench/table.hpp"

namespace tilepack::bench {

void print_products(const campaign& run) {
  const std::vector<product_result>& measured = run.measured.products;
  if (measured.empty()) return;

  table rows{{"product (MxNxK)", "isa", specialised, "oneDNN", "ours/oneDNN", "peak", "ours/peak"}};
  for (const product_result& result : measured) {
    const auto& theirs = result.peer_rate;
    const auto& peak = result.peak_rate;
    rows.push_back({result.shape.name(), to_string(result.level), giga_text(result.rate),
                    theirs ? giga_text(*theirs) + (result.peer_ran_f32 ? " (f32)" : "") : "-",
                    theirs ? ratio_text(result.rate / *theirs) : "-", peak ? giga_text(*peak) : "-",
                    peak ? percent_text(result.rate / *peak) : "-"});
  }

  std::cout << "\nMultiplying: median GFLOP/s, or GOP/s for integers. \"peak\" is a loop on "
               "registers alone.\n\n";
  print_table(rows);
  for (const product_result& result : measured)
    for (const std::string& reason : result.left_out)
      std::cout << "Left out of " << result.shape.name() << ": " << reason << ".\n";
}

}  // namespace tilepack::bench
