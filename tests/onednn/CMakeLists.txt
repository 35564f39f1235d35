option(TILEPACK_REQUIRE_ONEDNN "Without oneDNN, fail a test instead of skipping it" OFF)
include(${PROJECT_SOURCE_DIR}/.dev/onednn.cmake)

set(skipped 77)

if(NOT TARGET peer::onednn)
  set(reason "oneDNN is not installed: its transform, reorder, brgemm and matmul and dnnl_compat.hpp are left out")
  add_test(NAME onednn.is_installed COMMAND sh -c "echo '${reason}' && exit ${skipped}")
  if(NOT TILEPACK_REQUIRE_ONEDNN)
    set_tests_properties(onednn.is_installed PROPERTIES SKIP_RETURN_CODE ${skipped})
  endif()
  return()
endif()

# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(onednn_oracle OBJECT main.cpp matmul.cpp matmul_test.cpp oracle.cpp oracle_test.cpp)
target_compile_definitions(onednn_oracle PRIVATE TILEPACK_SKIPPED_STATUS=${skipped})
target_link_libraries(onednn_oracle PUBLIC tilepack_portable peer::onednn GTest::gtest)

add_executable(onednn_native_tests brgemm.cpp brgemm_test.cpp compat_test.cpp)
add_executable(onednn_simulated_tests)

foreach(machine native simulated)
  target_link_libraries(onednn_${machine}_tests PRIVATE onednn_oracle ${machine}_machine)
  add_test(NAME onednn.${machine}
           COMMAND ${onednn_launcher} $<TARGET_FILE:onednn_${machine}_tests>)
endforeach()

# The run above has oneDNN's best kernels. It takes one ceiling a process, so each has its own.
foreach(ceiling avx2 avx2_vnni avx512_core avx512_core_vnni avx512_core_bf16)
  add_test(NAME onednn.brgemm.${ceiling}
           COMMAND ${onednn_launcher} $<TARGET_FILE:onednn_native_tests>
                   --gtest_filter=Brgemm* ${ceiling})
  set_tests_properties(onednn.brgemm.${ceiling} PROPERTIES SKIP_RETURN_CODE ${skipped})
endforeach()

# As a user would build it: C++17, and without oneDNN's library, which it does not call.
add_executable(onednn_example example.cpp)
set_target_properties(onednn_example PROPERTIES CXX_STANDARD 17)
target_include_directories(onednn_example SYSTEM PRIVATE
  $<TARGET_PROPERTY:peer::onednn,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(onednn_example PRIVATE tilepack::tilepack)
add_test(NAME onednn.example COMMAND onednn_example)
