// A descriptor as `field=value` pairs, and back.
#include <array>
#include <charconv>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <tilepack/text.hpp>

#include "src/core/names.hpp"
#include "src/core/spellings.hpp"
#include "src/pack/validate.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

// `visit(name, field, unsaid)` gets the value at which a field goes unmentioned, if it has one.
constexpr std::nullopt_t always_said = std::nullopt;

template <class Values, class Visit>
void for_each_field_of(const std::string& owner, Values& values, Visit visit) {
  if (!values) return;
  const block_values unsaid;
  visit(owner + ".type", values->type, always_said);
  visit(owner + ".k", values->k, unsaid.k);
  visit(owner + ".n", values->n, unsaid.n);
  visit(owner + ".transposed", values->transposed, unsaid.transposed);
  visit(owner + ".ld", values->ld, unsaid.ld);
}

template <class Desc, class Visit>
void for_each_field(Desc& desc, Visit visit) {
  const transform_desc unsaid;
  visit("k", desc.k, always_said);
  visit("n", desc.n, always_said);
  visit("src.type", desc.src.type, always_said);
  visit("src.order", desc.src.order, always_said);
  visit("src.ld", desc.src.ld, always_said);
  visit("src.nibbles", desc.src.nibbles, unsaid.src.nibbles);
  visit("src.format", desc.src.format, unsaid.src.format);
  visit("dst.type", desc.dst.type, always_said);
  visit("dst.k_group", desc.dst.k_group, always_said);
  visit("dst.panel_width", desc.dst.panel_width, always_said);
  visit("dst.ld", desc.dst.ld, always_said);
  visit("dst.panel_stride", desc.dst.panel_stride, always_said);
  visit("dst.k_align", desc.dst.k_align, always_said);
  visit("dst.tail", desc.dst.tail, always_said);
  visit("dst.k_block", desc.dst.k_block, unsaid.dst.k_block);
  visit("dst.last_block", desc.dst.last_block, unsaid.dst.last_block);
  visit("dst.k_block_stride", desc.dst.k_block_stride, unsaid.dst.k_block_stride);
  visit("dst.column_interleave", desc.dst.column_interleave, unsaid.dst.column_interleave);
  visit("dst.nibbles", desc.dst.nibbles, unsaid.dst.nibbles);
  visit("dst.sums_at", desc.dst.sums_at, desc.sums_at);
  if (auto& scales = desc.dst.scales) {
    visit("dst.scales.k", scales->k, always_said);
    visit("dst.scales.type", scales->type, always_said);
    visit("dst.scales.zero_points", scales->zero_points, false);
  }
  visit("column_sums", desc.column_sums, unsaid.column_sums);
  visit("sums_factor", desc.sums_factor, unsaid.sums_factor);
  visit("sums_at", desc.sums_at, unsaid.sums_at);
  for_each_field_of("scales", desc.scales, visit);
  for_each_field_of("zero_points", desc.zero_points, visit);
  visit("gather", desc.gather, unsaid.gather);
  visit("kind", desc.kind, unsaid.kind);
}

template <class Enum>
std::string text_of(Enum value) {
  return to_string(value);
}

std::string text_of(bool value) { return value ? "true" : "false"; }

std::string text_of(std::int32_t value) { return std::to_string(value); }

std::string text_of(dim value) {
  if (value == automatic) return "automatic";
  if (value == at_run_time) return "at_run_time";
  return std::to_string(value);
}

void parse(const std::string& text, data_type& field) { field = parse_data_type(text); }
void parse(const std::string& text, source_order& field) { field = parse_source_order(text); }
void parse(const std::string& text, column_tail& field) { field = parse_column_tail(text); }

void parse(const std::string& text, nibble_order& field) {
  field = value_in(nibble_orders, text, "a nibble order");
}
void parse(const std::string& text, source_format& field) {
  field = value_in(source_formats, text, "a source format");
}
void parse(const std::string& text, block_tail& field) { field = parse_block_tail(text); }
void parse(const std::string& text, sums_place& field) {
  field = value_in(sums_places, text, "a place for sums");
}
void parse(const std::string& text, index_type& field) {
  field = value_in(index_types, text, "an index type", index_type_spellings);
}
void parse(const std::string& text, transform_kind& field) {
  field = value_in(transform_kinds, text, "a kind of transform");
}

template <class Number>
bool parse_number(const std::string& text, Number& field) {
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), field);
  return parsed.ec == std::errc{} && parsed.ptr == text.data() + text.size();
}

void parse(const std::string& text, std::int32_t& field) {
  if (parse_number(text, field)) return;
  refuse(status::invalid_argument, "'", text.c_str(), "' is not a 32-bit whole number");
}

void parse(const std::string& text, bool& field) {
  field = lower_case(text) == text_of(true);
  if (lower_case(text) == text_of(field)) return;
  refuse(status::invalid_argument, "'", text.c_str(), "' is not true or false");
}

constexpr auto named_extents = std::to_array<name_row<dim>>({
    {automatic, "automatic"},
    {automatic, "auto"},
    {at_run_time, "at_run_time"},
    {at_run_time, "runtime"},
});

void parse(const std::string& text, dim& field) {
  for (const name_row<dim>& named : named_extents) {
    field = named.value;
    if (table_spelling(text) == named.name) return;
  }
  if (parse_number(text, field)) return;
  refuse(status::invalid_argument, "'", text.c_str(),
         "' is not a 64-bit whole number, automatic or at_run_time");
}

std::map<std::string, std::string> split_pairs(std::string_view text) {
  std::map<std::string, std::string> pairs;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      refuse(status::invalid_argument, "'", word.c_str(),
             "' is not a field=value pair, such as k=4");
    }
    const std::string field = lower_case(word.substr(0, equals));
    if (!pairs.emplace(field, word.substr(equals + 1)).second) {
      refuse(status::invalid_argument, field.c_str(), " is given twice");
    }
  }
  return pairs;
}

}  // namespace

std::string to_string(const transform_desc& desc) {
  const transform_desc named = packing::with_named_types(desc);
  std::string text;
  for_each_field(named, [&](const std::string& name, auto value, auto unsaid) {
    if (std::optional<decltype(value)>(unsaid) == value) return;
    text.append(text.empty() ? "" : " ").append(name).append("=").append(text_of(value));
  });
  return text;
}

transform_desc parse_transform_desc(std::string_view text) {
  const std::map<std::string, std::string> pairs = split_pairs(text);
  std::map<std::string, std::string> unread = pairs;
  std::string names;
  transform_desc desc;
  desc.scales = desc.zero_points = block_values{};  // until their fields turn out to be absent
  desc.dst.scales = group_scales{};
  for_each_field(desc, [&](const std::string& name, auto& field, auto /*unsaid*/) {
    names.append(names.empty() ? "" : ", ").append(name);
    if (unread.erase(name) == 0) return;
    try {
      parse(pairs.at(name), field);
    } catch (const error& refusal) {
      refuse(refusal.status(), name.c_str(), ": ", refusal.what());
    }
  });
  if (!unread.empty()) {
    refuse(status::invalid_argument, "'", unread.begin()->first.c_str(), "' is not a field; use ",
           names.c_str());
  }
  for (const char* required : {"k", "n", "src.type"}) {
    if (pairs.contains(required)) continue;
    refuse(status::invalid_argument, "the descriptor lacks ", required, "; give k, n and src.type");
  }
  const auto mentions = [&](const std::string& prefix) {
    const auto next = pairs.lower_bound(prefix);
    return next != pairs.end() && next->first.starts_with(prefix);
  };
  if (!mentions("dst.scales.")) desc.dst.scales.reset();
  if (!mentions("scales.")) desc.scales.reset();
  if (!mentions("zero_points.")) desc.zero_points.reset();
  if (!pairs.contains("dst.sums_at")) desc.dst.sums_at = desc.sums_at;
  return packing::with_named_types(desc);
}

}  // namespace v1
}  // namespace tilepack
