tilepack_find_dependency(libbenchmark-dev benchmark)
find_package(Threads REQUIRED)
if(NOT TARGET tilepack_measure)
  add_subdirectory(${PROJECT_SOURCE_DIR}/src/cli/measure measure)
endif()
add_subdirectory(soak)

add_executable(tilepack_bench
  cases/attention_rows.cpp
  cases/bytes_written.cpp
  cases/create_rows.cpp
  cases/drawn_stages.cpp
  cases/generated_shapes.cpp
  cases/pack_rows.cpp
  cases/product_rows.cpp
  cases/quantize_rows.cpp
  cases/search_rows.cpp
  cases/separate_passes.cpp
  cases/stage_call.cpp
  cases/stage_rows.cpp
  cases/stages.cpp
  cases/thread_rows.cpp
  harness/main.cpp
  peers/peers.cpp)
target_link_libraries(tilepack_bench PRIVATE tilepack_measure benchmark::benchmark Threads::Threads
                                             ${CMAKE_DL_LIBS})

# A peer's headers reach its own files alone.
function(add_peer)
  target_sources(tilepack_bench PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The other peers need the newer C and C++ libraries that come with oneDNN.
include(${PROJECT_SOURCE_DIR}/.dev/onednn.cmake)
if(TARGET peer::onednn)
  add_peer(peers/onednn.cpp peers/onednn_matmul.cpp peers/onednn_reorder.cpp)
  target_link_libraries(tilepack_bench PRIVATE peer::onednn)
endif()

set(TILEPACK_CONDA_ROOT "" CACHE PATH "Where .dev/fetch_conda_peers.sh put its packages")
if(TARGET peer::onednn AND EXISTS ${TILEPACK_CONDA_ROOT}/lib/libxsmm.so)
  add_peer(peers/blas.cpp peers/libxsmm.cpp peers/onnxruntime.cpp)
  target_compile_definitions(tilepack_bench PRIVATE TILEPACK_CONDA_ROOT="${TILEPACK_CONDA_ROOT}")
  target_include_directories(tilepack_bench SYSTEM PRIVATE
    ${TILEPACK_CONDA_ROOT}/include ${TILEPACK_CONDA_ROOT}/include/onnxruntime/core/session)
  target_link_libraries(tilepack_bench PRIVATE ${TILEPACK_CONDA_ROOT}/lib/libxsmm.so)
  set_target_properties(tilepack_bench PROPERTIES CXX_EXTENSIONS ON)  # For libxsmm's header.
endif()

set(TILEPACK_GGML_ROOT "" CACHE PATH "Where .dev/fetch_ggml.sh put ggml")
set(ggml_libraries ${TILEPACK_GGML_ROOT}/usr/lib/x86_64-linux-gnu)
if(TARGET peer::onednn AND TILEPACK_GGML_ROOT)
  execute_process(COMMAND ${onednn_launcher} --list ${ggml_libraries}/libggml-base.so
                  RESULT_VARIABLE ggml_status OUTPUT_QUIET ERROR_QUIET)
endif()
if(ggml_status EQUAL 0)
  add_peer(peers/ggml.cpp)
  target_compile_definitions(tilepack_bench PRIVATE TILEPACK_GGML_LIBRARIES="${ggml_libraries}")
  target_include_directories(tilepack_bench SYSTEM PRIVATE ${TILEPACK_GGML_ROOT}/usr/include)
  target_link_libraries(tilepack_bench PRIVATE ${ggml_libraries}/libggml-base.so)
endif()

# `run` starts the benchmark, through oneDNN's launcher if there is one.
set(command ${onednn_launcher} $<TARGET_FILE:tilepack_bench>)
list(JOIN command "' '" command)
file(GENERATE OUTPUT run CONTENT "#!/bin/sh\nexec '${command}' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
