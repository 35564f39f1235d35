#include <algorithm>
#include <ostream>
#include <string>

#include <tilepack/text.hpp>

#include "src/layout/names.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

template <class Table, class Enum>
std::string name_in(const Table& table, Enum value) {
  const auto* row = layout::find_row(table, value);
  return row != nullptr ? std::string(row->name) : std::to_string(static_cast<int>(value));
}

// Not std::tolower: the host program's locale must not change what a name means.
char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

template <class Table>
auto value_in(const Table& table, std::string_view name, const char* what) {
  std::string lowered(name);
  std::transform(lowered.begin(), lowered.end(), lowered.begin(), ascii_lower);
  for (const auto& row : table) {
    if (row.name == lowered) return row.value;
  }
  layout::refuse(status::invalid_argument, "'", name, "' is not ", what, "; use one of ",
                 layout::list_names(table).c_str());
}

std::string dim_text(dim value) {
  if (value == automatic) return "automatic";
  if (value == at_run_time) return "at_run_time";
  return std::to_string(value);
}

}  // namespace

std::string to_string(data_type type) { return name_in(layout::data_types, type); }
std::string to_string(source_order order) { return name_in(layout::source_orders, order); }
std::string to_string(column_tail tail) { return name_in(layout::column_tails, tail); }
std::string to_string(isa level) { return name_in(layout::isa_levels, level); }

std::string to_string(const transform_desc& desc) {
  return "k=" + dim_text(desc.k) + " n=" + dim_text(desc.n) +
         " src.type=" + to_string(desc.src.type) + " src.order=" + to_string(desc.src.order) +
         " src.ld=" + dim_text(desc.src.ld) + " dst.type=" + to_string(desc.dst.type) +
         " dst.k_group=" + dim_text(desc.dst.k_group) +
         " dst.panel_width=" + dim_text(desc.dst.panel_width) + " dst.ld=" + dim_text(desc.dst.ld) +
         " dst.panel_stride=" + dim_text(desc.dst.panel_stride) +
         " dst.k_align=" + dim_text(desc.dst.k_align) + " dst.tail=" + to_string(desc.dst.tail);
}

data_type parse_data_type(std::string_view name) {
  return value_in(layout::data_types, name, "a data type");
}
source_order parse_source_order(std::string_view name) {
  return value_in(layout::source_orders, name, "a source order");
}
column_tail parse_column_tail(std::string_view name) {
  return value_in(layout::column_tails, name, "a column tail");
}
isa parse_isa(std::string_view name) {
  return value_in(layout::isa_levels, name, "an instruction set");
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
