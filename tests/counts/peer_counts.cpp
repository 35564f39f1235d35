#include "tests/counts/peer_counts.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace tilepack::test {
namespace {

// `read_row(level, type, other_fields)` gives a row.
template <class Row, class ReadRow>
std::vector<Row> read_peer_table(const std::string& name, ReadRow read_row) {
  std::ifstream file(PEER_COUNTS_FOLDER "/" + name);
  std::vector<Row> rows;
  std::string line;
  std::getline(file, line);  // The header.
  while (std::getline(file, line)) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields(line);
    std::string level;
    std::string type;
    fields >> level >> type;
    rows.push_back(read_row(parse_isa(level), parse_data_type(type), fields));
    if (!fields) throw std::runtime_error(name + " has a malformed row");
  }
  if (rows.empty()) throw std::runtime_error(name + " is missing or empty");
  return rows;
}

}  // namespace

std::vector<peer_packing> peers_packing() {
  return read_peer_table<peer_packing>(
      "peers-packing.csv", [](isa level, data_type type, std::istream& fields) {
        std::string order;
        fields >> order;
        peer_packing row{level, {type, parse_source_order(order), 0, 0, 0}, 0, 0, 0};
        fields >> row.block.k >> row.block.n >> row.block.panel_width;
        fields >> row.instructions >> row.loads >> row.shuffles;
        for (std::int64_t* least : {&row.instructions, &row.loads, &row.shuffles}) {
          std::int64_t second_peer = 0;
          fields >> second_peer;
          *least = std::min(*least, second_peer);
        }
        return row;
      });
}

std::vector<peer_multiplying> peers_multiplying() {
  return read_peer_table<peer_multiplying>(
      "peers-multiplying.csv", [](isa level, data_type type, std::istream& fields) {
        peer_multiplying row{level, type, 0, 0, 0};
        fields >> row.multiplies >> row.instructions >> row.loads;
        return row;
      });
}

}  // namespace tilepack::test
