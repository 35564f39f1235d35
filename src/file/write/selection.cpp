#include "src/file/write/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "src/file/message.hpp"

namespace tilepack::file {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool any_matches(const std::vector<std::string>& patterns, const std::string& name) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return matches(pattern, name); });
}

bool matches_any(const std::string& pattern, const std::set<std::string>& names) {
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& name) { return matches(pattern, name); });
}

void require_match(const char* flag, const std::string& pattern,
                   const std::set<std::string>& names) {
  if (matches_any(pattern, names)) return;
  fail(flag, " ", quote(pattern), " matches no tensor; a pattern must match a whole name");
}

}  // namespace

bool selection::includes(const std::string& name) const {
  return include.empty() || any_matches(include, name);
}

bool selection::excludes(const std::string& name) const { return any_matches(exclude, name); }

bool selection::spells_out(const std::string& name) const {
  return std::count(include.begin(), include.end(), name) != 0;
}

void selection::check(const std::set<std::string>& names,
                      const std::set<std::string>& packable) const {
  for (const std::string& pattern : exclude) require_match("--exclude", pattern, names);
  for (const std::string& pattern : include) {
    require_match("--include", pattern, names);
    if (matches_any(pattern, packable)) continue;
    fail("--include ", quote(pattern),
         " matches nothing that can be packed: a non-empty 2-D or 3-D tensor of a supported type");
  }
}

bool can_pack(const tensor_entry& tensor) {
  return tensor.type.packs() && (tensor.shape.size() == 2 || tensor.shape.size() == 3) &&
         tensor.size_bytes != 0;
}

}  // namespace tilepack::file
