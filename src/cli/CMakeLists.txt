tilepack_find_dependency(libcli11-dev CLI11)
tilepack_find_dependency(nlohmann-json3-dev nlohmann_json 3.10)

# Apart from the program, so that tests and fuzzers can hand it bytes.
add_library(tilepack_safetensors STATIC
  dtype.cpp json_fields.cpp message.cpp safetensors.cpp strict_json.cpp)
target_include_directories(tilepack_safetensors PUBLIC
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tilepack_safetensors PRIVATE nlohmann_json::nlohmann_json)

# Apart too, so that a test can run it on kernels that are wrong.
add_library(tilepack_verify OBJECT
  any_desc.cpp product_sweep.cpp sweep.cpp verify_command.cpp)
target_link_libraries(tilepack_verify PUBLIC tilepack_safetensors)

# Apart too, so that a test can hold many pictures against real calls.
add_library(tilepack_picture OBJECT destination_map.cpp picture.cpp)
target_link_libraries(tilepack_picture PUBLIC tilepack_safetensors)

add_subdirectory(measure)

add_executable(tilepack_cli
  bench_command.cpp
  conversion_check.cpp
  demo_command.cpp
  descriptor_flags.cpp
  explain_command.cpp
  explanation.cpp
  file_rewriter.cpp
  info_command.cpp
  input_file.cpp
  json_reports.cpp
  main.cpp
  model_names.cpp
  output_file.cpp
  pack_command.cpp
  pack_plan.cpp
  packed_record.cpp
  progress.cpp
  rewrite_summary.cpp
  scale_check.cpp
  selection.cpp
  temporary_file.cpp
  unpack_command.cpp
  unpack_plan.cpp)
target_link_libraries(tilepack_cli PRIVATE
  tilepack::tilepack tilepack_picture tilepack_verify CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(tilepack_cli PRIVATE tilepack_measure)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEPACK_PROGRAM_VERSION="${PROJECT_VERSION}")

set_target_properties(tilepack_cli PROPERTIES
  OUTPUT_NAME tilepack
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
