# Links the objects into tilepack::static and tilepack::shared. The one that BUILD_SHARED_LIBS picks
# is also tilepack::tilepack.
if(BUILD_SHARED_LIBS)
  set(static tilepack_static)
  set(shared tilepack)
  set(other ${static})
else()
  set(static tilepack)
  set(shared tilepack_shared)
  set(other ${shared})
endif()

add_library(${static} STATIC $<TARGET_OBJECTS:tilepack_portable> $<TARGET_OBJECTS:tilepack_host>)

# Only the sources that define the API are compiled again, because the static library hides it.
list(JOIN tilepack_api_sources "|" is_api)
add_library(${shared} SHARED ${tilepack_api_sources} $<TARGET_OBJECTS:tilepack_host>
  "$<FILTER:$<TARGET_OBJECTS:tilepack_portable>,EXCLUDE,/(${is_api})\\.o$>")

add_library(tilepack::tilepack ALIAS tilepack)
add_library(tilepack::static ALIAS ${static})
add_library(tilepack::shared ALIAS ${shared})
if(NOT TILEPACK_BUILD_BOTH_LIBRARIES)
  set_target_properties(${other} PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

get_target_property(cpu_features_type CpuFeatures::cpu_features TYPE)
if(cpu_features_type STREQUAL STATIC_LIBRARY)
  include(${CMAKE_CURRENT_LIST_DIR}/private_cpu_features.cmake)
  set(tilepack_holds_cpu_features TRUE PARENT_SCOPE)
endif()

foreach(library ${static} ${shared})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tilepack)
  # A project of C alone would be refused a feature of C++.
  target_compile_features(${library} INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(cpu_features_type STREQUAL STATIC_LIBRARY)
    target_sources(${library} PRIVATE ${private_cpu_features})
  else()
    target_link_libraries(${library} PRIVATE CpuFeatures::cpu_features)
  endif()
endforeach()

# What a C++ compiler links unasked, and a C compiler does not.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(REMOVE_DUPLICATES cxx_runtime)
set(tilepack_cxx_runtime ${cxx_runtime} PARENT_SCOPE)
foreach(library IN LISTS cxx_runtime)
  target_link_libraries(${static} INTERFACE $<$<NOT:$<LINK_LANGUAGE:CXX>>:${library}>)
endforeach()
# Or a plugin would export the standard templates that tilepack instantiates.
target_link_options(${static} INTERFACE LINKER:--exclude-libs,libtilepack.a)

target_include_directories(${shared} PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(${shared} PUBLIC TILEPACK_SHARED
  PRIVATE $<TARGET_PROPERTY:tilepack_portable,COMPILE_DEFINITIONS>)
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/exported_symbols.txt)
configure_file(${CMAKE_CURRENT_LIST_DIR}/exported_symbols.txt.in ${version_script} @ONLY)
target_link_options(${shared} PRIVATE LINKER:--version-script=${version_script})
set_target_properties(${shared} PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION 0 # Changes only when the C API breaks. The version script guards the C++ API.
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS ${version_script})
