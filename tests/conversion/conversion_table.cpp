#include "tests/conversion/conversion_table.hpp"

#include <fstream>
#include <stdexcept>

#include <tilepack/text.hpp>

namespace tilepack::test {
namespace {

std::optional<data_type> read_type(std::istream& in) {
  std::string name;
  in >> name;
  return name == "none" ? std::nullopt : std::optional(parse_data_type(name));
}

bit_patterns read_patterns(std::istream& in, std::size_t count) {
  bit_patterns patterns(count);
  in.read(reinterpret_cast<char*>(patterns.data()),
          static_cast<std::streamsize>(count * sizeof(std::uint32_t)));
  return patterns;
}

conversion_table read_table(std::istream& in) {
  conversion_table table;
  std::string source;
  std::string destination;
  in >> source >> destination;
  table.source = parse_data_type(source);
  table.destination = parse_data_type(destination);
  table.scale_type = read_type(in);
  table.zero_point_type = read_type(in);
  std::size_t inputs = 0;
  std::size_t rows = 0;
  in >> inputs >> rows >> table.loose_nan;
  in.ignore();  // the end of the line
  table.inputs = read_patterns(in, inputs);
  table.scales = read_patterns(in, rows);
  table.zero_points = read_patterns(in, rows);
  table.results = read_patterns(in, rows * inputs);
  return table;
}

}  // namespace

std::vector<conversion_table> read_tables(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  std::vector<conversion_table> tables;
  while (in.peek() != std::ifstream::traits_type::eof()) tables.push_back(read_table(in));
  if (!in || tables.empty()) {
    throw std::runtime_error(path + " is missing or cut short; expected_values.py writes it");
  }
  return tables;
}

}  // namespace tilepack::test
