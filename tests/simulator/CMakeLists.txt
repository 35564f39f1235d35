tilepack_find_dependency(libzydis-dev Zydis)
find_package(Threads REQUIRED)
find_path(SIMDE_INCLUDE_DIR simde/x86/avx2.h REQUIRED)

# Takes the place of tilepack_host at link time.
add_library(tilepack_simulator OBJECT
  amx_permission.cpp
  classify.cpp
  decode.cpp
  host.cpp
  instructions/control.cpp
  instructions/cross_lane.cpp
  instructions/floats.cpp
  instructions/general.cpp
  instructions/in_lane.cpp
  instructions/integers.cpp
  instructions/move.cpp
  instructions/tile_dot.cpp
  instructions/tile_move.cpp
  instructions/vector_operands.cpp
  interpreter.cpp
  kernel.cpp
  memory.cpp
  observe.cpp
  thunks.cpp
  tile_file.cpp)
target_include_directories(tilepack_simulator PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_include_directories(tilepack_simulator SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
target_link_libraries(tilepack_simulator PRIVATE Zydis::Zydis Threads::Threads)
# Portable code only, and immediates that are known only at run time.
target_compile_definitions(tilepack_simulator PRIVATE
  SIMDE_NO_NATIVE SIMDE_NO_CHECK_IMMEDIATE_CONSTANT)
# SIMDe passes wide vectors by value, but never from one file to another.
target_compile_options(tilepack_simulator PRIVATE -Wno-psabi)

if(TILEPACK_TEST_SURROUNDINGS)
  add_subdirectory(self_tests)
endif()
