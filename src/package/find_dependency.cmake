# As find_package(NAME [VERSION] REQUIRED), with a message that says what to install.
macro(tilepack_find_dependency debian_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    string(JOIN " " wanted ${name} ${ARGN})
    message(FATAL_ERROR "tilepack needs ${wanted}, which CMake did not find. On Debian or Ubuntu, "
                        "run: apt-get install ${debian_package}. Elsewhere, add its prefix to "
                        "CMAKE_PREFIX_PATH.")
  endif()
endmacro()
