tilepack_find_dependency(libxbyak-dev xbyak)
tilepack_find_dependency(libcpu-features-dev CpuFeatures)

# A parent's unity build would join sources of different folders, whose local names may clash.
set(CMAKE_UNITY_BUILD OFF)

# Two halves, so that the simulated tests can link the portable one with a host of their own.
add_library(tilepack_portable OBJECT
  layout/append.cpp
  layout/blocks_and_sums.cpp
  layout/buffers.cpp
  layout/conversion.cpp
  layout/descriptor.cpp
  layout/descriptor_text.cpp
  layout/operands.cpp
  layout/presets.cpp
  layout/product.cpp
  layout/product_buffers.cpp
  layout/sizes.cpp
  layout/text.cpp
  layout/validate.cpp
  layout/whole_bytes.cpp
  reference/multiply.cpp
  reference/numbers.cpp
  reference/pack.cpp
  plan/family.cpp
  plan/gemm_plan.cpp
  plan/heavy_nests.cpp
  plan/light_nests.cpp
  plan/pack_plan.cpp
  plan/planner.cpp
  plan/quick_cut.cpp
  plan/routing.cpp
  plan/tile_shapes.cpp
  runtime/a_block.cpp
  runtime/address_sanitizer.cpp
  runtime/borrowed_tiles.cpp
  runtime/c_descriptor.cpp
  runtime/c_gemm.cpp
  runtime/c_library.cpp
  runtime/c_transform.cpp
  runtime/cpu_info.cpp
  runtime/gemm.cpp
  runtime/gemm_driver.cpp
  runtime/gemm_kernels.cpp
  runtime/gemm_self_check.cpp
  runtime/install_kernel.cpp
  runtime/kernel_cache.cpp
  runtime/row_multiplier.cpp
  runtime/settings.cpp
  runtime/tile_multiplier.cpp
  runtime/transform.cpp
  runtime/transform_kernels.cpp
  runtime/transform_self_check.cpp
  ../jit/emit/avx2_backend.cpp
  ../jit/emit/avx512_backend.cpp
  ../jit/emit/cursor.cpp
  ../jit/emit/function.cpp
  ../jit/emit/lane_shuffles.cpp
  ../jit/emit/move_log.cpp
  ../jit/emit/vector_backend.cpp
  ../jit/gemm/amx_kernels.cpp
  ../jit/gemm/output_stage.cpp
  ../jit/gemm/row_kernels.cpp
  ../jit/gemm/vector_microkernel.cpp
  ../jit/pack/block_values_reader.cpp
  ../jit/pack/column_prefetch.cpp
  ../jit/pack/column_sums.cpp
  ../jit/pack/conversion.cpp
  ../jit/pack/decoder.cpp
  ../jit/pack/encoder.cpp
  ../jit/pack/generator.cpp
  ../jit/pack/loop_driver.cpp
  ../jit/pack/row_preparation.cpp
  ../jit/pack/tile.cpp
  ../jit/pack/tile_buffer.cpp
  ../jit/pack/word_reader.cpp
  ../jit/pack/word_writer.cpp
  ../jit/pack/words.cpp)
# Those of them that define TILEPACK_API functions.
set(tilepack_api_sources
  layout/descriptor.cpp
  layout/descriptor_text.cpp
  layout/presets.cpp
  layout/text.cpp
  reference/multiply.cpp
  reference/pack.cpp
  runtime/c_descriptor.cpp
  runtime/c_gemm.cpp
  runtime/c_library.cpp
  runtime/c_transform.cpp
  runtime/cpu_info.cpp
  runtime/gemm.cpp
  runtime/kernel_cache.cpp
  runtime/transform.cpp)
set(tilepack_api_sources ${tilepack_api_sources} PARENT_SCOPE)
add_library(tilepack_host OBJECT
  cpu/amx.cpp
  cpu/host.cpp
  ../jit/memory/executable_code.cpp
  ../jit/memory/memory_file.cpp
  ../jit/memory/serialize_cores.cpp
  ../jit/memory/slab.cpp)

foreach(half tilepack_portable tilepack_host)
  target_include_directories(${half} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
  set_target_properties(${half} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()
target_link_libraries(tilepack_portable PRIVATE xbyak::xbyak)
# The new namespace keeps our Xbyak apart from another version in the host program.
target_compile_definitions(tilepack_portable PRIVATE Xbyak=tilepack_xbyak XBYAK_NO_OP_NAMES)
# A call with a run-time shape stores small structs field by field. Copying them as vectors right
# after that stalls for longer than a small block takes to pack.
set_source_files_properties(runtime/transform.cpp runtime/c_transform.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
set_source_files_properties(runtime/c_library.cpp
                            PROPERTIES COMPILE_DEFINITIONS TILEPACK_VERSION_TEXT="${PROJECT_VERSION}")
# A fused multiply-add would round the output stage unlike the generated one.
set_source_files_properties(reference/multiply.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(tilepack_host PRIVATE CpuFeatures::cpu_features)

include(package/libraries.cmake)
