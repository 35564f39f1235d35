list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/src/package)
tilepack_find_dependency(nlohmann-json3-dev nlohmann_json 3.10)
tilepack_find_dependency(libxxhash-dev xxHash)
# For the notices.
cmake_path(GET xxHash_INCLUDE_DIR PARENT_PATH xxhash_prefix)
set(xxHash_DIR ${xxhash_prefix} PARENT_SCOPE)

# What the reader and the program share. Tests and fuzzers hand it bytes.
add_library(tilepack_file_parts STATIC $<TARGET_OBJECTS:tilepack_file_objects>)
add_library(tilepack_file_objects OBJECT
  checksum.cpp
  dtype.cpp
  input_file.cpp
  json_fields.cpp
  message.cpp
  model_files.cpp
  open_file.cpp
  packed_header.cpp
  packed_record.cpp
  safetensors.cpp
  shard_index.cpp
  strict_json.cpp)
foreach(target tilepack_file_objects tilepack_file_parts)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
endforeach()
target_include_directories(tilepack_file_objects SYSTEM PRIVATE ${xxHash_INCLUDE_DIR})
target_link_libraries(tilepack_file_objects PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(tilepack_file_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# A reader for each kind of the core library. tilepack::file goes with tilepack::tilepack.
foreach(kind static shared)
  get_target_property(core tilepack::${kind} ALIASED_TARGET)
  string(REPLACE tilepack tilepack_file reader ${core})
  string(TOUPPER ${kind} library_type)
  add_library(${reader} ${library_type} c_api.cpp model.cpp $<TARGET_OBJECTS:tilepack_file_objects>)
  add_library(tilepack::file_${kind} ALIAS ${reader})
  target_include_directories(${reader} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${reader} PUBLIC ${core})
  set_target_properties(${reader} PROPERTIES OUTPUT_NAME tilepack_file
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(NOT core STREQUAL tilepack AND NOT TILEPACK_BUILD_BOTH_LIBRARIES)
    set_target_properties(${reader} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  if(kind STREQUAL static)
    target_link_options(${reader} INTERFACE LINKER:--exclude-libs,libtilepack_file.a)
  else()
    target_link_options(${reader} PRIVATE
      LINKER:--version-script=${PROJECT_BINARY_DIR}/src/exported_symbols.txt)
    set_target_properties(${reader} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN)
  endif()
endforeach()
add_library(tilepack::file ALIAS tilepack_file)

if(TILEPACK_BUILD_CLI)
  add_subdirectory(write)
endif()
