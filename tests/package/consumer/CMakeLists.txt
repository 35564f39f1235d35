# A user's project in one LANGUAGE, C or CXX, with a program for each of the KINDS of library.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# As system headers, tilepack's would be spared the warnings.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

if(TILEPACK_URL)
  include(fetch_tilepack.cmake)
else()
  find_package(tilepack 0.1 REQUIRED)
endif()

set(source_C main.c)
set(source_CXX main.cpp)
foreach(kind IN LISTS KINDS)
  add_executable(with_${kind} ${source_${LANGUAGE}})
  target_compile_options(with_${kind} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(with_${kind} PRIVATE tilepack::${kind})
  add_test(NAME with_${kind} COMMAND with_${kind})
endforeach()
