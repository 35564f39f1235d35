add_library(process_checks STATIC checked_object.cpp child_process.cpp usage.cpp workload.cpp)
target_link_libraries(process_checks PUBLIC native_machine Threads::Threads)

add_executable(process_tests cache_test.cpp fork_test.cpp memory_test.cpp sandbox_test.cpp)

# A program of its own, because it replaces operator new and these calls.
add_executable(failure_tests failure_test.cpp refusals.cpp)
foreach(call memfd_create ftruncate lseek mmap munmap mprotect pwrite)
  target_link_options(failure_tests PRIVATE LINKER:--wrap=${call})
endforeach()

foreach(program process_tests failure_tests)
  target_link_libraries(${program} PRIVATE process_checks native_machine GTest::gmock
                                           GTest::gtest_main)
  gtest_discover_tests(${program} TEST_PREFIX process. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
endforeach()
