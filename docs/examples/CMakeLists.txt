# Each example checks its own result, and is a test.
foreach(example attention first_pack growing_cache linear_layer quantized_convolution)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE tilepack::tilepack)
  add_test(NAME example.${example} COMMAND example_${example})
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(example_linear_layer PRIVATE Threads::Threads)
