// Error messages that stay on one line, whatever text they carry.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tilepack::cli {

/// A refusal or failure that the user can act on.
class failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws a `failure` whose message is `parts`, streamed one after another.
template <typename... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw failure(message.str());
}

/// Throws a `failure` that reads "cannot ACTION PATH: " and what `errno` says.
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view path);

/// `text` with its control characters spelled as \xNN.
std::string printable(std::string_view text);

/// `text` in quotes, printable, and cut short if it is very long.
std::string quote(std::string_view text);

}  // namespace tilepack::cli
