// The names of enumerators, for printing, parsing and checking them.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>

#include "src/core/data_types.hpp"
#include "src/core/refuse.hpp"

namespace tilepack {

template <class Enum>
struct name_row {
  Enum value;
  std::string_view name;
};

inline constexpr std::array<name_row<source_order>, 2> source_orders{{
    {source_order::k_by_n, "k_by_n"},
    {source_order::n_by_k, "n_by_k"},
}};

inline constexpr std::array<name_row<source_format>, 6> source_formats{{
    {source_format::plain, "plain"},
    {source_format::gguf, "gguf"},
    {source_format::gptq, "gptq"},
    {source_format::gptq_v2, "gptq_v2"},
    {source_format::awq, "awq"},
    {source_format::compressed_tensors, "compressed_tensors"},
}};

inline constexpr std::array<name_row<column_tail>, 3> column_tails{{
    {column_tail::untouched, "untouched"},
    {column_tail::zero_filled, "zero_filled"},
    {column_tail::narrowed, "narrowed"},
}};

inline constexpr std::array<name_row<nibble_order>, 2> nibble_orders{{
    {nibble_order::low_first, "low_first"},
    {nibble_order::high_first, "high_first"},
}};

inline constexpr std::array<name_row<block_tail>, 2> block_tails{{
    {block_tail::shortened, "shortened"},
    {block_tail::full_stride, "full_stride"},
}};

inline constexpr std::array<name_row<sums_place>, 3> sums_places{{
    {sums_place::own_array, "own_array"},
    {sums_place::after_each_panel, "after_each_panel"},
    {sums_place::before_data, "before_data"},
}};

inline constexpr std::array<name_row<index_type>, 3> index_types{{
    {index_type::none, "none"},
    {index_type::s32, "s32"},
    {index_type::s64, "s64"},
}};

inline constexpr std::array<name_row<transform_kind>, 4> transform_kinds{{
    {transform_kind::pack, "pack"},
    {transform_kind::unpack, "unpack"},
    {transform_kind::convert_packed, "convert_packed"},
    {transform_kind::look_up, "look_up"},
}};

inline constexpr std::array<name_row<isa>, 8> isa_levels{{
    {isa::reference, "reference"},
    {isa::avx2, "avx2"},
    {isa::avx2_vnni, "avx2_vnni"},
    {isa::avx512, "avx512"},
    {isa::avx512_vnni, "avx512_vnni"},
    {isa::avx512_bf16, "avx512_bf16"},
    {isa::amx, "amx"},
    {isa::best, "best"},
}};

// Not std::tolower: the host program's locale must not change what a name means.
inline std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lowered;
}

template <class Table>
std::string list_names(const Table& table) {
  std::string names;
  for (const auto& row : table) names.append(names.empty() ? "" : ", ").append(row.name);
  return names;
}

// Null for a value outside the enum.
template <class Table, class Enum>
const auto* find_row(const Table& table, Enum value) {
  const auto row = std::find_if(table.begin(), table.end(),
                                [&](const auto& each) { return each.value == value; });
  return row == table.end() ? nullptr : &*row;
}

// Refuses a value outside the enum in the name of `field`, which may come in parts.
template <class Table, class Enum>
const auto& checked_row(const Table& table, Enum value, auto... field) {
  const auto* row = find_row(table, value);
  if (row == nullptr) {
    refuse(status::invalid_argument, field..., " is ", static_cast<int>(value),
           ", but must be one of ", list_names(table).c_str());
  }
  return *row;
}

// As the tables spell it: `Zero-Filled` is `zero_filled`.
inline std::string table_spelling(std::string_view name) {
  std::string spelled = lower_case(name);
  std::replace_if(
      spelled.begin(), spelled.end(), [](char c) { return c == '-' || c == ' '; }, '_');
  return spelled;
}

// The enumerator with this name, or with one of the `other_spellings`. `what` says what kind of
// name it should be.
template <class Table, class Spellings = std::array<typename Table::value_type, 0>>
auto value_in(const Table& table, std::string_view name, const char* what,
              const Spellings& other_spellings = {}) {
  const std::string spelled = table_spelling(name);
  for (const auto& row : table) {
    if (row.name == spelled) return row.value;
  }
  for (const auto& row : other_spellings) {
    if (row.name == spelled) return row.value;
  }
  refuse(status::invalid_argument, "'", name, "' is not ", what, "; use one of ",
         list_names(table).c_str());
}

}  // namespace tilepack
