cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# As system headers, tilepack's would be spared the warnings.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

find_package(tilepack REQUIRED)

add_executable(consumer main.cpp)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(consumer PRIVATE tilepack::tilepack)
