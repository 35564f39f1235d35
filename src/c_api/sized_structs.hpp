// Reads and fills the C API's structs that begin with their size, which may be an older or a newer
// header's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "src/c_api/errors.hpp"
#include "src/c_api/fields.hpp"

namespace tilepack::c_api {

template <class Cpp, std::size_t LeastBytes>
struct twin_of {
  using cpp = Cpp;
  static constexpr std::size_t least_bytes = LeastBytes;
};

template <class C>
struct sized;
template <>
struct sized<tilepack_options> : twin_of<options, offsetof(tilepack_options, allow_fallback)> {};
template <>
struct sized<tilepack_transform_desc>
    : twin_of<transform_desc, offsetof(tilepack_transform_desc, kind)> {};
template <>
struct sized<tilepack_transform_args>
    : twin_of<transform_args, offsetof(tilepack_transform_args, shape)> {};
template <>
struct sized<tilepack_transform_bytes>
    : twin_of<transform_bytes, offsetof(tilepack_transform_bytes, column_sums)> {};
template <>
struct sized<tilepack_gemm_desc> : twin_of<gemm_desc, offsetof(tilepack_gemm_desc, lda)> {};
template <>
struct sized<tilepack_matmul_desc> : twin_of<matmul_desc, offsetof(tilepack_matmul_desc, lda)> {};
template <>
struct sized<tilepack_gemm_args> : twin_of<gemm_args, offsetof(tilepack_gemm_args, shape)> {};
template <>
struct sized<tilepack_gemm_sizes>
    : twin_of<gemm_sizes, offsetof(tilepack_gemm_sizes, column_sums_bytes)> {};

template <class C>
using cpp_twin = typename sized<C>::cpp;  // NOLINT(*-redundant-typename): Clang 14 needs it

// The caller's struct may be smaller than a `C`, so it is not touched as one.
inline std::size_t struct_size_of(const void* given) {
  std::size_t size = 0;
  std::memcpy(&size, given, sizeof size);
  return size;
}

// No field straddles a multiple of 8. The upper limit catches a size that was never set.
template <class C>
void check_struct_size(std::size_t size, const char* name) {
  constexpr std::size_t most_bytes = 4096;
  if (size >= sized<C>::least_bytes && size <= most_bytes && size % 8 == 0) return;
  refuse(status::invalid_argument, name, ".struct_size is ", size,
         ", but must be a multiple of 8 from ", sized<C>::least_bytes, " to ", most_bytes,
         "; give the struct's sizeof to its init function");
}

template <class C>
C defaults() {
  return to_c<C>(cpp_twin<C>{});
}

template <class C>
[[gnu::noinline]] cpp_twin<C> read_other_version(const void* given, const char* name) {
  const std::size_t size = struct_size_of(given);
  check_struct_size<C>(size, name);
  const auto* bytes = static_cast<const unsigned char*>(given);
  for (std::size_t i = sizeof(C); i < size; ++i) {
    if (bytes[i] == 0) continue;
    refuse(status::unsupported, name, " has ", int{bytes[i]}, " in byte ", i,
           ", but this version of the library knows only its first ", sizeof(C),
           " bytes, so the rest must be zero");
  }
  C whole = defaults<C>();
  std::memcpy(&whole, given, std::min(size, sizeof(C)));
  return from_c<cpp_twin<C>>(whole, name);
}

template <class C>
cpp_twin<C> read(const C* given, const char* name) {
  required(given, name);
  if (struct_size_of(given) != sizeof(C)) return read_other_version<C>(given, name);
  return from_c<cpp_twin<C>>(*given, name);
}

template <class C>
cpp_twin<C> read_or_defaults(const C* given, const char* name) {
  return given == nullptr ? cpp_twin<C>{} : read(given, name);
}

template <class C>
void overwrite(void* out, std::size_t size, C whole) {
  whole.struct_size = size;
  std::memset(out, 0, size);
  std::memcpy(out, &whole, std::min(size, sizeof(C)));
}

template <class C>
tilepack_status initialise(C* out, std::size_t size, const char* name) {
  return status_of([&] {
    required(out, name);
    check_struct_size<C>(size, name);
    overwrite(out, size, defaults<C>());
  });
}

// Refuses to drop a field that an older struct lacks, unless it has its default.
template <class C>
void fill(C* out, const cpp_twin<C>& value, const char* name) {
  required(out, name);
  const std::size_t size = struct_size_of(out);
  check_struct_size<C>(size, name);
  const C whole = to_c<C>(value);
  const C unset = defaults<C>();
  const auto rest = [&](const C& of) { return reinterpret_cast<const std::byte*>(&of) + size; };
  if (size < sizeof(C) && std::memcmp(rest(whole), rest(unset), sizeof(C) - size) != 0) {
    refuse(status::unsupported, name, ".struct_size is ", size,
           ", but the result sets a field beyond that; use a struct of ", sizeof(C), " bytes");
  }
  overwrite(out, size, whole);
}

}  // namespace tilepack::c_api
