tilepack_find_dependency(libbenchmark-dev benchmark)
find_package(Threads REQUIRED)
find_package(xbyak REQUIRED)
include(${PROJECT_SOURCE_DIR}/.dev/onednn.cmake)
include(${CMAKE_CURRENT_SOURCE_DIR}/libxsmm.cmake)
include(${CMAKE_CURRENT_SOURCE_DIR}/soak.cmake)

add_executable(tilepack_bench
  buffers.cpp
  bytes_written.cpp
  create_rows.cpp
  fastest_copy.cpp
  generated_shapes.cpp
  main.cpp
  pack_rows.cpp
  packer_turns.cpp
  peak.cpp
  peers.cpp
  plots.cpp
  product_data.cpp
  product_rows.cpp
  products.cpp
  report_goals.cpp
  report_products.cpp
  report_shapes.cpp
  report_stages.cpp
  separate_passes.cpp
  shapes.cpp
  stage_call.cpp
  stage_rows.cpp
  stages.cpp
  table.cpp
  thread_rows.cpp
  turn_order.cpp
  turns.cpp)
target_include_directories(tilepack_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tilepack_bench PRIVATE
  TILEPACK_SHAPES_PATH="${CMAKE_CURRENT_SOURCE_DIR}/pack-shapes.csv")
target_link_libraries(tilepack_bench PRIVATE tilepack::tilepack benchmark::benchmark xbyak::xbyak
                                             Threads::Threads)

if(TARGET peer::onednn)
  target_sources(tilepack_bench PRIVATE peer_onednn.cpp peer_onednn_matmul.cpp
                                        peer_onednn_reorder.cpp)
  target_compile_definitions(tilepack_bench PRIVATE TILEPACK_HAS_ONEDNN)
  target_link_libraries(tilepack_bench PRIVATE peer::onednn)
endif()
if(TARGET peer::libxsmm)
  target_sources(tilepack_bench PRIVATE peer_libxsmm.cpp)
  target_compile_definitions(tilepack_bench PRIVATE TILEPACK_HAS_LIBXSMM)
  target_link_libraries(tilepack_bench PRIVATE peer::libxsmm)
  set_target_properties(tilepack_bench PROPERTIES CXX_EXTENSIONS ON)  # Its header needs them.
endif()

# Their headers and target attributes should reach no other file.
set_source_files_properties(fastest_copy.cpp peer_libxsmm.cpp peer_onednn.cpp peer_onednn_matmul.cpp
                            peer_onednn_reorder.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# `run` starts the benchmark, through oneDNN's launcher if there is one.
set(command ${onednn_launcher} $<TARGET_FILE:tilepack_bench>)
list(JOIN command "' '" command)
file(GENERATE OUTPUT run CONTENT "#!/bin/sh\nexec '${command}' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
