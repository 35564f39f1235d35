cmake_minimum_required(VERSION 3.22)
set(parent_version "${CMAKE_PROJECT_VERSION}")
project(tilepack VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Exact run-time generated x86 kernels for VNNI matrix packing")
# CMake gives our version to a parent that has none, whose packages would then carry it.
if(NOT PROJECT_IS_TOP_LEVEL AND parent_version STREQUAL "")
  foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${part} CACHE)
  endforeach()
endif()

option(TILEPACK_BUILD_CLI "Build the tilepack program" ${PROJECT_IS_TOP_LEVEL})
option(TILEPACK_BUILD_BOTH_LIBRARIES "Build the static and the shared library"
       ${PROJECT_IS_TOP_LEVEL})
option(TILEPACK_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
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
# Under a parent's -Werror, a newer compiler's warning would stop the parent's build.
if(PROJECT_IS_TOP_LEVEL OR TILEPACK_WERROR)
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow
                      $<$<BOOL:${TILEPACK_WERROR}>:-Werror>)
endif()

include(src/package/find_dependency.cmake)
add_subdirectory(src)

if(TILEPACK_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
if(TILEPACK_INSTALL)
  include(src/package/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(src/package/cpack.cmake)
  endif()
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
