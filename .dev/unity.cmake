# Compiles the sources of a folder as one, so that Xbyak, JSON and the standard library are parsed and
# instantiated once for each and not for every file. The lint still compiles each file alone.
# tests/CMakeLists.txt does the same for each target of the tests.
foreach(target tilepack_file_objects tilepack_file_writer tilepack_picture tilepack_verify tilepack_cli
               tilepack_measure tilepack_python tilepack_bench)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
  endif()
endforeach()

# The files that define the API stay apart, because the shared library compiles them again.
set_target_properties(tilepack_portable PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(sources tilepack_portable SOURCES)
foreach(source IN LISTS sources)
  if(NOT source IN_LIST tilepack_api_sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src NORMALIZE)
    set_property(SOURCE ${source} TARGET_DIRECTORY tilepack_portable PROPERTY UNITY_GROUP ${group})
  endif()
endforeach()
