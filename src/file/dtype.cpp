#include "src/file/dtype.hpp"

#include <algorithm>
#include <array>

#include "src/file/message.hpp"

namespace tilepack::file {
namespace {

// Every type of safetensors 0.8, by rising rank.
constexpr std::array dtypes{
    dtype{"BOOL", 8, {}},
    dtype{"F4", 4, data_type::f4_e2m1},
    dtype{"F6_E2M3", 6, {}},
    dtype{"F6_E3M2", 6, {}},
    byte_dtype,
    dtype{"I8", 8, data_type::s8},
    dtype{"F8_E5M2", 8, data_type::f8_e5m2},
    dtype{"F8_E4M3", 8, data_type::f8_e4m3},
    dtype{"F8_E8M0", 8, data_type::f8_e8m0},
    dtype{"F8_E4M3FNUZ", 8, {}},
    dtype{"F8_E5M2FNUZ", 8, {}},
    dtype{"I16", 16, {}},
    dtype{"U16", 16, {}},
    dtype{"F16", 16, data_type::f16},
    dtype{"BF16", 16, data_type::bf16},
    dtype{"I32", 32, data_type::s32},
    dtype{"U32", 32, {}},
    dtype{"F32", 32, data_type::f32},
    dtype{"C64", 64, {}},
    dtype{"F64", 64, {}},
    dtype{"I64", 64, {}},
    dtype{"U64", 64, {}},
};

}  // namespace

bool dtype::converts() const {
  return holds == data_type::f32 || holds == data_type::f16 || holds == data_type::bf16 ||
         holds == data_type::f8_e4m3 || holds == data_type::f8_e5m2;
}

std::optional<dtype> find_dtype(std::string_view name) {
  for (const dtype& type : dtypes) {
    if (type.name == name) return type;
  }
  return std::nullopt;
}

dtype dtype_of(data_type type) {
  for (const dtype& known : dtypes) {
    if (known.holds == type) return known;
  }
  fail("safetensors has no type for data_type ", static_cast<int>(type));
}

std::size_t dtype_rank(const dtype& type) {
  const auto is_it = [&](const dtype& known) { return known.name == type.name; };
  return static_cast<std::size_t>(std::find_if(dtypes.begin(), dtypes.end(), is_it) -
                                  dtypes.begin());
}

}  // namespace tilepack::file
