// How the C++ API reports a refusal.
#pragma once

#include <stdexcept>
#include <string>

namespace tilepack {
inline namespace v1 {

/// Why a call was refused.
enum class status {
  invalid_argument = 1,  ///< A field breaks a rule.
  unsupported = 2,       ///< The request makes sense, but this version cannot do it.
  too_large = 3,         ///< A dimension, stride or size is beyond `tilepack::limits`.
  invalid_buffer = 4,    ///< A buffer is null, too short, or overlaps another.
  system_failure = 5,    ///< The operating system refused memory for code, or AMX.
  wrong_kernel = 6,      ///< `options::verify` found generated code to be wrong on this machine.
};

/// What tilepack throws. The message names the field, its value and the rule it breaks.
/// It can be caught outside the library that threw it.
class __attribute__((visibility("default"))) error : public std::runtime_error {
 public:
  /// `what()` gives a copy of `message`.
  error(tilepack::status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  /// The kind of refusal, for a program to act on. The message is for people and may change.
  tilepack::status status() const noexcept { return status_; }

 private:
  tilepack::status status_;
};

}  // namespace v1
}  // namespace tilepack
