// Turns exceptions into the statuses of the C API.
#pragma once

#include <tilepack/tilepack.h>

#include <exception>

#include "src/core/refuse.hpp"

namespace tilepack {
inline namespace v1 {

// Keeps the message for `tilepack_last_error`, without allocating. Exported for tilepack::file.
TILEPACK_API tilepack_status report_to_c(const std::exception& failure) noexcept;

}  // namespace v1
}  // namespace tilepack

namespace tilepack::c_api {

// The library throws nothing but `std::exception`s. Catching more would also catch the unwinding
// of a cancelled thread, which aborts.
template <class Call>
tilepack_status status_of(Call call) {
  try {
    call();
    return TILEPACK_OK;
  } catch (const std::exception& failure) {
    return report_to_c(failure);
  }
}

template <class Value>
Value& required(Value* pointer, const char* name) {
  if (pointer == nullptr) refuse(status::invalid_argument, name, " is null, but is needed");
  return *pointer;
}

}  // namespace tilepack::c_api
