#include "src/file/write/model_config.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <system_error>
#include <tilepack/limits.hpp>
#include <utility>

#include "src/file/json_fields.hpp"
#include "src/file/message.hpp"
#include "src/file/open_file.hpp"
#include "src/file/strict_json.hpp"

namespace tilepack::file {
namespace {

using nlohmann::json;

void replace_all(std::string& text, std::string_view old_part, const std::string& new_part) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(old_part, done)) != std::string::npos;) {
    result.append(text, done, at - done).append(new_part);
    done = at + old_part.size();
  }
  text = result.append(text, done);
}

json parse_object(std::string text) {
  // Python writes these, as in Mamba 2's config, though JSON lacks them. No field read here has
  // one.
  replace_all(text, "Infinity", "0.000000");
  replace_all(text, "NaN", "0.0");
  json root = parse_strict_json(text, "it", /*max_depth=*/64);
  if (!root.is_object()) fail("it is ", describe(root), "; it must be an object");
  return root;
}

// Null for a field that is absent, as Python's None is written too.
const json& member(const json& object, const char* name) {
  static const json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail_as(status::unsupported, parts..., "; pack the unquantized model");
}

// The field in lower case, which must be one of `known`. The first stands in for an absent field.
std::string choice(const json& object, const char* name,
                   std::initializer_list<std::string_view> known) {
  if (member(object, name).is_null()) return std::string(*known.begin());
  std::string text = parse_text(object, name);
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  if (std::count(known.begin(), known.end(), text) != 0) return text;
  std::string list;
  for (const std::string_view each : known) list.append(list.empty() ? "" : ", ").append(each);
  refuse(name, " is ", quote(text), ", and only these can be repacked: ", list);
}

bool is_size(const json& value) {
  return value.is_number_unsigned() && value >= 1 && value <= limits::largest_dimension;
}

dim group_size(const json& object, dim usual) {
  const json& value = member(object, "group_size");
  if (value.is_null()) return usual;
  if (!is_size(value) && !(value.is_number_integer() && value.dump() == "-1")) {
    fail("group_size is ", describe(value), "; it must be a positive integer, or -1");
  }
  return is_size(value) ? value.get<dim>() : automatic;
}

dim bits(const json& object, const char* name) {
  const json& value = field(object, name);
  if (value != 4 && value != 8) {
    refuse(name, " is ", describe(value), ", and only 4 or 8 can be repacked");
  }
  return value.get<dim>();
}

weight_scheme blocks(const json& object, const char* name) {
  const json& size = field(object, name);
  if (!size.is_array() || size.size() != 2 || !is_size(size[0]) || !is_size(size[1])) {
    fail(name, " is ", describe(size), "; it must hold two positive integers");
  }
  return {8, size[0].get<dim>(), size[1].get<dim>()};
}

void read_gptq(const json& settings, model_config& config) {
  for (const char* name : {"format", "checkpoint_format"}) {
    config.is_gptq_v2 |= choice(settings, name, {"gptq", "gptq_v2"}) == "gptq_v2";
  }
  choice(settings, "pack_dtype", {"int32"});
  if (member(settings, "is_marlin_format") == true) refuse("the format marlin cannot be repacked");
  config.has_act_order =
      member(settings, "desc_act") == true && member(settings, "static_groups") != true;
  config.schemes = {{bits(settings, "bits"), 1, group_size(settings, 128)}};
}

void read_awq(const json& settings, model_config& config) {
  for (const char* name : {"format", "version"}) choice(settings, name, {"gemm"});
  if (member(settings, "backend") == "llm-awq") refuse("the backend llm-awq cannot be repacked");
  if (member(settings, "zero_point") == false) refuse("AWQ without zero_point cannot be repacked");
  if (bits(settings, "bits") != 4) refuse("bits is 8, and only AWQ of 4 can be repacked");
  config.schemes = {{4, 1, group_size(settings, 128)}};
}

void read_fp8(const json& settings, model_config& config) {
  choice(settings, "expert_dtype", {"fp8"});
  if (member(settings, "weight_block_size").is_null()) return;
  config.schemes = {blocks(settings, "weight_block_size")};
}

void check_compressed_format(const json& settings) {
  choice(settings, "format",
         {"pack-quantized", "float-quantized", "int-quantized", "naive-quantized", "dense",
          "mixed-precision"});
}

void read_compressed_tensors(const json& settings, model_config& config) {
  check_compressed_format(settings);
  about("sparsity_config",
        [&] { choice(member(settings, "sparsity_config"), "format", {"dense"}); });
  if (!member(settings, "transform_config").empty()) {
    refuse("weights with a transform_config cannot be repacked");
  }
  for (const json& group : member(settings, "config_groups")) {
    check_compressed_format(group);
    const json& weights = member(group, "weights");
    if (weights.is_null()) continue;
    const char* usual_strategy = member(weights, "group_size").is_null() ? "channel" : "group";
    const std::string strategy =
        member(weights, "strategy").is_null()
            ? usual_strategy
            : choice(weights, "strategy", {"tensor", "channel", "group", "block"});
    weight_scheme scheme{8, strategy == "tensor" ? automatic : 1, automatic};
    if (strategy == "group") scheme.block_columns = group_size(weights, automatic);
    if (strategy == "block") scheme = blocks(weights, "block_structure");
    if (weights.contains("num_bits")) scheme.bits = bits(weights, "num_bits");
    config.schemes.push_back(scheme);
  }
}

void read_quantization(const json& settings, model_config& config) {
  if (!settings.is_object()) fail("it is ", describe(settings), "; it must be an object");
  config.quant_method =
      choice(settings, "quant_method", {"gptq", "awq", "compressed-tensors", "fp8"});
  about(config.quant_method, [&] {
    if (config.quant_method == "gptq") return read_gptq(settings, config);
    if (config.quant_method == "awq") return read_awq(settings, config);
    if (config.quant_method == "fp8") return read_fp8(settings, config);
    read_compressed_tensors(settings, config);
  });
}

}  // namespace

model_config parse_config(std::string text) {
  const json root = parse_object(std::move(text));
  model_config config;
  const auto add_type = [&](const json& part) {
    const json& type = member(part, "model_type");
    if (type.is_string()) config.model_types.insert(type.get<std::string>());
  };
  add_type(root);
  for (const json& part : root) add_type(part);

  for (const json* part : {&member(root, "text_config"), &root}) {
    const json& hidden_size = member(*part, "hidden_size");
    if (config.hidden_size == 0 && is_size(hidden_size))
      config.hidden_size = hidden_size.get<dim>();
    const json& settings = member(*part, "quantization_config");
    if (settings.is_null()) continue;
    about("quantization_config", [&] {
      if (settings.is_object()) parse_text(settings, "quant_method");
      read_quantization(settings, config);
    });
  }
  return config;
}

model_config read_config(const std::filesystem::path& folder) {
  // A link without its target is an unfinished download, not a model without a config.
  const auto is_there = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return exists(symlink_status(path, ignored));
  };
  model_config config;
  if (const std::filesystem::path path = folder / config_name; is_there(path)) {
    const std::string text = read_text(path);
    config = about(path.native(), [&] { return parse_config(text); });
  }
  // AutoGPTQ's own file, in which the method goes without saying.
  const std::filesystem::path path = folder / "quantize_config.json";
  if (config.quant_method.empty() && is_there(path)) {
    const std::string text = read_text(path);
    about(path.native(), [&] { read_quantization(parse_object(text), config); });
  }
  return config;
}

std::string without_quantization(std::string text) {
  replace_all(text, R"("quantization_config")", R"("original_quantization_config")");
  return text;
}

}  // namespace tilepack::file
