// Makes generated code callable, and tells whoever asked to hear of it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include <tilepack/options.hpp>

#include "jit/memory/executable_code.hpp"
#include "src/cache/kernel_cache.hpp"

namespace tilepack {

// Charges the code to `owner`. `name` is only asked for by TILEPACK_VERBOSE and TILEPACK_PERF_MAP.
jit::executable_code install_kernel(std::span<const std::uint8_t> code, isa target,
                                    cache_entry& owner, const std::function<std::string()>& name);

}  // namespace tilepack
