// A descriptor as flags. Each is one field of `parse_any_desc`, which does the reading.
#pragma once

#include <map>
#include <span>
#include <string>

#include "src/cli/any_desc.hpp"

namespace tilepack::cli {

struct descriptor_flag {
  const char* group;
  const char* names;
  const char* field;
  const char* placeholder;  ///< Null for a switch.
  const char* help;
};

std::span<const descriptor_flag> descriptor_flags();

/// The descriptor in `text`, with the `values` that flags gave its other fields. Throws `failure`
/// or `error` for what cannot be read.
any_desc descriptor_from(const std::string& text, std::map<std::string, std::string> values);

}  // namespace tilepack::cli
