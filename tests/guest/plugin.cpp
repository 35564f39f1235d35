// A plugin that uses the library, static or shared, and exports only functions of its own.
#include <optional>

#include <tilepack/tilepack.hpp>

namespace {

constexpr auto type = tilepack::data_type::bf16;

// It outlives the call, and makes one more object while the plugin is being unloaded.
struct last_user {
  std::optional<tilepack::transform> kept;

  last_user() = default;
  last_user(const last_user&) = delete;
  last_user& operator=(const last_user&) = delete;
  ~last_user() {  // NOLINT(bugprone-exception-escape): the test then fails, as it should
    if (kept) kept.emplace(tilepack::transform_desc{6, 6, {type}, {type}});
  }
} user;

}  // namespace

extern "C" [[gnu::visibility("default")]] void tilepack_plugin_make_transform(tilepack::dim k) {
  const tilepack::transform made({k, 4, {type}, {type}});
}

extern "C" [[gnu::visibility("default")]] void tilepack_plugin_work() {
  user.kept.emplace(tilepack::transform_desc{4, 4, {type}, {type}});
  const tilepack::gemm packed({4, 4, 4, type, {type}, type});
  const tilepack::matmul plain({4, 4, 4, type, {type}, type});
}
