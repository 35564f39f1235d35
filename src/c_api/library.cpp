// The C API's questions about the library as a whole: its version, the last error and the CPU.
#include <tilepack/tilepack.h>

#include <array>
#include <cstddef>
#include <new>
#include <string_view>
#include <tilepack/gemm.hpp>

#include "src/c_api/errors.hpp"
#include "src/cache/settings.hpp"
#include "src/core/names.hpp"

namespace tilepack::c_api {
namespace {

// Not a string: running out of memory must be reportable, and a thread-local destructor would keep
// the library from being unloaded.
thread_local std::array<char, 1024> last_message;

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// Only a quotation of the caller's text makes a message long, so its middle is what can go.
void remember(std::string_view message) {
  constexpr std::string_view gap = "...";
  constexpr std::size_t half = (last_message.size() - gap.size() - 1) / 2;
  char* end = last_message.data();
  if (message.size() >= last_message.size()) {
    std::size_t head = half;
    std::size_t tail = message.size() - half;
    while (head > 0 && continues_a_character(message[head])) --head;
    while (tail < message.size() && continues_a_character(message[tail])) ++tail;
    end += message.copy(end, head);
    end += gap.copy(end, gap.size());
    message.remove_prefix(tail);
  }
  end[message.copy(end, message.size())] = '\0';
}

}  // namespace
}  // namespace tilepack::c_api

using namespace tilepack;
using namespace tilepack::c_api;

tilepack_status tilepack::v1::report_to_c(const std::exception& failure) noexcept {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
    remember("out of memory");
    return TILEPACK_OUT_OF_MEMORY;
  }
  remember(failure.what());
  const auto* refusal = dynamic_cast<const error*>(&failure);
  if (refusal == nullptr) return TILEPACK_INTERNAL_ERROR;
  return static_cast<tilepack_status>(refusal->status());
}

const char* tilepack_version() { return TILEPACK_VERSION_TEXT; }

const char* tilepack_last_error() { return last_message.data(); }

tilepack_status tilepack_best_isa(int32_t* level) {
  return status_of([&] {
    int32_t& result = required(level, "level");
    const isa ceiling = cpu::highest_level(features_for({}));
    const bool amx_is_refused = ceiling == isa::amx && why_no_amx() != nullptr;
    result = static_cast<int32_t>(amx_is_refused ? isa::avx512_bf16 : ceiling);
  });
}

const char* tilepack_isa_name(int32_t level) {
  const auto* row = find_row(isa_levels, static_cast<isa>(level));
  // NOLINTNEXTLINE(*-stringview-data-usage): the names are literals
  return row == nullptr ? nullptr : row->name.data();
}

const char* tilepack_why_no_amx() { return why_no_amx(); }

void tilepack_release_tiles() { release_tiles(); }
