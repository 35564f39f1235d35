# Compiling the tests takes far longer than running them. So a target that has a *_test.cpp shares one
# precompiled GoogleTest and is not optimised. Code that needs speed belongs in a library of its own.
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp CONTENT "")
add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
target_link_libraries(test_headers PRIVATE GTest::gmock)
target_compile_options(test_headers PRIVATE -O0)
target_precompile_headers(test_headers PRIVATE <gmock/gmock.h> <random>)

function(compile_tests_quickly folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    if(sources MATCHES "_test\\.cpp")
      target_precompile_headers(${target} REUSE_FROM test_headers)
      target_compile_options(${target} PRIVATE -O0)
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    compile_tests_quickly(${subfolder})
  endforeach()
endfunction()

compile_tests_quickly(${CMAKE_CURRENT_SOURCE_DIR})

# The sanitizers' builds share nothing with the others, so there the long targets precompile too.
if(CMAKE_BUILD_TYPE STREQUAL Debug)
  foreach(target tilepack_portable tilepack_simulator pack_checks)
    target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <functional> <memory> <mutex>
                              <optional> <random> <span> <sstream> <string> <vector>)
  endforeach()
  target_precompile_headers(tilepack_portable PRIVATE <xbyak/xbyak.h>)
  # Instrumenting and then optimising their template libraries takes longer than they ever run.
  foreach(target tilepack_cli descriptor_fuzz_target product_fuzz_target scaled_fuzz_target
                 safetensors_fuzz_target model_fuzz_target)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE -O0)
    endif()
  endforeach()
endif()
