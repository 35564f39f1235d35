# The soak borrows the tests' random cases and checks, and needs no test framework or peer.
find_package(Threads REQUIRED)

set(borrowed
  process/checked_object.cpp
  process/child_process.cpp
  process/usage.cpp
  process/workload.cpp
  support/formula.cpp
  support/pack_case.cpp
  support/product_case.cpp
  support/random_case.cpp
  support/random_stages.cpp)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/tests/)
add_library(soak_checks OBJECT EXCLUDE_FROM_ALL ${borrowed})
target_include_directories(soak_checks PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(soak_checks PUBLIC tilepack::tilepack Threads::Threads)
# Or clang-tidy would read each of them twice.
set_target_properties(soak_checks PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(soak EXCLUDE_FROM_ALL soak.cpp)
target_link_libraries(soak PRIVATE soak_checks)
