add_library(process_checks STATIC checked_object.cpp child_process.cpp usage.cpp workload.cpp)
target_link_libraries(process_checks PUBLIC native_machine Threads::Threads)

add_executable(process_tests cache_test.cpp fork_test.cpp memory_test.cpp sandbox_test.cpp
                             serializing_test.cpp stack_test.cpp)

# A program of its own, because it replaces operator new and these calls.
add_executable(failure_tests failure_test.cpp refusals.cpp)
foreach(call memfd_create ftruncate lseek mmap munmap mprotect pwrite)
  target_link_options(failure_tests PRIVATE LINKER:--wrap=${call})
endforeach()

# For the instruction sets that this CPU lacks.
add_executable(simulated_stack_tests stack_test.cpp checked_object.cpp)
target_link_libraries(simulated_stack_tests PRIVATE simulated_machine GTest::gtest_main)
gtest_discover_tests(simulated_stack_tests TEST_PREFIX simulated. NO_PRETTY_VALUES
                     DISCOVERY_MODE PRE_TEST)
set_property(SOURCE stack_test.cpp PROPERTY COMPILE_DEFINITIONS
             TILEPACK_OPTIMISED=$<CONFIG:Release,RelWithDebInfo,MinSizeRel>)

foreach(program process_tests failure_tests)
  target_link_libraries(${program} PRIVATE process_checks native_machine GTest::gmock
                                           GTest::gtest_main)
  gtest_discover_tests(${program} TEST_PREFIX process. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
endforeach()
