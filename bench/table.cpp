#include "bench/table.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace tilepack::bench {
namespace {

std::string fixed(double value, int decimals) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(decimals) << value;
  return out.str();
}

std::string three_digits(double value) {
  if (value >= 100) return fixed(value, 0);
  return fixed(value, value >= 10 ? 1 : 2);
}

}  // namespace

void print_table(const table& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());

  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      std::cout << "| " << row[i] << std::string(widths[i] - row[i].size() + 1, ' ');
    std::cout << "|\n";
    if (&row != &rows.front()) continue;
    for (const std::size_t letters : widths) std::cout << "|" << std::string(letters + 2, '-');
    std::cout << "|\n";
  }
}

std::string ratio_text(double ratio) { return fixed(ratio, 2) + "x"; }

std::string percent_text(double share) { return fixed(share * 100, 0) + "%"; }

std::string giga_text(double value) { return three_digits(value / 1e9); }

std::string time_text(double seconds) {
  if (seconds < 1e-6) return three_digits(seconds * 1e9) + " ns";
  if (seconds < 1e-3) return three_digits(seconds * 1e6) + " us";
  return three_digits(seconds * 1e3) + " ms";
}

}  // namespace tilepack::bench
