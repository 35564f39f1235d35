// A plugin that holds the whole static library, and exports one function of its own.
#include <tilepack/tilepack.hpp>

extern "C" [[gnu::visibility("default")]] void tilepack_plugin_make_transform(tilepack::dim k) {
  constexpr auto type = tilepack::data_type::bf16;
  const tilepack::transform made({k, 4, {type}, {type}});
}
