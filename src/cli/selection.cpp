#include "src/cli/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

bool can_pack(const tensor_entry& tensor) {
  return tensor.type.packs() && tensor.shape.size() == 2 && tensor.size_bytes != 0;
}

bool matches(const std::string& pattern, const tensor_entry& tensor) {
  return ::fnmatch(pattern.c_str(), tensor.name.c_str(), 0) == 0;
}

bool matches_any(const std::vector<std::string>& patterns, const tensor_entry& tensor) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return matches(pattern, tensor); });
}

void require_match(const char* flag, const std::string& pattern,
                   const std::vector<tensor_entry>& tensors) {
  const auto is_match = [&](const tensor_entry& tensor) { return matches(pattern, tensor); };
  if (std::none_of(tensors.begin(), tensors.end(), is_match)) {
    fail(flag, " ", quote(pattern), " matches no tensor; a pattern must match a whole name");
  }
}

}  // namespace

void check_patterns(const selection& patterns, const std::vector<tensor_entry>& tensors) {
  for (const std::string& pattern : patterns.exclude) require_match("--exclude", pattern, tensors);
  for (const std::string& pattern : patterns.include) {
    require_match("--include", pattern, tensors);
    const auto packs = [&](const tensor_entry& t) { return can_pack(t) && matches(pattern, t); };
    if (std::none_of(tensors.begin(), tensors.end(), packs)) {
      fail("--include ", quote(pattern),
           " matches nothing that can be packed: a non-empty 2-D tensor of a supported type");
    }
  }
}

bool is_selected(const selection& patterns, const tensor_entry& tensor) {
  return can_pack(tensor) && (patterns.include.empty() || matches_any(patterns.include, tensor)) &&
         !matches_any(patterns.exclude, tensor);
}

}  // namespace tilepack::cli
