#include "bench/shapes.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <tilepack/text.hpp>

namespace tilepack::bench {
namespace {

shape parse_shape(std::string line) {
  std::replace(line.begin(), line.end(), ',', ' ');
  std::istringstream fields(line);
  shape result;
  transform_desc& desc = result.desc;
  std::string type;
  std::string order;
  fields >> result.size_class >> type >> order >> desc.k >> desc.n >> desc.src.ld >>
      desc.dst.panel_width;
  if (!fields || std::min({desc.k, desc.n, desc.src.ld}) < 1)
    throw std::runtime_error("expected class,type,order,k,n,source_ld,panel with positive numbers");
  desc.src.type = desc.dst.type = parse_data_type(type);
  desc.src.order = parse_source_order(order);
  desc.dst = resolve(desc);
  return result;
}

}  // namespace

std::string shape::name() const {
  return size_class + "/" + to_string(desc.src.type) + "/" + to_string(desc.src.order) + "/" +
         std::to_string(desc.k) + "x" + std::to_string(desc.n);
}

std::vector<shape> read_shapes(const std::string& path) {
  std::ifstream file(path);
  std::vector<shape> shapes;
  std::string line;
  std::getline(file, line);  // The header.
  for (int number = 2; std::getline(file, line); ++number) {
    try {
      if (!line.empty()) shapes.push_back(parse_shape(line));
    } catch (const std::exception& e) {
      throw std::runtime_error(path + ":" + std::to_string(number) + ": " + e.what());
    }
  }
  if (shapes.empty()) throw std::runtime_error("cannot read any shape from " + path);
  return shapes;
}

std::size_t bytes_of(dim elements, data_type type) {
  return static_cast<std::size_t>(elements * element_bits(type) / 8);
}

std::size_t data_bytes(const transform_desc& desc) {
  return bytes_of(desc.k * desc.n, desc.src.type);
}

}  // namespace tilepack::bench
