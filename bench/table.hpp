// Aligned text tables, which are also valid Markdown.
#pragma once

#include <string>
#include <vector>

namespace tilepack::bench {

using table = std::vector<std::vector<std::string>>;

// The first row is the header.
void print_table(const table& rows);

// Such as "1.25x" and "3.40 us".
std::string ratio_text(double ratio);
std::string time_text(double seconds);

// Such as "93%" for 0.93, and "85.2" for 85.2e9.
std::string percent_text(double share);
std::string giga_text(double value);

}  // namespace tilepack::bench
