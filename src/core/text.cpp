#include <ostream>
#include <string>

#include <tilepack/text.hpp>

#include "src/core/names.hpp"
#include "src/core/spellings.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

template <class Table, class Enum>
std::string name_in(const Table& table, Enum value) {
  const auto* row = find_row(table, value);
  return row != nullptr ? std::string(row->name) : std::to_string(static_cast<int>(value));
}

}  // namespace

std::string to_string(data_type type) {
  return type == data_type::implied ? "implied" : name_in(data_types, type);
}
std::string to_string(source_order order) { return name_in(source_orders, order); }
std::string to_string(source_format format) { return name_in(source_formats, format); }
std::string to_string(column_tail tail) { return name_in(column_tails, tail); }
std::string to_string(nibble_order order) { return name_in(nibble_orders, order); }
std::string to_string(block_tail tail) { return name_in(block_tails, tail); }
std::string to_string(sums_place place) { return name_in(sums_places, place); }
std::string to_string(index_type type) { return name_in(index_types, type); }
std::string to_string(transform_kind kind) { return name_in(transform_kinds, kind); }
std::string to_string(isa level) { return name_in(isa_levels, level); }

data_type parse_data_type(std::string_view name) {
  return value_in(data_types, name, "a data type", data_type_spellings);
}
source_order parse_source_order(std::string_view name) {
  return value_in(source_orders, name, "a source order");
}
column_tail parse_column_tail(std::string_view name) {
  return value_in(column_tails, name, "a column tail");
}
block_tail parse_block_tail(std::string_view name) {
  return value_in(block_tails, name, "a block tail");
}
isa parse_isa(std::string_view name) {
  return value_in(isa_levels, name, "an instruction set", isa_spellings);
}

std::ostream& operator<<(std::ostream& out, data_type type) { return out << to_string(type); }
std::ostream& operator<<(std::ostream& out, source_order order) { return out << to_string(order); }
std::ostream& operator<<(std::ostream& out, column_tail tail) { return out << to_string(tail); }
std::ostream& operator<<(std::ostream& out, isa level) { return out << to_string(level); }
std::ostream& operator<<(std::ostream& out, const transform_desc& desc) {
  return out << to_string(desc);
}

}  // namespace v1
}  // namespace tilepack
