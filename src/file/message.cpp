#include "src/file/message.hpp"

#include <cerrno>
#include <cstddef>
#include <system_error>

namespace tilepack::file {
namespace {

constexpr std::size_t max_quoted_bytes = 200;

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

// The length of the control character that `text` starts with, or 0.
std::size_t control_bytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x20 || first == 0x7f) return 1;
  // Terminals also obey U+0080 to U+009F.
  if (first == 0xc2 && text.size() > 1 && static_cast<unsigned char>(text[1]) < 0xa0) return 2;
  return 0;
}

std::string escape(char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto value = static_cast<unsigned char>(byte);
  return {'\\', 'x', digits[value / 16U], digits[value % 16U]};
}

}  // namespace

void fail_with_errno(std::string_view action, std::string_view path) {
  const std::error_code code(errno, std::generic_category());
  fail_as(status::system_failure, "cannot ", action, " ", path, ": ", code.message());
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t control = control_bytes(text);
    if (control == 0) result += text[0];
    for (const char byte : text.substr(0, control)) result += escape(byte);
    text.remove_prefix(control == 0 ? 1 : control);
  }
  return result;
}

std::string quote(std::string_view text) {
  if (text.size() <= max_quoted_bytes) return '"' + printable(text) + '"';
  std::size_t end = max_quoted_bytes;
  while (end > 0 && is_continuation(text[end])) --end;
  return '"' + printable(text.substr(0, end)) + "...\"";
}

}  // namespace tilepack::file
