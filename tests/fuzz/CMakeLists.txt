option(TILEPACK_BUILD_FUZZERS "Link the libFuzzer programs; needs Clang" OFF)

add_custom_target(fuzzers)

# Every tests build compiles the sources, so that they are linted and cannot go stale.
# Only `subject` reports coverage: paths through the simulator or the checks are not progress.
function(add_fuzzer name subject)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name}_fuzz_target OBJECT ${arg_SOURCES})
  target_link_libraries(${name}_fuzz_target PUBLIC ${subject} ${arg_LIBRARIES})
  if(TILEPACK_BUILD_FUZZERS)
    target_compile_options(${subject} PRIVATE -fsanitize=fuzzer-no-link)
    add_executable(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE ${name}_fuzz_target ${arg_LIBRARIES})
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name}_fuzzer)
  endif()
endfunction()

add_fuzzer(descriptor tilepack_portable
  SOURCES descriptor_fuzzer.cpp raw_call.cpp raw_values.cpp
  LIBRARIES simulated_machine)
add_fuzzer(scaled tilepack_portable
  SOURCES scaled_fuzzer.cpp raw_values.cpp
  LIBRARIES simulated_machine)
add_fuzzer(product tilepack_portable
  SOURCES product_fuzzer.cpp raw_product.cpp raw_values.cpp
  LIBRARIES simulated_machine)
if(TILEPACK_BUILD_CLI)
  add_fuzzer(safetensors tilepack_file_objects SOURCES safetensors_fuzzer.cpp
             LIBRARIES tilepack_file_parts tilepack::tilepack)
  add_fuzzer(model tilepack_file_writer SOURCES model_fuzzer.cpp
             LIBRARIES tilepack::file)
endif()
