#include "src/file/write/tensor_roles.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <sstream>
#include <string_view>

namespace tilepack::file {
namespace {

using words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view text, words list) {
  return std::count(list.begin(), list.end(), text) != 0;
}

bool has_one_of(std::string_view text, words list) {
  return std::any_of(list.begin(), list.end(),
                     [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

bool has_model_type(const model_config& config, words list) {
  return std::any_of(config.model_types.begin(), config.model_types.end(),
                     [&](const std::string& type) { return is_one_of(type, list); });
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

// "c_fc" of "h.0.mlp.c_fc.weight", and "embed_tokens" of "embed_tokens.3.weight".
std::string own_name(const std::string& name) {
  std::istringstream parts(lower_case(name));
  std::string own;
  for (std::string part; std::getline(parts, part, '.');) {
    if (part != "weight" && part.find_first_not_of("0123456789") != std::string::npos) own = part;
  }
  return own;
}

bool is_table(const std::string& own) {
  if (is_one_of(own, {"wte", "wpe", "shared", "codebook"})) return true;
  const bool is_linear =
      has_one_of(own, {"proj", "dense", "linear", "mapping", "unembed"}) || own == "embed_out";
  return !is_linear && (has_one_of(own, {"emb"}) || own.ends_with("_token") ||
                        own.ends_with("_tokens") || own.ends_with("_table"));
}

// Experts need not say so in their name, but a kernel's last extent is short.
bool are_experts(const std::string& name, const std::vector<std::uint64_t>& shape) {
  constexpr std::uint64_t least_extent = 16;
  const std::string text = lower_case(name);
  if (has_one_of(text, {"expert"})) return true;
  return !has_one_of(text, {"conv"}) && shape[0] > 1 &&
         std::min(shape[1], shape[2]) >= least_extent;
}

bool experts_are_k_by_n(const std::string& own, const std::vector<std::uint64_t>& shape,
                        const model_config& config) {
  // It has been saved in both orders, which only the shape tells apart.
  if (has_model_type(config, {"qwen3_vl_moe", "qwen3_vl_moe_text"})) {
    const std::uint64_t hidden_if_n_by_k = shape[own == "down_proj" ? 1 : 2];
    return config.hidden_size != 0 &&
           hidden_if_n_by_k != static_cast<std::uint64_t>(config.hidden_size);
  }
  return has_model_type(config, {"gpt_oss", "llama4", "llama4_text", "aria", "aria_text", "ergo",
                                 "openai_privacy_filter"});
}

}  // namespace

tensor_role role_of(const std::string& name, const std::vector<std::uint64_t>& shape) {
  const std::string own = own_name(name);
  // Mamba's A_log is applied element by element.
  if (own.ends_with("bias") || own == "a_log") return tensor_role::other;
  if (shape.size() == 2) return is_table(own) ? tensor_role::table : tensor_role::weights;
  return !is_table(own) && are_experts(name, shape) ? tensor_role::weights : tensor_role::other;
}

source_order order_of(const std::string& name, const std::vector<std::uint64_t>& shape,
                      const model_config& config) {
  const std::string own = own_name(name);
  // These are the models whose layers of those names are transformers' Conv1D.
  const bool is_k_by_n =
      shape.size() == 3
          ? experts_are_k_by_n(own, shape, config)
          : is_one_of(own, {"c_attn", "q_attn", "c_proj", "c_fc"}) &&
                has_model_type(config, {"gpt2", "openai-gpt", "imagegpt", "decision_transformer",
                                        "clvp", "clvp_decoder"});
  return is_k_by_n ? source_order::k_by_n : source_order::n_by_k;
}

}  // namespace tilepack::file
