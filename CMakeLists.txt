cmake_minimum_required(VERSION 3.22)
project(tilepack VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Exact run-time generated x86 kernels for VNNI matrix packing")

option(TILEPACK_BUILD_CLI "Build the tilepack program" ${PROJECT_IS_TOP_LEVEL})
option(TILEPACK_BUILD_TESTS "Build the tests" OFF)
option(TILEPACK_BUILD_BENCH "Build the benchmarks" OFF)
option(TILEPACK_UNITY "Compile the sources of each folder together, which is faster" OFF)
option(TILEPACK_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow
                    $<$<BOOL:${TILEPACK_WERROR}>:-Werror>)

include(GNUInstallDirs)
add_subdirectory(src)

if(TILEPACK_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
if(TILEPACK_BUILD_TESTS)
  enable_testing()
  enable_language(C) # For the tests and the example of the C API.
  set(CMAKE_C_STANDARD 99)
  set(CMAKE_C_EXTENSIONS OFF)
  add_subdirectory(tests)
  add_subdirectory(docs/examples)
endif()
if(TILEPACK_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(TILEPACK_UNITY)
  include(.dev/unity.cmake)
endif()
