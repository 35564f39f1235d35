find_package(xbyak REQUIRED)
find_program(TILEPACK_QEMU qemu-x86_64)
find_program(TILEPACK_VALGRIND valgrind)

# Everything here is unoptimised, as that is quicker and emits every inline function.
add_compile_options(-O0)

add_library(guest_workload OBJECT workload.cpp)
add_library(guest_main OBJECT guest_program.cpp)
foreach(part guest_workload guest_main)
  target_include_directories(${part} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
endforeach()
add_executable(guest_program)
target_link_libraries(guest_program PRIVATE guest_main guest_workload tilepack)

add_executable(guest_tests
  child_process.cpp
  emulated_cpu_test.cpp
  environment_test.cpp
  leak_test.cpp
  multiply_modes_test.cpp
  symbols_test.cpp)
target_link_libraries(guest_tests PRIVATE tilepack_portable tilepack_host GTest::gmock
                                          GTest::gtest_main ${CMAKE_DL_LIBS})
gtest_discover_tests(guest_tests DISCOVERY_MODE PRE_TEST)

set(sanitized true)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized false)
  include(linked_forms.cmake)
endif()

# Tells the tests where a target's file is, or "" if this build lacks it.
function(define_path macro target)
  set(path "")
  if(TARGET "${target}")
    add_dependencies(guest_tests ${target})
    set(path $<TARGET_FILE:${target}>)
  endif()
  target_compile_definitions(guest_tests PRIVATE ${macro}="${path}")
endfunction()
define_path(TILEPACK_GUEST_PROGRAM guest_program)
define_path(TILEPACK_LIBRARY tilepack)
define_path(TILEPACK_PLUGIN guest_plugin)
define_path(TILEPACK_SHARED_GUEST_PROGRAM shared_guest_program)
define_path(TILEPACK_SHARED_PLUGIN shared_guest_plugin)
define_path(TILEPACK_SHARED_LIBRARY "${shared_library}")
define_path(TILEPACK_XBYAK_HOST xbyak_host)
target_compile_definitions(guest_tests PRIVATE
  TILEPACK_EXAMPLES="${PROJECT_BINARY_DIR}/docs/examples" TILEPACK_VALGRIND="${TILEPACK_VALGRIND}"
  TILEPACK_C_HEADER="${PROJECT_SOURCE_DIR}/include/tilepack/tilepack.h"
  TILEPACK_NM="${CMAKE_NM}" TILEPACK_QEMU="${TILEPACK_QEMU}" TILEPACK_SANITIZED=${sanitized})
