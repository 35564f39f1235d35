add_library(work_counts OBJECT executed_work.cpp peer_counts.cpp)
target_link_libraries(work_counts PUBLIC tilepack_portable)
target_compile_definitions(work_counts PRIVATE PEER_COUNTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(work_counts PRIVATE -O0) # The time goes in the simulator.

add_executable(counts EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(counts PRIVATE work_counts tilepack_portable tilepack_simulator)
