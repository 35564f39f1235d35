# Each example checks its own result, and is a test.
add_executable(example_first_pack_c first_pack.c)
target_link_libraries(example_first_pack_c PRIVATE tilepack::tilepack)
add_test(NAME example.first_pack_c COMMAND example_first_pack_c)
foreach(example attention first_pack growing_cache linear_layer quantized_convolution)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE tilepack::tilepack)
  add_test(NAME example.${example} COMMAND example_${example})
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(example_linear_layer PRIVATE Threads::Threads)

add_test(NAME example.readme_shows_first_pack
         COMMAND ${CMAKE_COMMAND} -DPAGE=${PROJECT_SOURCE_DIR}/README.md
                 -DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/first_pack.cpp
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/page_shows_example.cmake)
