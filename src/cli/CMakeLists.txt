tilepack_find_dependency(libcli11-dev CLI11)
tilepack_find_dependency(nlohmann-json3-dev nlohmann_json 3.10)

# Apart from the program, so that a test can run it on kernels that are wrong.
add_library(tilepack_verify OBJECT
  any_desc.cpp product_sweep.cpp sweep.cpp verify_command.cpp)
target_link_libraries(tilepack_verify PUBLIC tilepack_file_parts)

# Apart too, so that a test can hold many pictures against real calls.
add_library(tilepack_picture OBJECT destination_map.cpp picture.cpp)
target_link_libraries(tilepack_picture PUBLIC tilepack_file_parts)

add_subdirectory(measure)

add_executable(tilepack_cli
  bench_command.cpp
  demo_command.cpp
  demo_token.cpp
  descriptor_flags.cpp
  explain_command.cpp
  explanation.cpp
  info_command.cpp
  json_reports.cpp
  main.cpp
  pack_commands.cpp
  progress.cpp
  rewrite_summary.cpp)
target_link_libraries(tilepack_cli PRIVATE
  tilepack::tilepack tilepack_picture tilepack_verify CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(tilepack_cli PRIVATE tilepack_file_writer tilepack_measure)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEPACK_PROGRAM_VERSION="${PROJECT_VERSION}")

set_target_properties(tilepack_cli PROPERTIES
  OUTPUT_NAME tilepack
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
