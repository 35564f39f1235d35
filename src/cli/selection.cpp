#include "src/cli/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

bool can_pack(const tensor_entry& tensor) {
  return tensor.type.packs() && tensor.shape.size() == 2 && tensor.size_bytes != 0;
}

bool matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool matches_any(const std::vector<std::string>& patterns, const std::string& name) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return matches(pattern, name); });
}

void require_match(const char* flag, const std::string& pattern,
                   const std::set<std::string>& names) {
  const auto is_match = [&](const std::string& name) { return matches(pattern, name); };
  if (std::none_of(names.begin(), names.end(), is_match)) {
    fail(flag, " ", quote(pattern), " matches no tensor; a pattern must match a whole name");
  }
}

}  // namespace

void check_patterns(const selection& patterns, const std::vector<tensor_entry>& tensors,
                    const std::set<std::string>& model_tensors) {
  for (const std::string& pattern : patterns.exclude) {
    require_match("--exclude", pattern, model_tensors);
  }
  for (const std::string& pattern : patterns.include) {
    require_match("--include", pattern, model_tensors);
    const auto packs = [&](const tensor_entry& t) {
      return can_pack(t) && matches(pattern, t.name);
    };
    if (std::none_of(tensors.begin(), tensors.end(), packs)) {
      fail("--include ", quote(pattern),
           " matches nothing that can be packed in this file: a non-empty 2-D tensor of a "
           "supported type");
    }
  }
}

bool is_selected(const selection& patterns, const tensor_entry& tensor) {
  return can_pack(tensor) && !is_excluded(patterns, tensor.name) &&
         (patterns.include.empty() || matches_any(patterns.include, tensor.name));
}

bool is_excluded(const selection& patterns, const std::string& name) {
  return matches_any(patterns.exclude, name);
}

bool is_included_by_name(const selection& patterns, const std::string& name) {
  return std::count(patterns.include.begin(), patterns.include.end(), name) != 0;
}

}  // namespace tilepack::cli
