#include "src/cli/any_desc.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <sstream>
#include <string_view>
#include <type_traits>
#include <utility>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

using field_values = std::map<std::string, std::string>;

// All but K, N and B, which the library reads as it does a transform's.
template <class Product, class Visit>
void for_each_product_field(Product& desc, Visit visit) {
  visit("m", desc.m);
  visit("a_type", desc.a_type);
  visit("c_type", desc.c_type);
  visit("lda", desc.lda);
  visit("ldc", desc.ldc);
  visit("accumulate", desc.accumulate);
  visit("output.a_zero_point", desc.output.a_zero_point);
  visit("output.b_zero_points", desc.output.b_zero_points);
  visit("output.bias", desc.output.bias);
  visit("output.fixed_point", desc.output.fixed_point);
  visit("output.scales", desc.output.scales);
  visit("output.clamp", desc.output.clamp);
  visit("output.activation", desc.output.activation);
  visit("output.row_scales", desc.output.row_scales);
  visit("output.row_zero_points", desc.output.row_zero_points);
  visit("output.second", desc.output.second);
  visit("output.second_type", desc.output.second_type);
  if constexpr (requires { desc.quantize_a; }) visit("quantize_a", desc.quantize_a);
}

// In the order of the values, from 0.
constexpr std::array<std::string_view, 2> names_of(bool /*value*/) { return {"false", "true"}; }
constexpr std::array<std::string_view, 3> names_of(granularity /*value*/) {
  return {"none", "per_tensor", "per_column"};
}
constexpr std::array<std::string_view, 5> names_of(bias_type /*value*/) {
  return {"none", "s32", "f32", "bf16", "f16"};
}
constexpr std::array<std::string_view, 5> names_of(activation_function /*value*/) {
  return {"none", "relu", "silu", "gelu_erf", "gelu_tanh"};
}
constexpr std::array<std::string_view, 3> names_of(second_matrix /*value*/) {
  return {"none", "multiply", "add"};
}
constexpr std::array<std::string_view, 4> names_of(second_elements /*value*/) {
  return {"as_c", "f32", "bf16", "f16"};
}

template <class Named>
std::string value_text(Named value) {
  return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}
std::string value_text(data_type type) { return to_string(type); }
std::string value_text(dim value) {
  if (value == automatic) return "automatic";
  return value == at_run_time ? "at_run_time" : std::to_string(value);
}

// As the library spells names: `Per-Column` is `per_column`.
std::string respelled(std::string text) {
  for (char& c : text) {
    c = c == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return text;
}

template <class Named>
void read_value(const std::string& text, Named& field) {
  const auto names = names_of(field);
  const auto found = std::find(names.begin(), names.end(), respelled(text));
  if (found == names.end()) {
    std::string all;
    for (const std::string_view name : names) all.append(all.empty() ? "" : ", ").append(name);
    fail(quote(text), " is not one of ", all);
  }
  field = static_cast<Named>(found - names.begin());
}
void read_value(const std::string& text, data_type& field) { field = parse_data_type(text); }
void read_value(const std::string& text, dim& field) {
  const std::string name = respelled(text);
  if (name == "automatic" || name == "auto") {
    field = automatic;
  } else if (name == "at_run_time" || name == "runtime") {
    field = at_run_time;
  } else if (const auto read = std::from_chars(text.data(), text.data() + text.size(), field);
             read.ec != std::errc{} || read.ptr != text.data() + text.size() || field < 0) {
    fail(quote(text), " is not a whole number from 0, automatic or at_run_time");
  }
}

// Removes the field from `given`, if it is there.
template <class Field>
void take_field(field_values& given, const char* name, Field& field) try {
  if (const auto pair = given.extract(name)) read_value(pair.mapped(), field);
} catch (const std::runtime_error& cause) {
  fail(name, ": ", cause.what());
}

field_values split_fields(const std::string& text) {
  field_values fields;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) fail(quote(word), " is not a field=value pair, such as k=4");
    const std::string name = respelled(word.substr(0, equals));
    if (!fields.emplace(name, word.substr(equals + 1)).second) fail(name, " is given twice");
  }
  return fields;
}

template <class Product>
constexpr bool has_plain_b = std::is_same_v<Product, matmul_desc>;

template <class Product>
bool describes_b(std::string_view field) {
  return field == "k" || field == "n" || field == "src.type" ||
         field.starts_with(has_plain_b<Product> ? "src." : "dst.");
}

template <class Product>
Product read_product(field_values given) {
  Product desc;
  const bool names_a = given.contains("a_type");
  const bool names_c = given.contains("c_type");
  for_each_product_field(desc,
                         [&](const char* name, auto& field) { take_field(given, name, field); });
  if (given.contains("dst.type")) given.emplace("src.type", given.at("dst.type"));
  std::string b_text;
  for (const auto& [field, value] : given) {
    if (!describes_b<Product>(field) && field != "dst.type") {
      fail(quote(field), " is not a field of a product by a ",
           has_plain_b<Product> ? "plain B, which has src." : "packed B, which has dst.",
           " fields");
    }
    b_text.append(field).append("=").append(value).append(" ");
  }
  const transform_desc b = parse_transform_desc(b_text);
  if (b.src.type != b.dst.type) {
    fail("src.type is ", b.src.type, " and dst.type is ", b.dst.type,
         ", but a product's B has one type; give A's as a_type");
  }
  desc.k = b.k;
  desc.n = b.n;
  if constexpr (has_plain_b<Product>) {
    desc.b = b.src;
  } else {
    desc.b = b.dst;
  }
  if (!names_a) desc.a_type = b.dst.scales ? data_type::f32 : b.src.type;
  if (!names_c) desc.c_type = element_bits(desc.a_type) == 8 ? data_type::s32 : data_type::f32;
  return desc;
}

transform_desc b_of(const gemm_desc& desc) { return {desc.k, desc.n, {desc.b.type}, desc.b}; }
transform_desc b_of(const matmul_desc& desc) { return {desc.k, desc.n, desc.b, {desc.b.type}}; }

std::string desc_text(const transform_desc& desc) { return to_string(desc); }

// The steps of the output stage are there only if they run.
template <class Product>
std::string desc_text(const Product& desc) {
  std::string text;
  std::string steps;
  for_each_product_field(desc, [&](std::string_view name, auto value) {
    const bool is_step = name.starts_with("output.") || name == "quantize_a";
    if (is_step && value == decltype(value){}) return;
    (is_step ? steps : text).append(" ").append(name).append("=").append(value_text(value));
  });
  text += " plain_b=" + value_text(has_plain_b<Product>);
  std::istringstream pairs(to_string(b_of(desc)));
  for (std::string pair; pairs >> pair;) {
    if (pair.starts_with("src.") && !has_plain_b<Product>) continue;
    if (describes_b<Product>(pair.substr(0, pair.find('=')))) text.append(" ").append(pair);
  }
  return text.substr(1) + steps;
}

}  // namespace

any_desc parse_any_desc(const std::string& text) {
  field_values given = split_fields(text);
  if (!given.contains("m")) {
    const auto refuse_given = [&](const char* name, auto /*value*/) {
      if (given.contains(name)) fail(name, " belongs to a product, but m is not given");
    };
    const gemm_desc any;
    for_each_product_field(any, refuse_given);
    refuse_given("plain_b", false);
    return parse_transform_desc(text);
  }
  bool plain_b = false;
  take_field(given, "plain_b", plain_b);
  if (plain_b) return read_product<matmul_desc>(std::move(given));
  return read_product<gemm_desc>(std::move(given));
}

std::string text_of(const any_desc& desc) {
  return std::visit([](const auto& each) { return desc_text(each); }, desc);
}

}  // namespace tilepack::cli
