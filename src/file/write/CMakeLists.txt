find_package(Threads REQUIRED)

# The program's half. It starts threads and handles signals, so it is no part of tilepack::file.
add_library(tilepack_file_writer STATIC
  copier.cpp
  loss.cpp
  model_config.cpp
  model_writer.cpp
  output.cpp
  pack_plan.cpp
  packer.cpp
  pieces.cpp
  quantized_weights.cpp
  scale_names.cpp
  selection.cpp
  side_files.cpp
  staging_folder.cpp
  tensor_planner.cpp
  tensor_roles.cpp
  unpack_plan.cpp
  unpacker.cpp
  workspace.cpp)
target_link_libraries(tilepack_file_writer
  PUBLIC tilepack_file_parts tilepack::tilepack Threads::Threads PRIVATE nlohmann_json::nlohmann_json)
