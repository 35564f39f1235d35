// Error messages that stay on one line, whatever text they carry.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tilepack/error.hpp>

namespace tilepack::file {

/// A refusal or failure that the user can act on.
class failure : public std::runtime_error {
 public:
  failure(status kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  status kind() const { return kind_; }

 private:
  status kind_;
};

/// Throws a `failure` whose message is `parts`, streamed one after another.
template <typename... Parts>
[[noreturn]] void fail_as(status kind, const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw failure(kind, message.str());
}

template <typename... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  fail_as(status::invalid_argument, parts...);
}

/// Does `work`, and starts the message of its `failure` or `error` with "SUBJECT: ".
template <typename Work>
auto about(std::string_view subject, const Work& work) try {
  return work();
} catch (const failure& cause) {
  fail_as(cause.kind(), subject, ": ", cause.what());
} catch (const error& cause) {
  fail_as(cause.status(), subject, ": ", cause.what());
}

/// Throws a `failure` that reads "cannot ACTION PATH: " and what `errno` says.
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view path);

/// `text` with its control characters spelled as \xNN.
std::string printable(std::string_view text);

/// `text` in quotes, printable, and cut short if it is very long.
std::string quote(std::string_view text);

}  // namespace tilepack::file
