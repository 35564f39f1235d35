// The whole C++ API.
#pragma once

#include <tilepack/cache.hpp>
#include <tilepack/cpu.hpp>
#include <tilepack/descriptor.hpp>
#include <tilepack/error.hpp>
#include <tilepack/gemm.hpp>
#include <tilepack/limits.hpp>
#include <tilepack/options.hpp>
#include <tilepack/presets.hpp>
#include <tilepack/reference.hpp>
#include <tilepack/text.hpp>
#include <tilepack/transform.hpp>
