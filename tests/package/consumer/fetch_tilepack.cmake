# Adds tilepack as a subproject, and fails if that brings more than the library.
function(list_cache result)
  get_cmake_property(names CACHE_VARIABLES)
  set(entries "")
  foreach(name IN LISTS names)
    get_property(type CACHE ${name} PROPERTY TYPE)
    if(NOT type STREQUAL INTERNAL)
      string(REPLACE ";" " " value "$CACHE{${name}}")
      list(APPEND entries "${name}=${value}")
    endif()
  endforeach()
  set(${result} ${entries} PARENT_SCOPE)
endfunction()

function(expect_only what allowed)
  list(FILTER ARGN EXCLUDE REGEX "^(${allowed})$")
  if(ARGN)
    message(SEND_ERROR "tilepack added ${what}: ${ARGN}")
  endif()
endfunction()

function(expect_only_the_library folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  expect_only("targets" "tilepack(_portable|_host|_shared|_cpu_features)?" ${targets})
  get_directory_property(options DIRECTORY ${folder} COMPILE_OPTIONS)
  expect_only("flags of its own" "" ${options})
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    expect_only_the_library(${subfolder})
  endforeach()
endfunction()

list_cache(cache_before)
include(FetchContent)
FetchContent_Declare(tilepack GIT_REPOSITORY ${TILEPACK_URL} GIT_TAG main)
FetchContent_MakeAvailable(tilepack)
list_cache(cache_added)

list(REMOVE_ITEM cache_added ${cache_before})
expect_only("cache settings"
  "(TILEPACK_.*|tilepack_.*|xbyak_DIR|CpuFeatures_DIR|FETCHCONTENT_.*|GIT_EXECUTABLE)=.*"
  ${cache_added})

get_property(found GLOBAL PROPERTY PACKAGES_FOUND)
get_property(not_found GLOBAL PROPERTY PACKAGES_NOT_FOUND)
expect_only("dependencies" "xbyak|CpuFeatures|Git" ${found} ${not_found})

expect_only_the_library(${tilepack_SOURCE_DIR})

foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_OPTIONS)
  get_property(flags TARGET tilepack PROPERTY INTERFACE_${property})
  expect_only("flags for its users" "LINKER:--exclude-libs,libtilepack\\.a" ${flags})
endforeach()
