tilepack_find_dependency(libxbyak-dev xbyak)
tilepack_find_dependency(libcpu-features-dev CpuFeatures)

# A parent's unity build would join sources of different folders, whose local names may clash.
set(CMAKE_UNITY_BUILD OFF)

# Two halves, so that the simulated tests can link the portable one with a host of their own.
add_library(tilepack_portable OBJECT
  c_api/descriptor.cpp
  c_api/gemm.cpp
  c_api/library.cpp
  c_api/transform.cpp
  cache/install_kernel.cpp
  cache/kernel_cache.cpp
  cache/settings.cpp
  core/numbers.cpp
  core/text.cpp
  cpu/cpu_info.cpp
  gemm/a_block.cpp
  gemm/b_sweep.cpp
  gemm/blocking.cpp
  gemm/borrowed_tiles.cpp
  gemm/buffers.cpp
  gemm/call.cpp
  gemm/driver.cpp
  gemm/gemm.cpp
  gemm/output_rules.cpp
  gemm/plan_text.cpp
  gemm/planner.cpp
  gemm/prepare.cpp
  gemm/product.cpp
  gemm/reference.cpp
  gemm/self_check.cpp
  pack/address_sanitizer.cpp
  pack/append.cpp
  pack/blocks_and_sums.cpp
  pack/buffers.cpp
  pack/conversion.cpp
  pack/descriptor.cpp
  pack/descriptor_text.cpp
  pack/execute.cpp
  pack/measure.cpp
  pack/operands.cpp
  pack/prepare.cpp
  pack/presets.cpp
  pack/quantize.cpp
  pack/quantized_presets.cpp
  pack/records.cpp
  pack/reference.cpp
  pack/scale_choice.cpp
  pack/scale_rules.cpp
  pack/scaled_calls.cpp
  pack/self_check.cpp
  pack/self_check_inputs.cpp
  pack/sizes.cpp
  pack/source_formats.cpp
  pack/transform.cpp
  pack/validate.cpp
  pack/whole_bytes.cpp
  pack/plan/row_nests.cpp
  pack/plan/column_nests.cpp
  pack/plan/kernel_key.cpp
  pack/plan/pack_plan.cpp
  pack/plan/planner.cpp
  pack/plan/routing.cpp
  pack/plan/tile_shapes.cpp
  pack/plan/window_cutter.cpp
  ../jit/emit/avx2_backend.cpp
  ../jit/emit/avx512_backend.cpp
  ../jit/emit/control.cpp
  ../jit/emit/cursor.cpp
  ../jit/emit/decoder.cpp
  ../jit/emit/encoder.cpp
  ../jit/emit/function.cpp
  ../jit/emit/lane_shuffles.cpp
  ../jit/emit/move_log.cpp
  ../jit/emit/vector_backend.cpp
  ../jit/emit/words.cpp
  ../jit/gemm/a_copy.cpp
  ../jit/gemm/amx_products.cpp
  ../jit/gemm/column_lanes.cpp
  ../jit/gemm/dot.cpp
  ../jit/gemm/epilogue.cpp
  ../jit/gemm/epilogue_math.cpp
  ../jit/gemm/generator.cpp
  ../jit/gemm/inner_products.cpp
  ../jit/gemm/k_loop.cpp
  ../jit/gemm/outer_products.cpp
  ../jit/gemm/segments.cpp
  ../jit/pack/block_values_reader.cpp
  ../jit/pack/column_order.cpp
  ../jit/pack/column_sums.cpp
  ../jit/pack/conversion.cpp
  ../jit/pack/generator.cpp
  ../jit/pack/loop_driver.cpp
  ../jit/pack/prefetch.cpp
  ../jit/pack/quantizer.cpp
  ../jit/pack/row_preparation.cpp
  ../jit/pack/scale_finder.cpp
  ../jit/pack/tile.cpp
  ../jit/pack/tile_buffer.cpp
  ../jit/pack/word_reader.cpp
  ../jit/pack/word_writer.cpp)
# Those of them that define TILEPACK_API functions.
set(tilepack_api_sources
  c_api/descriptor.cpp
  c_api/gemm.cpp
  c_api/library.cpp
  c_api/transform.cpp
  cache/kernel_cache.cpp
  core/text.cpp
  cpu/cpu_info.cpp
  gemm/gemm.cpp
  gemm/reference.cpp
  pack/descriptor.cpp
  pack/descriptor_text.cpp
  pack/presets.cpp
  pack/quantized_presets.cpp
  pack/reference.cpp
  pack/transform.cpp)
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
set_source_files_properties(pack/execute.cpp pack/measure.cpp pack/plan/window_cutter.cpp c_api/transform.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
set_source_files_properties(c_api/library.cpp
                            PROPERTIES COMPILE_DEFINITIONS TILEPACK_VERSION_TEXT="${PROJECT_VERSION}")
# A fused multiply-add would round the output stage unlike the generated one.
set_source_files_properties(gemm/reference.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(tilepack_host PRIVATE CpuFeatures::cpu_features)

include(package/libraries.cmake)
