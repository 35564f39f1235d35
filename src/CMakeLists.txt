find_package(xbyak REQUIRED)
find_package(CpuFeatures REQUIRED)

# Two halves, so that the simulated tests can link the portable one with a host of their own.
add_library(tilepack_portable OBJECT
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
  plan/loop_nests.cpp
  plan/pack_plan.cpp
  plan/planner.cpp
  plan/quick_cut.cpp
  plan/tile_shapes.cpp
  runtime/a_block.cpp
  runtime/address_sanitizer.cpp
  runtime/cpu_info.cpp
  runtime/gemm.cpp
  runtime/gemm_driver.cpp
  runtime/gemm_kernels.cpp
  runtime/gemm_self_check.cpp
  runtime/install_kernel.cpp
  runtime/kernel_cache.cpp
  runtime/row_multiplier.cpp
  runtime/self_check.cpp
  runtime/settings.cpp
  runtime/tile_multiplier.cpp
  runtime/transform.cpp
  runtime/transform_kernels.cpp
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
  ../jit/pack/column_prefetch.cpp
  ../jit/pack/column_sums.cpp
  ../jit/pack/conversion.cpp
  ../jit/pack/generator.cpp
  ../jit/pack/loop_driver.cpp
  ../jit/pack/numbers.cpp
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
  runtime/cpu_info.cpp
  runtime/gemm.cpp
  runtime/kernel_cache.cpp
  runtime/transform.cpp
  PARENT_SCOPE)
add_library(tilepack_host OBJECT
  cpu/amx.cpp
  cpu/host.cpp
  ../jit/memory/executable_code.cpp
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
set_source_files_properties(runtime/transform.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
# A fused multiply-add would round the output stage unlike the generated one.
set_source_files_properties(reference/multiply.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(tilepack_host PRIVATE CpuFeatures::cpu_features)

add_library(tilepack $<TARGET_OBJECTS:tilepack_portable> $<TARGET_OBJECTS:tilepack_host>)
add_library(tilepack::tilepack ALIAS tilepack)
target_compile_features(tilepack INTERFACE cxx_std_17)
target_include_directories(tilepack PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tilepack PRIVATE CpuFeatures::cpu_features)

function(tilepack_export_only_the_api shared_library)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exported_symbols.txt)
  target_link_options(${shared_library} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${shared_library} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

if(BUILD_SHARED_LIBS)
  tilepack_export_only_the_api(tilepack)
  target_compile_definitions(tilepack_portable PUBLIC TILEPACK_SHARED)
  target_compile_definitions(tilepack INTERFACE TILEPACK_SHARED)
else()
  # Or a plugin would export cpu_features, and the standard templates that tilepack instantiates.
  target_link_options(tilepack INTERFACE LINKER:--exclude-libs,libcpu_features.a:libtilepack.a)
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tilepack)
get_target_property(library_type tilepack TYPE)
configure_package_config_file(tilepack-config.cmake.in tilepack-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(tilepack-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS tilepack EXPORT tilepack-targets)
install(EXPORT tilepack-targets NAMESPACE tilepack:: DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tilepack-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/tilepack-config-version.cmake
        DESTINATION ${package_dir})
