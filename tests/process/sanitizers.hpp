// Which sanitizer this build has. GCC and Clang say so differently.
#pragma once

#ifdef __has_feature
#define TILEPACK_HAS_FEATURE(name) __has_feature(name)
#else
#define TILEPACK_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_THREAD__) || TILEPACK_HAS_FEATURE(thread_sanitizer)
#define TILEPACK_THREAD_SANITIZER
#endif

namespace tilepack::test {

#if defined(TILEPACK_THREAD_SANITIZER) || defined(__SANITIZE_ADDRESS__) || \
    TILEPACK_HAS_FEATURE(address_sanitizer)
inline constexpr bool has_sanitizer_heap = true;
#else
inline constexpr bool has_sanitizer_heap = false;
#endif

}  // namespace tilepack::test
