# The library as its users link it: shared, inside a plugin, and beside another Xbyak.
add_executable(xbyak_host xbyak_host.cpp)
target_link_libraries(xbyak_host PRIVATE guest_workload tilepack xbyak::xbyak)

if(BUILD_SHARED_LIBS)
  set(shared_library tilepack)
else()
  # Only the files that define TILEPACK_API functions differ in a shared build.
  set(api_sources ${tilepack_api_sources})
  list(JOIN api_sources "|" is_api)
  list(TRANSFORM api_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)

  find_package(CpuFeatures REQUIRED)
  set(shared_library guest_shared_library)
  add_library(guest_shared_library SHARED ${api_sources} $<TARGET_OBJECTS:tilepack_host>
    "$<FILTER:$<TARGET_OBJECTS:tilepack_portable>,EXCLUDE,/(${is_api})>")
  target_include_directories(guest_shared_library PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                          ${PROJECT_SOURCE_DIR})
  target_compile_definitions(guest_shared_library PRIVATE TILEPACK_SHARED
                             TILEPACK_VERSION_TEXT="${PROJECT_VERSION}")
  target_link_libraries(guest_shared_library PRIVATE CpuFeatures::cpu_features)
  set_target_properties(guest_shared_library PROPERTIES UNITY_BUILD OFF) # They span folders.
  tilepack_export_only_the_api(guest_shared_library)

  add_library(guest_plugin MODULE plugin.cpp)
  target_link_libraries(guest_plugin PRIVATE -Wl,--whole-archive tilepack -Wl,--no-whole-archive)
  set_target_properties(guest_shared_library guest_plugin PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endif()

add_executable(shared_guest_program)
target_link_libraries(shared_guest_program PRIVATE guest_main guest_workload ${shared_library})
