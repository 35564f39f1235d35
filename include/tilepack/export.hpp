#pragma once

/// Marks what the shared library exports. The static one exports nothing from the program or
/// plugin that links it, so that two copies in one process stay apart.
#ifdef TILEPACK_SHARED
#define TILEPACK_API __attribute__((visibility("default")))
#else
#define TILEPACK_API
#endif
