// A descriptor as `field=value` pairs, and back.
#include <charconv>
#include <map>
#include <sstream>
#include <string>
#include <tilepack/text.hpp>
#include <type_traits>

#include "src/layout/names.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

template <class Desc, class Visit>
void for_each_field(Desc& desc, Visit visit) {
  visit("k", desc.k);
  visit("n", desc.n);
  visit("src.type", desc.src.type);
  visit("src.order", desc.src.order);
  visit("src.ld", desc.src.ld);
  visit("dst.type", desc.dst.type);
  visit("dst.k_group", desc.dst.k_group);
  visit("dst.panel_width", desc.dst.panel_width);
  visit("dst.ld", desc.dst.ld);
  visit("dst.panel_stride", desc.dst.panel_stride);
  visit("dst.k_align", desc.dst.k_align);
  visit("dst.tail", desc.dst.tail);
  visit("column_sums", desc.column_sums);
}

template <class Enum>
std::string text_of(Enum value) {
  return to_string(value);
}

std::string text_of(bool value) { return value ? "true" : "false"; }

std::string text_of(dim value) {
  if (value == automatic) return "automatic";
  if (value == at_run_time) return "at_run_time";
  return std::to_string(value);
}

void parse(const std::string& text, data_type& field) { field = parse_data_type(text); }
void parse(const std::string& text, source_order& field) { field = parse_source_order(text); }
void parse(const std::string& text, column_tail& field) { field = parse_column_tail(text); }

void parse(const std::string& text, bool& field) {
  field = layout::lower_case(text) == text_of(true);
  if (layout::lower_case(text) == text_of(field)) return;
  layout::refuse(status::invalid_argument, "'", text.c_str(), "' is not true or false");
}

void parse(const std::string& text, dim& field) {
  for (const dim named : {automatic, at_run_time}) {
    field = named;
    if (layout::lower_case(text) == text_of(named)) return;
  }
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), field);
  if (parsed.ec == std::errc{} && parsed.ptr == text.data() + text.size()) return;
  layout::refuse(status::invalid_argument, "'", text.c_str(),
                 "' is not a 64-bit whole number, automatic or at_run_time");
}

std::map<std::string, std::string> split_pairs(std::string_view text) {
  std::map<std::string, std::string> pairs;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      layout::refuse(status::invalid_argument, "'", word.c_str(),
                     "' is not a field=value pair, such as k=4");
    }
    const std::string field = layout::lower_case(word.substr(0, equals));
    if (!pairs.emplace(field, word.substr(equals + 1)).second) {
      layout::refuse(status::invalid_argument, field.c_str(), " is given twice");
    }
  }
  return pairs;
}

}  // namespace

std::string to_string(const transform_desc& desc) {
  std::string text;
  for_each_field(desc, [&](const char* name, auto value) {
    if constexpr (std::is_same_v<decltype(value), bool>) {
      if (!value) return;  // a stage that is off goes unmentioned
    }
    text.append(text.empty() ? "" : " ").append(name).append("=").append(text_of(value));
  });
  return text;
}

transform_desc parse_transform_desc(std::string_view text) {
  const std::map<std::string, std::string> pairs = split_pairs(text);
  std::map<std::string, std::string> unread = pairs;
  std::string names;
  transform_desc desc;
  for_each_field(desc, [&](const char* name, auto& field) {
    names.append(names.empty() ? "" : ", ").append(name);
    if (unread.erase(name) == 0) return;
    try {
      parse(pairs.at(name), field);
    } catch (const error& refusal) {
      layout::refuse(refusal.status(), name, ": ", refusal.what());
    }
  });
  if (!unread.empty()) {
    layout::refuse(status::invalid_argument, "'", unread.begin()->first.c_str(),
                   "' is not a field; use ", names.c_str());
  }
  for (const char* required : {"k", "n", "src.type"}) {
    if (pairs.contains(required)) continue;
    layout::refuse(status::invalid_argument, "the descriptor lacks ", required,
                   "; give k, n and src.type");
  }
  if (!pairs.contains("dst.type")) desc.dst.type = desc.src.type;
  return desc;
}

}  // namespace v1
}  // namespace tilepack
